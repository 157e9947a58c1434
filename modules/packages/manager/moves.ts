// What a transaction did or would do, in the same terms for every manager.
import type { Package, Survey } from './survey.ts';

/** `before` is null for a new package, and `after` for a removed one. */
export interface Move {
  readonly name: string;
  readonly arch: string;
  readonly before: string | null;
  readonly after: string | null;
}

/** Compares the database, never the manager's wording. Finishing a broken package and purging a removed one count. */
export function movesBetween(before: Survey, after: Survey): Move[] {
  const gone = missingFrom(after, before);
  const moves = missingFrom(before, after).map(({ name, arch, version, status }): Move => {
    const at = gone.findIndex((old) => old.name === name && (old.arch === arch || isPortable(old.arch, arch)));
    const [old] = at === -1 ? [] : gone.splice(at, 1);
    const had = old && old.status !== 'config-files' ? old.version : null;
    return { name, arch, before: had, after: status === 'config-files' ? null : version };
  });
  return [...moves, ...gone.map(({ name, arch, version }) => ({ name, arch, before: version, after: null }))];
}

function isPortable(...architectures: string[]): boolean {
  return architectures.includes('all') || architectures.includes('noarch');
}

function missingFrom(reference: Survey, survey: Survey): Package[] {
  const key = ({ name, arch, version, status }: Package): string => `${name} ${arch} ${version} ${status}`;
  const keys = new Set(reference.packages.map(key));
  // rpm lists the signing keys that it has imported as packages.
  return survey.packages.filter((known) => !keys.has(key(known)) && known.name !== 'gpg-pubkey');
}

/** For `--diff`: a line for each package. */
export function describeMoves(moves: readonly Move[]): { subject: string; before: string; after: string } {
  const lines = (side: 'before' | 'after'): string =>
    moves
      .flatMap((move) => (move[side] === null ? [] : [`${move.name} ${move[side]}\n`]))
      .sort()
      .join('');
  return { subject: 'packages', before: lines('before'), after: lines('after') };
}
