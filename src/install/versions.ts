// Semantic versions, and Galaxy's ranges of them: `>=1.2.0,<2.0.0,!=1.5.0`.
import { RunnerError } from '../errors/error.ts';

const VERSION = /^(\d+(?:\.\d+){0,2})(?:-([\da-z.-]+))?(?:\+[\da-z.-]+)?$/i;

const OPERATORS: Readonly<Record<string, (order: number) => boolean>> = {
  '': (order) => order === 0,
  '=': (order) => order === 0,
  '==': (order) => order === 0,
  '!=': (order) => order !== 0,
  '<': (order) => order < 0,
  '<=': (order) => order <= 0,
  '>': (order) => order > 0,
  '>=': (order) => order >= 0,
};

export function isVersion(text: string): boolean {
  return VERSION.test(text);
}

export function isPrerelease(version: string): boolean {
  return VERSION.exec(version)?.[2] !== undefined;
}

/** Compares two versions, which must both pass `isVersion`. A missing minor or patch number is 0. */
export function compareVersions(left: string, right: string): number {
  const [[, leftNumbers, leftLabel], [, rightNumbers, rightLabel]] = [VERSION.exec(left)!, VERSION.exec(right)!];
  const padded = (numbers = ''): string[] => `${numbers}.0.0`.split('.').slice(0, 3);
  const order = compareParts(padded(leftNumbers), padded(rightNumbers));
  if (order !== 0 || leftLabel === rightLabel) return order;
  if (leftLabel === undefined || rightLabel === undefined) return leftLabel === undefined ? 1 : -1;
  return compareParts(leftLabel.split('.'), rightLabel.split('.'));
}

function compareParts(left: readonly string[], right: readonly string[]): number {
  const orders = left.slice(0, right.length).map((part, index) => comparePart(part, right[index]!));
  return orders.find((order) => order !== 0) ?? left.length - right.length;
}

function comparePart(left: string, right: string): number {
  const [leftIsNumber, rightIsNumber] = [/^\d+$/.test(left), /^\d+$/.test(right)];
  if (leftIsNumber && rightIsNumber) return Number(left) - Number(right);
  if (leftIsNumber !== rightIsNumber) return leftIsNumber ? -1 : 1;
  return left === right ? 0 : left < right ? -1 : 1;
}

export class VersionRange {
  private readonly bounds: readonly { operator: string; version: string }[];

  constructor(readonly text = '*') {
    const parts = text.split(',').map((part) => part.trim());
    this.bounds = parts
      .filter((part) => part !== '*' && part !== '')
      .map((part) => {
        const [, operator = '', version = ''] = /^([<>=!]=|[<>=]|)\s*(.*)$/s.exec(part)!;
        if (isVersion(version)) return { operator, version };
        throw new RunnerError('bad-version', `"${text}" is not a range of versions`, {
          hint: 'Write it like 1.2.3 or ">=1.2.0,<2.0.0".',
        });
      });
  }

  /** Whether the range names exactly one version, which may then be a pre-release. */
  get isPinned(): boolean {
    return this.bounds.some(({ operator }) => /^=*$/.test(operator));
  }

  /** A checkout with no version of its own is allowed by every range. */
  allows(candidate: string): boolean {
    if (!isVersion(candidate)) return true;
    return this.bounds.every(({ operator, version }) => OPERATORS[operator]!(compareVersions(candidate, version)));
  }
}

/** Roles' versions are git tags, which follow no rule. Those that look like versions count first. */
export function newestTag(tags: readonly string[]): string | undefined {
  const bare = (tag: string): string => tag.replace(/^v/, '');
  const versions = tags.filter((tag) => isVersion(bare(tag)));
  if (versions.length === 0) return tags.toSorted(new Intl.Collator('en', { numeric: true }).compare).at(-1);
  return versions.sort((left, right) => compareVersions(bare(left), bare(right))).at(-1);
}
