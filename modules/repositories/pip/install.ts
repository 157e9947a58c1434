// The operation that runs pip. Only pip can tell what a requirement brings with it, so its output says what changed.
import { randomUUID } from 'node:crypto';
import { Data, defineOperation, fail, sh, type Fields, type Output, type Script } from 'playbook-runner';
import type { Delta } from '../../packages/manager/deltas.ts';
import { undoPip, type Undoable } from './inverse.ts';
import { foreseePip, type Foreseeable } from './planned.ts';
import { canonicalName } from './requirements.ts';

/** Separates the parts of a script's output. */
export const MARK = `@${randomUUID()}@`;
export const LIST = sh`"$@" list --format=freeze 2>/dev/null`;

interface Wanted extends Foreseeable {
  readonly requirements: string | undefined;
  /** Leaves the pip command in `"$@"`, and sets `$created` if it has made the environment. */
  readonly setup: Script;
  readonly words: readonly string[];
  /** The same before `~` and `$NAME` were expanded, for the result: a variable may hold a password. */
  readonly shown: readonly string[];
  readonly breaksSystem: boolean;
  readonly undoable: Undoable;
}

export const pipPackages = defineOperation<Wanted, { result: Fields; deltas: Delta[] }>({
  name: 'pip.packages',
  resources: ({ environment }) => [`pip:${environment}`],
  diff: () => [],
  inverse: ({ undoable }) => undoPip(undoable),
  async foresee(data, context) {
    const changed = await foreseePip(data, context);
    const unknown = Data.unknown(context.forecast.task);
    return { result: { changed, cmd: unknown, stdout: unknown, stderr: unknown }, deltas: [] };
  },
  async apply({ state, packages, requirements, setup, words, shown, breaksSystem }, host) {
    // pip builds these again each time, and says that it installed them.
    const compares = Boolean(requirements) || packages.some((one) => /^(svn|git|hg|bzr)\+/.test(one));
    const env = { created: '', LC_ALL: 'C.UTF-8', ...(breaksSystem && { PIP_BREAK_SYSTEM_PACKAGES: '1' }) };
    const script = sh`${setup}
      printf %s ${MARK}"$created"${MARK}"$*"${MARK}; ${compares && sh`${LIST};`} printf %s ${MARK}
      "$@" ${words}; status=$?
      printf %s ${MARK}; ${compares && sh`${LIST};`} exit $status`;
    const { rc, stdout: all, stderr } = await host.run(script, { ok: 'any', uninterruptible: true, env });
    const [preamble = '', created, pip, before, printed = '', after] = all.split(MARK);
    const stdout = preamble + printed;
    if (pip === undefined) failWith({ stdout, stderr });
    const cmd = [...pip.split(' '), ...shown];
    if (rc !== 0 && !(state === 'absent' && `${stdout}${stderr}`.includes('not installed')))
      failWith({ stdout, stderr }, { cmd });
    const reported = printed.includes(state === 'absent' ? 'Successfully uninstalled' : 'Successfully installed');
    const changed = Boolean(created) || (compares ? before !== after : reported);
    return { result: { changed, cmd, stdout, stderr }, deltas: changed ? parseReport(printed) : [] };
  },
});

/** pip ends with lines such as `Successfully installed a-1.0 b-c-2.0`, and has one for each package that it uninstalls. */
export function parseReport(printed: string): Delta[] {
  const deltas = new Map<string, Delta>();
  for (const [, removed, list = ''] of printed.matchAll(/^ *Successfully (un)?installed (.+)/gm)) {
    for (const [, written = '', version = ''] of list.matchAll(/(\S+)-(\S+)/g)) {
      const name = canonicalName(written);
      deltas.set(name, {
        name,
        arch: '',
        before: null,
        after: null,
        ...deltas.get(name),
        [removed ? 'before' : 'after']: version,
      });
    }
  }
  return [...deltas.values()];
}

export function failWith({ stdout, stderr }: Pick<Output, 'stdout' | 'stderr'>, fields: Fields = {}): never {
  fail(`${stdout && `stdout: ${stdout}`}${stderr && `\n:stderr: ${stderr}`}`, fields);
}
