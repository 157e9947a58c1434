// `ansible-galaxy install`. Playbooks and tools match on the words that it prints.
import { UsageError } from '../../errors/error.ts';
import type { Installed } from '../../install/context.ts';
import { harmlessLine } from '../../report/terminal/harmless.ts';
import { plainContext } from '../context.ts';
import { gatherRequirements, installAndReport, type InstallFlags } from '../install.ts';

export type GalaxyKind = 'role' | 'collection';

export interface GalaxyInstallFlags extends Omit<InstallFlags, 'requirementsFile'> {
  readonly requirementsFile?: string;
}

/** With no `kind`, names are roles, and a file's collections are installed too unless a folder for roles is given. */
export function installFromGalaxy(
  kind: GalaxyKind | undefined,
  names: string[],
  given: GalaxyInstallFlags,
): Promise<number> {
  const file = given.requirementsFile;
  if (names.length > 0 === (file !== undefined)) throw new UsageError('usage', 'give either names or a file with -r');
  const flags = {
    ...given,
    requirementsFile: file === undefined ? [] : [file],
    rolesPath: given.rolesPath?.split(':')[0],
    [kind ?? 'role']: names,
  };
  const context = plainContext();
  const { roles, collections } = gatherRequirements(flags, context.warn);
  const takesCollections = kind === 'collection' || (kind === undefined && flags.rolesPath === undefined);
  if (kind === undefined && !takesCollections && collections.length > 0) {
    const hint = `Run "ansible-galaxy collection install -r ${file}" too.`;
    context.warn({ code: 'collections-left-out', message: 'with -p, only the roles are installed', hint });
  }
  const wanted = { roles: kind === 'collection' ? [] : roles, collections: takesCollections ? collections : [] };
  return installAndReport(wanted, flags, context, describeInstall);
}

function describeInstall(installed: readonly Installed[]): string {
  const of = (wanted: GalaxyKind): Installed[] => installed.filter(({ kind }) => kind === wanted);
  const roles = of('role').map(({ name, version, isNew }) => {
    const outcome = isNew ? 'was installed successfully' : 'is already installed, skipping.';
    return `- ${name}${version ? ` (${version})` : ''} ${outcome}`;
  });
  const collections = of('collection').flatMap(({ name, version, path, isNew }) =>
    isNew
      ? [`Installing '${name}:${version}' to '${path}'`, `${name}:${version} was installed successfully`]
      : [`'${name}:${version}' is already installed, skipping.`],
  );
  const hasAll = collections.length > 0 && !of('collection').some(({ isNew }) => isNew);
  const lines = [
    ...roles,
    ...(hasAll ? ['Nothing to do. All requested collections are already installed.'] : collections),
  ];
  return lines.map((line) => `${harmlessLine(line)}\n`).join('') || 'Skipping install, no requirements found\n';
}
