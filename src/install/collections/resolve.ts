// Chooses one version of each collection, so that every range is met.
import { RunnerError } from '../../errors/error.ts';
import type { Span } from '../../errors/source.ts';
import type { VersionRange } from '../versions.ts';

const MAX_TRIES = 10_000;

export interface Constraint {
  readonly name: string;
  readonly range: VersionRange;
  /** The collection that imposes this constraint. It is undefined for the user's own requirements. */
  readonly by?: { readonly name: string; readonly version: string };
  readonly at?: Span | undefined;
}

export interface Candidate {
  readonly name: string;
  readonly version: string;
  dependencies(): Promise<ReadonlyMap<string, VersionRange>>;
}

/** Yields, best first, the versions of a collection that meet all these constraints. */
export type ListVersions<C> = (name: string, constraints: readonly Constraint[]) => AsyncIterable<C>;

/** Constraints that cannot all be met. Only another version of one of the `causes` could avoid the conflict. */
interface Conflict {
  readonly causes: ReadonlySet<string>;
  readonly constraints: readonly Constraint[];
}

export async function chooseVersions<C extends Candidate>(
  listed: readonly Constraint[],
  listVersions: ListVersions<C>,
  explain: (name: string) => string,
): Promise<C[]> {
  let tries = 0;

  async function search(constraints: readonly Constraint[], chosen: ReadonlyMap<string, C>): Promise<C[] | Conflict> {
    const constraintsOn = (name: string): Constraint[] => constraints.filter((constraint) => constraint.name === name);
    const broken = constraints.find(({ name, range }) => chosen.has(name) && !range.allows(chosen.get(name)!.version));
    if (broken)
      return { causes: new Set([broken.name, ...requesters([broken])]), constraints: constraintsOn(broken.name) };
    const name = constraints.find((constraint) => !chosen.has(constraint.name))?.name;
    if (name === undefined) return [...chosen.values()];

    const causes = new Set(requesters(constraintsOn(name)));
    let first: Conflict | undefined;
    for await (const candidate of listVersions(name, constraintsOn(name))) {
      if (++tries > MAX_TRIES) {
        throw new RunnerError('no-such-version', `no versions fit together in ${MAX_TRIES} tries`, {
          hint: 'Pin some of them.',
        });
      }
      const more = Array.from(await candidate.dependencies(), ([other, range]) => ({
        name: other,
        range,
        by: candidate,
      }));
      const outcome = await search([...constraints, ...more], new Map(chosen).set(name, candidate));
      // Trying other versions of a collection that is not to blame would cost a request each, for nothing.
      if (Array.isArray(outcome) || !outcome.causes.has(name)) return outcome;
      for (const cause of outcome.causes) if (cause !== name) causes.add(cause);
      first ??= outcome;
    }
    return { causes, constraints: first?.constraints ?? constraintsOn(name) };
  }

  const outcome = await search(listed, new Map());
  if (Array.isArray(outcome)) return outcome;
  const { name, at } = outcome.constraints[0]!;
  const asked = outcome.constraints.map(
    ({ range, by }) => `${range.text} (${by ? `for ${by.name} ${by.version}` : 'as listed'})`,
  );
  throw new RunnerError('no-such-version', `no version of ${name} fits ${asked.join(' and ')}`, {
    at,
    hint: explain(name),
  });
}

function requesters(constraints: readonly Constraint[]): string[] {
  return constraints.flatMap(({ by }) => by?.name ?? []);
}
