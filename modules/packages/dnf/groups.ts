// The entries that start with `@`: groups, environments and module streams.
import { inspectFile, type Reader } from 'playbook-runner';
import { askDnf, mayBeDnf5 } from '../manager/dnf-command.ts';
import type { Survey } from '../manager/survey.ts';

export function isGroup(text: string): boolean {
  return text.startsWith('@');
}

/** The command of dnf5 knows a group only by its id, so `@Development Tools` becomes `@development`. */
export async function withGroupIds(
  names: readonly string[],
  flags: readonly string[],
  survey: Survey,
  host: Reader,
): Promise<readonly string[]> {
  if (!mayBeDnf5(survey) || !names.some(isGroup)) return names;
  const lists = await Promise.all([
    askDnf(host, ['-q', ...flags, 'group', 'list', '--hidden']),
    askDnf(host, ['-q', ...flags, 'environment', 'list']),
  ]);
  const rows = lists.flatMap(({ stdout }) => [...stdout.matchAll(/^(\S+) +(.+?) +(?:yes|no)$/gm)]);
  return names.map((name) => {
    const isIn = (column: number) => (row: RegExpExecArray) => `@${row[column]}`.toLowerCase() === name.toLowerCase();
    const row = rows.find(isIn(1)) ?? rows.find(isIn(2));
    return row ? `@${row[1]}` : name;
  });
}

/** `dnf remove @nodejs:18` leaves the stream enabled, and no other could be installed. This is the command that resets it. */
export async function streamResets(names: readonly string[], root: string, host: Reader): Promise<string[][]> {
  const enabled = await Promise.all(
    names.map(async (text) => {
      const [, name, stream] = /^@([\w.+-]+)(?::([^:/]+)[^/]*)?(?:\/.*)?$/.exec(text) ?? [];
      if (name === undefined) return [];
      const path = `${root.replace(/\/$/, '')}/etc/dnf/modules.d/${name}.module`;
      const lines = (await inspectFile(host, path, { content: true, uses: ['content'] })).content
        ?.toString()
        .split('\n');
      return lines?.includes('state=enabled') && (!stream || lines.includes(`stream=${stream}`)) ? [name] : [];
    }),
  );
  return enabled.flat().length > 0 ? [['module', 'reset', ...enabled.flat()]] : [];
}
