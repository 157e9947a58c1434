// The state file's text. Every KubeMarine release must be able to read it, so runner's additions are comments.
import { sortedByName, type Row } from './rows.ts';
import { parseVersion, type Version } from './versions.ts';

export const FORMAT = '1';

export interface NodeList {
  /** Lines that are damaged are left out. */
  readonly rows: readonly Row[];
  /** KubeMarine writes neither of these two. */
  readonly target: Version | undefined;
  readonly format: string | undefined;
  /** What is wrong with the text, if anything. */
  readonly damage: string | undefined;
}

export function parseList(text: string): NodeList {
  // What follows the last line end may have been cut anywhere.
  const lines = text.split('\n').slice(0, -1);
  const comment = (key: string): string | undefined =>
    lines.map((line) => new RegExp(`^#\\s*${key}:\\s*(\\S+)$`).exec(line.trim())?.[1]).find(Boolean);
  return {
    rows: lines.flatMap((line) => rowOf(line) ?? []),
    target: parseVersion(comment('target') ?? ''),
    format: comment('format'),
    damage: damageOf(text, lines),
  };
}

function fieldsOf(line: string): string[] {
  const fields: string[] = line.match(/\S+/g) ?? [];
  return fields[0]?.startsWith('#') ? [] : fields;
}

function rowOf(line: string): Row | undefined {
  const [version, name, status, ...rest] = fieldsOf(line);
  return version && name && status && rest.length === 0 && !line.includes('\0') ? { version, name, status } : undefined;
}

function damageOf(text: string, lines: readonly string[]): string | undefined {
  if (text.trim() === '') return 'it is empty';
  if (text.includes('\0')) return 'it has NUL bytes';
  if (!text.endsWith('\n')) return 'its last line has no end';
  const index = lines.findIndex((line) => fieldsOf(line).length > 0 && !rowOf(line));
  return index < 0 ? undefined : `line ${index + 1} does not have three fields`;
}

export function formatList(rows: readonly Row[], target: Version): string {
  return [
    '# Nodes still to upgrade. Delete this file to plan again from the cluster.',
    `# target: ${target.text}`,
    `# format: ${FORMAT}`,
    ...sortedByName(rows).map(({ version, name, status }) => `${version} ${name} ${status}`),
    '',
  ].join('\n');
}

/** Keeps every other line as it is. An empty file would stop KubeMarine for good, so comments then take its place. */
export function strikeOff(text: string, name: string, target: Version): string {
  const lines = text.split(/(?<=\n)/);
  const kept = lines.filter((line) => rowOf(line)?.name !== name).join('');
  return kept !== text && kept.trim() === '' ? formatList([], target) : kept;
}
