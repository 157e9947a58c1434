// The few shapes of text that system files come in.

export function linesOf(text: string | undefined): string[] {
  return text?.split('\n').filter((line) => line.trim()) ?? [];
}

export function wordsOf(text: string | undefined): string[] {
  return text?.match(/\S+/g) ?? [];
}

/** The `key: value` or `key=value` lines, in order. */
export function pairsOf(text: string | undefined, separator: string): [key: string, value: string][] {
  return linesOf(text).flatMap((line) => {
    const at = line.indexOf(separator);
    return at === -1 ? [] : [[line.slice(0, at).trim(), line.slice(at + 1).trim()] as [string, string]];
  });
}

/** A file of shell assignments, such as /etc/os-release. */
export function assignmentsOf(text: string | undefined): Partial<Record<string, string>> {
  return Object.fromEntries(pairsOf(text, '=').map(([key, value]) => [key, value.replace(/^(["'])(.*)\1$/, '$2')]));
}

export function integerOf(text: string | undefined): number | undefined {
  const number = Number.parseInt(text ?? '', 10);
  return Number.isNaN(number) ? undefined : number;
}

export function capitalize(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
