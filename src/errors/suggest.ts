import { distance } from 'fastest-levenshtein';

/** A hint naming the candidate that `name` is most likely a typo of, if any is close enough. */
export function didYouMean(name: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = name.length <= 3 ? 2 : Math.max(3, Math.floor(name.length / 4) + 1);
  for (const candidate of candidates) {
    const apart = differsBySwap(name, candidate) ? 1 : distance(name, candidate);
    if (apart > 0 && apart < bestDistance) [best, bestDistance] = [candidate, apart];
  }
  return best === undefined ? undefined : `Did you mean "${best}"?`;
}

/** Two neighbours the wrong way round are one slip, though the distance counts two. */
function differsBySwap(name: string, candidate: string): boolean {
  if (name.length !== candidate.length || name === candidate) return false;
  let at = 0;
  while (name[at] === candidate[at]) at++;
  return name.slice(0, at) + name.charAt(at + 1) + name.charAt(at) + name.slice(at + 2) === candidate;
}
