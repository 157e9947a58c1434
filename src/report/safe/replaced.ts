import { MASK } from '../../values/secret-set.ts';
// A secret's old value is live until the change is made, and nothing marks it: only its place in a diff gives it away.

/** A line's first word, if it is followed by a value. */
const KEY = /^\W*\w[\w.-]*["']?\s*[=:\s]\s*/;
const PASSWORD_KEY = /^\W*[\w.-]*(?:pass(?:word|wd|phrase)?|secret|token)["']?\s*[=:]\s*(?=\S)/i;

/** Takes the masked lines of a unified diff, and masks in them what the added secrets replace. */
export function maskReplaced(lines: readonly string[]): string[] {
  const secrets = lines.filter(addsSecret);
  if (secrets.length === 0) return [...lines];
  const byKey = new Map(secrets.map((line) => [keyOf(line), line]));
  byKey.delete(undefined);
  return changesIn(lines).flatMap((change) => {
    const nearest = change.find(addsSecret);
    const plainKeys = new Set(change.filter((line) => line.startsWith('+') && !addsSecret(line)).map(keyOf));
    plainKeys.delete(undefined);
    return change.map((line) => {
      const key = keyOf(line);
      // The new line is the one with the same key, wherever it has moved to, or else any secret of the same change.
      const successor = line.startsWith('-') && (byKey.get(key) ?? (plainKeys.has(key) ? undefined : nearest));
      if (successor) return `-${maskLike(line.slice(1), successor.slice(1))}`;
      // Where passwords are rotated one task at a time, the next one's old value is among this one's context.
      const name = /^[ -]/.test(line) ? PASSWORD_KEY.exec(line)?.[0] : undefined;
      return name === undefined ? line : name + MASK;
    });
  });
}

function addsSecret(line: string): boolean {
  return line.startsWith('+') && line.includes(MASK);
}

function keyOf(line: string): string | undefined {
  return KEY.exec(line.slice(1))?.[0].replace(/^\W+|\W+$/g, '');
}

/** Runs of lines between those that stay. A line that two keys or files share, blank or masked, ends no run. */
function changesIn(lines: readonly string[]): string[][] {
  const changes: string[][] = [[]];
  for (const line of lines) {
    if (/^(?:[-+\\]|\s*$)/.test(line) || line.trim() === MASK) changes.at(-1)!.push(line);
    else changes.push([line], []);
  }
  return changes;
}

/** Keeps of the old line only the start and the end that the new one shows too. */
function maskLike(old: string, line: string): string {
  if (old.trim() === '') return old;
  const [start, end] = [line.slice(0, line.indexOf(MASK)), line.slice(line.lastIndexOf(MASK) + MASK.length)];
  const key = KEY.exec(start)?.[0] ?? '';
  const head = [start, key].find((part) => old.startsWith(part)) ?? '';
  return head + MASK + (old.slice(head.length).endsWith(end) ? end : '');
}
