// Modules and plugins that exist, but not on this controller.
import { RunnerError, type Problem } from '../../errors/error.ts';
import type { Span } from '../../errors/source.ts';
import type { ModuleEntry } from './entry.ts';

export const ANSIBLE_CORE = 'ansible-core';

export function installHint(lacks: readonly string[]): string {
  const collections = [...new Set(lacks)].filter((name) => name !== ANSIBLE_CORE);
  const commands = [
    ...(lacks.includes(ANSIBLE_CORE) ? [`pipx install ${ANSIBLE_CORE}`] : []),
    ...(collections.length > 0 ? [`ansible-galaxy collection install ${collections.join(' ')}`] : []),
  ];
  const sought = lacks.includes(ANSIBLE_CORE) ? 'No Ansible was found through PATH or RUNNER_BRIDGE_PYTHON. ' : '';
  return `${sought}Install what is missing with: ${commands.join(' && ')}`;
}

export function missingEntry(name: string, lacks: readonly string[]): ModuleEntry {
  const load = (): Promise<never> =>
    Promise.reject(
      new RunnerError('missing-module', `the module "${name}" is not available`, { hint: installHint(lacks) }),
    );
  return { name, origin: 'missing', lacks, load };
}

/** One warning for all of them, at the first one's position. */
export function missingWarning(uses: ReadonlyMap<ModuleEntry, Span | undefined>): Problem {
  const entries = [...uses.keys()];
  const names = entries.map(({ name }) => `"${name}"`).join(', ');
  const message =
    entries.length === 1
      ? `the module ${names} is not available, so a host that reaches it will fail`
      : `the modules ${names} are not available, so a host that reaches one will fail`;
  const hint = installHint(entries.flatMap(({ lacks }) => lacks ?? []));
  return { code: 'missing-module', message, at: [...uses.values()][0], hint };
}
