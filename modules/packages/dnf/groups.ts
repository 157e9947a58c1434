// The entries that start with `@`: groups, environments and module streams.
import { inspectFile, type Reader } from 'playbook-runner';
import { askDnf, mayBeDnf5, SHOW_IDS } from '../manager/dnf-command.ts';
import type { Survey } from '../manager/survey.ts';

export function isGroup(text: string): boolean {
  return text.startsWith('@');
}

export interface Group {
  readonly id: string;
  readonly name: string;
  readonly isInstalled: boolean;
}

/** The groups and environments that dnf knows. It is not asked unless one of `names` may be among them. */
export async function readGroups(
  names: readonly string[],
  flags: readonly string[],
  survey: Survey,
  host: Reader,
): Promise<Group[]> {
  if (!names.some(isGroup)) return [];
  const lists = await Promise.all([
    askDnf(host, ['-q', ...flags, 'group', 'list', '--hidden', SHOW_IDS]),
    ...(mayBeDnf5(survey) ? [askDnf(host, ['-q', ...flags, 'environment', 'list'])] : []),
  ]);
  return lists.flatMap(({ stdout }) => parseGroups(stdout));
}

/** dnf5 prints a table, and dnf 4 a line for each under headings. */
function parseGroups(output: string): Group[] {
  const rows = Array.from(output.matchAll(/^(\S+) +(.+?) +(yes|no)$/gm), ([, id = '', name = '', installed]) => ({
    id,
    name,
    isInstalled: installed === 'yes',
  }));
  const sections = output.split(/^(?=\S)/m).flatMap((section) =>
    Array.from(section.matchAll(/^ +(.+) \((\S+)\)(?: \[.*\])?$/gm), ([, name = '', id = '']) => ({
      id,
      name,
      isInstalled: section.startsWith('Installed '),
    })),
  );
  return [...rows, ...sections];
}

function groupFor(text: string, groups: readonly Group[]): Group | undefined {
  const spelt = (word: string): boolean => `@${word}`.toLowerCase() === text.replace(/^@\^/, '@').toLowerCase();
  return groups.find(({ id }) => spelt(id)) ?? groups.find(({ name }) => spelt(name));
}

/** The command of dnf5 knows a group only by its id, so `@Development Tools` becomes `@development`. */
export function withGroupIds(names: readonly string[], groups: readonly Group[], survey: Survey): readonly string[] {
  if (!mayBeDnf5(survey)) return names;
  return names.map((name) => {
    const group = name.startsWith('@^') ? undefined : groupFor(name, groups);
    return group ? `@${group.id}` : name;
  });
}

/**
 * The result's lines for what a command changes apart from packages: dnf records which groups, streams and profiles
 * are installed. `output` is what the command or its simulation printed.
 */
export function recordChanges([verb, ...words]: readonly string[], groups: readonly Group[], output: string): string[] {
  if (verb === 'module') return words.slice(1).map((name) => `Module ${name} removed.`);
  if ((verb !== 'install' && verb !== 'remove') || words.includes('--downloadonly')) return [];
  const installs = verb === 'install';
  const done = installs ? 'installed' : 'removed';
  // dnf 4 lists a group in every transaction that names it, but a stream or profile only if that changes.
  const changesModule = installs && /^(Enabling module streams|Installing module profiles):/m.test(output);
  return words.filter(isGroup).flatMap((word) => {
    const group = groupFor(word, groups);
    if (!group) return changesModule ? [`Module ${word.slice(1)} ${done}.`] : [];
    return group.isInstalled === installs ? [] : [`Group ${group.id} ${done}.`];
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
