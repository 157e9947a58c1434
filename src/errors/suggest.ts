import { distance } from 'fastest-levenshtein';

/** A hint naming the candidate that `name` is most likely a typo of, if any is close enough. */
export function didYouMean(name: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = name.length <= 3 ? 2 : Math.max(3, Math.floor(name.length / 4) + 1);
  for (const candidate of candidates) {
    const apart = distance(name, candidate);
    if (apart > 0 && apart < bestDistance) [best, bestDistance] = [candidate, apart];
  }
  return best === undefined ? undefined : `Did you mean "${best}"?`;
}
