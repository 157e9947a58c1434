// What a transaction did or would do, in the same terms for every manager.
import type { Difference } from 'playbook-runner';
import type { Package, Survey } from './survey.ts';

/** One package's change of version. `before` is null for a new package, and `after` for a removed one. */
export interface Delta {
  readonly name: string;
  readonly arch: string;
  readonly before: string | null;
  readonly after: string | null;
}

/** What changed between two readings of the database. Finishing a broken package and purging a removed one count. */
export function deltasBetween(before: Survey, after: Survey): Delta[] {
  const gone = missingFrom(after, before);
  const deltas = missingFrom(before, after).map(({ name, arch, version, status }): Delta => {
    const at = gone.findIndex((old) => old.name === name && (old.arch === arch || isArchIndependent(old.arch, arch)));
    const [old] = at === -1 ? [] : gone.splice(at, 1);
    const had = old && old.status !== 'config-files' ? old.version : null;
    return { name, arch, before: had, after: status === 'config-files' ? null : version };
  });
  return [...deltas, ...gone.map(({ name, arch, version }) => ({ name, arch, before: version, after: null }))];
}

function isArchIndependent(...architectures: string[]): boolean {
  return architectures.includes('all') || architectures.includes('noarch');
}

function missingFrom(reference: Survey, survey: Survey): Package[] {
  const key = ({ name, arch, version, status }: Package): string => `${name} ${arch} ${version} ${status}`;
  const keys = new Set(reference.packages.map(key));
  // rpm lists the signing keys that it has imported as packages.
  return survey.packages.filter((known) => !keys.has(key(known)) && known.name !== 'gpg-pubkey');
}

/** The database as these changes would leave it. */
export function withDeltas(survey: Survey, deltas: readonly Delta[]): Survey {
  const installed = deltas.flatMap(({ name, arch, after }): Package[] => {
    const own = arch || (survey.packages.find((known) => known.name === name)?.arch ?? survey.arch);
    return after === null
      ? []
      : [{ name, arch: own, version: after, status: 'installed', held: false, predicted: true }];
  });
  const names = new Set(deltas.map(({ name }) => name));
  return { ...survey, packages: [...survey.packages.filter(({ name }) => !names.has(name)), ...installed] };
}

/** For `--diff`: a line for each package. */
export function describeDeltas(deltas: readonly Delta[]): Difference[] {
  const lines = (side: 'before' | 'after'): string =>
    deltas
      .flatMap((delta) => (delta[side] === null ? [] : [`${delta.name} ${delta[side]}\n`]))
      .sort()
      .join('');
  return deltas.length > 0 ? [{ subject: 'packages', before: lines('before'), after: lines('after') }] : [];
}
