// `chdir`, `creates` and `removes`. They travel with the command, so a guarded one is still one round trip.
import { randomUUID } from 'node:crypto';
import { arg, sh, type ArgsOf, type Script } from 'playbook-runner';

export const guardArgs = {
  chdir: arg.path({ doc: 'The folder to run in.' }),
  creates: arg.path({ doc: 'Do nothing if this file or glob exists.' }),
  removes: arg.path({ doc: 'Do nothing unless this file or glob exists.' }),
};

export type Guards = ArgsOf<typeof guardArgs>;

/** Why a command did not start. */
export type Obstacle = 'chdir' | 'creates' | 'removes' | 'missing' | 'denied';

const MARK = `\x1enot started ${randomUUID()}: `;

/** For running a guarded command of the user's, whose output people may watch. */
export const WATCHED = { ok: 'any', live: true, aside: MARK } as const;

function stop(obstacle: Obstacle): Script {
  return sh`{ printf %s ${MARK + obstacle}; exit 0; }`;
}

export function obstacleIn(stdout: string): Obstacle | undefined {
  return stdout.startsWith(MARK) ? (stdout.slice(MARK.length) as Obstacle) : undefined;
}

/** Enters the folder, or stops with an obstacle. */
export function guard({ chdir, creates, removes }: Guards): Script {
  const exists = (pattern: string): Script => sh`{ set -- ${glob(pattern)}; [ -e "$1" ] || [ -L "$1" ]; }`;
  return sh`${chdir ? sh`cd -P -- ${chdir} 2>/dev/null || ${stop('chdir')}` : false}
    ${creates ? sh`${exists(creates)} && ${stop('creates')}` : false}
    ${removes ? sh`${exists(removes)} || ${stop('removes')}` : false}
    :`;
}

/** Replaces the shell with the program. The trap is reached only if that fails. */
export function launch(words: readonly string[]): Script {
  const explain = sh`[ $? = 127 ] && ${stop('missing')}; ${stop('denied')}`;
  return sh`trap ${explain.text} EXIT; exec ${words}`;
}

/** Quotes all but the wildcards. */
function glob(pattern: string): Script {
  const parts = pattern.split(/([*?]|\[[^\]/]+\])/).map((part, index) => {
    return index % 2 === 0 ? sh`${part}`.text : part.replace(/[^\w*?![\]-]/gu, (character) => sh`${character}`.text);
  });
  return sh.raw(parts.join(''));
}
