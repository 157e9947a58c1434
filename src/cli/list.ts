// `--list-hosts`, `--list-tasks`, `--list-tags` and `--syntax-check`, laid out as ansible-playbook does.
import { findPlayHosts, playTemplar } from '../engine/play-hosts.ts';
import { orElse } from '../engine/pipeline/step.ts';
import type { Context, Play, PlayNode, Task } from '../project/model.ts';
import { fullName, isSelected, tagsOf } from '../project/selection.ts';
import { repr } from '../values/print.ts';
import type { Workspace } from './workspace.ts';

type ListFlags = Readonly<Partial<Record<'listHosts' | 'listTasks' | 'listTags', boolean>>>;

export function listPlaybooks(playbooks: readonly [string, Play[]][], flags: ListFlags, workspace: Workspace): string {
  const describesPlays = flags.listHosts || flags.listTasks || flags.listTags;
  const lines = playbooks.flatMap(([name, plays]) => [
    '',
    `playbook: ${name}`,
    ...(describesPlays ? plays.flatMap((play, index) => listPlay(play, index + 1, flags, workspace)) : []),
  ]);
  return `${lines.join('\n')}\n`;
}

function listPlay(play: Play, number: number, flags: ListFlags, { variables, limit }: Workspace): string[] {
  const { name, patterns, hosts } = findPlayHosts(play, variables, limit);
  const templar = playTemplar(play, variables);
  const tagsIn = (context: Context): Set<string> =>
    tagsOf(context, ({ value }) => orElse(value, () => templar().render(value)));
  const spell = (tags: Iterable<string>): string => `[${[...new Set(tags)].sort().join(', ')}]`;
  // Without --tags, --list-tags also shows the tags of tasks that are tagged `never`.
  const showsAll = flags.listTags && variables.settings.get('TAGS_RUN').length === 0;
  const settings = showsAll ? variables.settings.with({ TAGS_RUN: ['all', 'never'] }) : variables.settings;
  const tasks = play.sections.flatMap(plannedTasks).filter(({ context }) => isSelected(tagsIn(context), settings));

  const hostLines = [
    `    pattern: ${repr([...patterns])}`,
    `    hosts (${hosts.length}):`,
    ...hosts.map((host) => `      ${host}`),
  ];
  const taskLines = tasks.map(
    (task) => `      ${task.name ? fullName(task) : task.action}\tTAGS: ${spell(tagsIn(task.context))}`,
  );
  return [
    '',
    `  play #${number} (${patterns.join(',')}): ${name}\tTAGS: ${spell(tagsIn(play.context))}`,
    ...(flags.listHosts ? hostLines : []),
    ...(flags.listTasks ? ['    tasks:', ...taskLines] : []),
    ...(flags.listTags
      ? [`      TASK TAGS: ${spell([play, ...tasks].flatMap(({ context }) => [...tagsIn(context)]))}`]
      : []),
  ];
}

/** Ansible lists the bodies of blocks, and not their `rescue` or `always`. */
function plannedTasks(nodes: readonly PlayNode[]): Task[] {
  return nodes.flatMap((node) => (node.kind === 'task' ? [node] : plannedTasks(node.body)));
}
