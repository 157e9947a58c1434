// `chdir`, `creates` and `removes`. A real run tests them in the command's own script, which saves a round trip. A preview
// tests them by inspecting files, like any other reading of the host.
import { randomUUID } from 'node:crypto';
import { arg, fnmatch, inspectFile, listFolder, sh, type ArgsOf, type Reader, type Script } from 'playbook-runner';
import { absolute, inside } from '../files/shared/paths.ts';

export const guardArgs = {
  chdir: arg.path({ doc: 'The folder to run in.' }),
  creates: arg.path({ doc: 'Do nothing if this file or glob exists.' }),
  removes: arg.path({ doc: 'Do nothing unless this file or glob exists.' }),
};

export type Guards = ArgsOf<typeof guardArgs> & {
  /** `creates` and `removes` are plain paths, and no globs. */
  readonly literal?: boolean;
  /** `$PWD` keeps the links in `chdir`. */
  readonly logical?: boolean;
};

/** Why a command did not start. */
export type Obstacle = 'chdir' | 'creates' | 'removes' | 'missing' | 'denied';

const WILDCARD = /([*?]|\[[^\]/]+\])/;

const MARK = `\x1enot started ${randomUUID()}: `;

/** The options for running a user's command: its output is shown live, unless it only names an obstacle. */
export const LIVE_OUTPUT = { ok: 'any', live: true, aside: MARK } as const;

function stop(obstacle: Obstacle): Script {
  return sh`{ printf %s ${MARK + obstacle}; exit 0; }`;
}

export function obstacleIn(stdout: string): Obstacle | undefined {
  return stdout.startsWith(MARK) ? (stdout.slice(MARK.length) as Obstacle) : undefined;
}

/** Enters the folder, or stops with an obstacle. */
export function guard({ chdir, creates, removes, literal, logical }: Guards): Script {
  // A shell leaves a pattern that matches nothing as it is written, which may be the name of a file.
  const exists = (pattern: string): Script =>
    literal
      ? sh`[ -e ${pattern} ]`
      : sh`{ set -- ${glob(pattern)}; case $1 in ${glob(pattern)}) [ -e "$1" ] || [ -L "$1" ] ;; *) [ "$1" != ${pattern} ]; esac; }`;
  // With a leading dot, cd neither searches CDPATH nor takes `-` for the last folder.
  return sh`${chdir ? sh`cd ${!logical && '-P'} ${chdir.startsWith('/') ? chdir : `./${chdir}`} 2>/dev/null || ${stop('chdir')}` : false}
    ${creates ? sh`${exists(creates)} && ${stop('creates')}` : false}
    ${removes ? sh`${exists(removes)} || ${stop('removes')}` : false}
    :`;
}

/** What `guard` would stop with. */
export async function readObstacle(
  host: Reader,
  { chdir, creates, removes, literal }: Guards,
): Promise<Obstacle | undefined> {
  const exists = async (path: string): Promise<boolean> =>
    literal
      ? (await inspectFile(host, inside(chdir ?? '', path), { follow: true, uses: ['kind'] })).exists
      : matchesAny(host, chdir ?? '', path);
  const [folder, isCreated, isRemovable] = await Promise.all([
    chdir ? inspectFile(host, chdir, { uses: [] }) : undefined,
    creates && exists(creates),
    !removes || exists(removes),
  ]);
  // A folder that a plan cannot be sure of is taken to be there: the command then runs, or the run fails.
  if (folder && !folder.unknown?.kind && !(folder.isFolder && folder.executable)) return 'chdir';
  if (isCreated) return 'creates';
  return isRemovable ? undefined : 'removes';
}

/** The paths that a command is known to make or remove. */
export async function guardedPaths(host: Reader, { chdir, creates, removes }: Guards): Promise<string[]> {
  const paths = [creates, removes].flatMap((path) => (path ? [inside(chdir ?? '', path)] : []));
  return Promise.all(paths.map((path) => absolute(host, path)));
}

/** Whether a path, from `folder` on, matches the pattern. A link that leads nowhere counts. */
async function matchesAny(host: Reader, folder: string, pattern: string): Promise<boolean> {
  const exists = async (path: string): Promise<boolean> => (await inspectFile(host, path, { uses: ['kind'] })).exists;
  const expand = async (base: string, parts: readonly string[]): Promise<string[]> => {
    const at = parts.findIndex((part) => WILDCARD.test(part));
    if (at < 0) return [base + parts.join('/')];
    const [parent, part] = [base + [...parts.slice(0, at), ''].join('/'), parts[at]!];
    const { names } = await listFolder(host, parent || '.', { depth: 1 });
    // As in a shell, a wildcard does not match the dot that starts a name.
    const matches = names.filter((name) => fnmatch(name, part) && (part.startsWith('.') || !name.startsWith('.')));
    const rest = ['', ...parts.slice(at + 1)];
    return (await Promise.all(matches.map((name) => expand(parent + name, rest)))).flat();
  };
  const paths = await expand(pattern.startsWith('/') ? '' : inside(folder, ''), pattern.split('/'));
  return (await Promise.all(paths.map(exists))).includes(true);
}

/** Replaces the shell with the program. If `exec` fails, other shells run the trap, and bash is told to go on. */
export function launch(words: readonly string[]): Script {
  const explain = sh`[ $? = 127 ] && ${stop('missing')}; ${stop('denied')}`;
  return sh`[ -n "$BASH_VERSION" ] && shopt -s execfail || trap ${explain.text} EXIT; exec ${words}; ${explain}`;
}

/** Quotes all but the wildcards. */
function glob(pattern: string): Script {
  const parts = pattern.split(WILDCARD).map((part, index) => {
    return index % 2 === 0 ? sh`${part}`.text : part.replace(/[^\w*?![\]-]/gu, (character) => sh`${character}`.text);
  });
  return sh.raw(parts.join(''));
}
