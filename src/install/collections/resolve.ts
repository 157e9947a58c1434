// Chooses one version of each collection, so that every range is met.
import { RunnerError } from '../../errors/error.ts';
import type { Span } from '../../errors/source.ts';
import type { Range } from '../versions.ts';

const MAX_TRIES = 10_000;

export interface Need {
  readonly name: string;
  readonly range: Range;
  /** The collection that imposes this constraint. It is undefined for the user's own requirements. */
  readonly by?: { readonly name: string; readonly version: string };
  readonly at?: Span | undefined;
}

export interface Candidate {
  readonly name: string;
  readonly version: string;
  dependencies(): Promise<ReadonlyMap<string, Range>>;
}

/** Yields, best first, the versions of a collection that meet all these constraints. */
export type Offer<C> = (name: string, needs: readonly Need[]) => AsyncIterable<C>;

/** Constraints that cannot all be met. Only another version of one of the `causes` could avoid the conflict. */
interface Conflict {
  readonly culprits: ReadonlySet<string>;
  readonly needs: readonly Need[];
}

export async function chooseVersions<C extends Candidate>(
  listed: readonly Need[],
  offer: Offer<C>,
  explain: (name: string) => string,
): Promise<C[]> {
  let tries = 0;

  async function search(needs: readonly Need[], chosen: ReadonlyMap<string, C>): Promise<C[] | Conflict> {
    const needsOf = (name: string): Need[] => needs.filter((need) => need.name === name);
    const broken = needs.find(({ name, range }) => chosen.has(name) && !range.allows(chosen.get(name)!.version));
    if (broken) return { culprits: new Set([broken.name, ...askers([broken])]), needs: needsOf(broken.name) };
    const name = needs.find((need) => !chosen.has(need.name))?.name;
    if (name === undefined) return [...chosen.values()];

    const culprits = new Set(askers(needsOf(name)));
    let first: Conflict | undefined;
    for await (const candidate of offer(name, needsOf(name))) {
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
      const outcome = await search([...needs, ...more], new Map(chosen).set(name, candidate));
      // Trying other versions of a collection that is not to blame would cost a request each, for nothing.
      if (Array.isArray(outcome) || !outcome.culprits.has(name)) return outcome;
      for (const culprit of outcome.culprits) if (culprit !== name) culprits.add(culprit);
      first ??= outcome;
    }
    return { culprits, needs: first?.needs ?? needsOf(name) };
  }

  const outcome = await search(listed, new Map());
  if (Array.isArray(outcome)) return outcome;
  const { name, at } = outcome.needs[0]!;
  const asked = outcome.needs.map(
    ({ range, by }) => `${range.text} (${by ? `for ${by.name} ${by.version}` : 'as listed'})`,
  );
  throw new RunnerError('no-such-version', `no version of ${name} fits ${asked.join(' and ')}`, {
    at,
    hint: explain(name),
  });
}

function askers(needs: readonly Need[]): string[] {
  return needs.flatMap(({ by }) => by?.name ?? []);
}
