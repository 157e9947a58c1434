// The order of versions, by the rules of deb-version(7) and rpm-version(7). Negative means that the first is older.

export function compareDebVersions(left: string, right: string): number {
  const [a, b] = [splitVersion(left), splitVersion(right)];
  return a.epoch - b.epoch || compareDebParts(a.upstream, b.upstream) || compareDebParts(a.release, b.release);
}

/** A version without a release is equal to every release of it. */
export function compareRpmVersions(left: string, right: string): number {
  const [a, b] = [splitVersion(left), splitVersion(right)];
  const order = a.epoch - b.epoch || compareRpmParts(a.upstream, b.upstream);
  return order || (a.release && b.release ? compareRpmParts(a.release, b.release) : 0);
}

export function splitVersion(version: string): { epoch: number; upstream: string; release: string } {
  const [, epoch = '0', upstream = '', release = ''] = /^(?:(\d+):)?(.*?)(?:-([^-]*))?$/s.exec(version) ?? [];
  return { epoch: Number(epoch), upstream, release };
}

export function withoutEpoch(version: string): string {
  return version.replace(/^\d+:/, '');
}

function compareDebParts(left: string, right: string): number {
  // Even places hold what is between the numbers.
  const [a, b] = [left.split(/(\d+)/), right.split(/(\d+)/)];
  for (let at = 0; at < Math.max(a.length, b.length); at++) {
    const order = (at % 2 === 0 ? compareDebText : compareNumbers)(a[at] ?? '', b[at] ?? '');
    if (order !== 0) return order;
  }
  return 0;
}

function compareDebText(left: string, right: string): number {
  for (let at = 0; at < Math.max(left.length, right.length); at++) {
    const order = debWeight(left[at]) - debWeight(right[at]);
    if (order !== 0) return order;
  }
  return 0;
}

function debWeight(character: string | undefined): number {
  if (character === undefined) return 0;
  if (character === '~') return -1;
  return character.charCodeAt(0) + (/[a-z]/i.test(character) ? 0 : 256);
}

/** From oldest to newest; the empty segment is the version's end. */
const RPM_SEGMENT_KINDS = [/^~/, /^$/, /^\^/, /^[a-z]/i, /^\d/];

function compareRpmParts(left: string, right: string): number {
  const segments = (text: string): string[] => text.match(/\d+|[a-z]+|[~^]/gi) ?? [];
  const rank = (segment: string): number => RPM_SEGMENT_KINDS.findIndex((kind) => kind.test(segment));
  const [a, b] = [segments(left), segments(right)];
  for (let at = 0; at < Math.max(a.length, b.length); at++) {
    const [x = '', y = ''] = [a[at], b[at]];
    const order = rank(x) - rank(y) || (/^\d/.test(x) ? compareNumbers(x, y) : Number(x > y) - Number(x < y));
    if (order !== 0) return order;
  }
  return 0;
}

function compareNumbers(left: string, right: string): number {
  return Math.sign(Number(BigInt(left) - BigInt(right)));
}
