// Which tasks a run wants: --tags, --skip-tags and --start-at-task.
import type { Settings } from '../config/settings.ts';
import { fnmatch } from '../text/glob.ts';
import { builtinName } from '../text/plugin-name.ts';
import { toText } from '../values/print.ts';
import type { Value } from '../values/value.ts';
import { readStatement } from './statements.ts';
import type { Context, PlayNode, Task, Written } from './model.ts';

/** What `--tags` may name without any task having it. */
export const SPECIAL_TAGS = ['all', 'always', 'never', 'tagged', 'untagged'];

/** `render` is asked only about tags that are not plain text. */
export function tagsOf({ tags }: Context, render: (tag: Written) => Value): Set<string> {
  const values = tags.flatMap((tag) => (typeof tag.value === 'string' ? [tag.value] : [render(tag)].flat(2)));
  return new Set(values.map((value) => toText(value)));
}

export function wantedTags(settings: Settings): readonly string[] {
  return settings.get('TAGS_RUN').length > 0 ? settings.get('TAGS_RUN') : ['all'];
}

export function isSelected(own: ReadonlySet<string>, settings: Settings): boolean {
  const wanted = wantedTags(settings);
  const unwanted = settings.get('TAGS_SKIP');
  const tags = own.size > 0 ? own : new Set(['untagged']);
  const named = (names: readonly string[]): boolean => names.some((name) => tags.has(name));
  const inGeneral = !tags.has('never') && (wanted.includes('all') || (wanted.includes('tagged') && own.size > 0));
  if (!(tags.has('always') || inGeneral || named(wanted))) return false;
  if (unwanted.includes('all')) return tags.has('always') && !unwanted.includes('always');
  return !named(unwanted) && !(unwanted.includes('tagged') && own.size > 0);
}

/** The task's name without its role's. */
export function ownName(task: Task, render: (name: Written) => Value = ({ value }) => value): string {
  const name = task.name && task.name.value !== null ? toText(render(task.name)) : '';
  if (name !== '') return name;
  if (builtinName(task.action) !== 'include_role') return task.action;
  const { subject } = readStatement('include_role', task, task.at);
  return `${task.action} : ${toText(subject.value)}`;
}

/** As in a banner: `web : Install`. Ansible leaves the role out for `include_role`. */
export function fullName(task: Task, render?: (name: Written) => Value): string {
  const { role } = task.context;
  const name = ownName(task, render);
  return role && task.runs !== 'include_role' ? `${role.name} : ${name}` : name;
}

/** The nodes from the first task that matches onwards, or undefined if none does. */
export function nodesFrom(nodes: readonly PlayNode[], pattern: string): PlayNode[] | undefined {
  for (const [index, node] of nodes.entries()) {
    const start = startIn(node, pattern);
    if (start) return [start, ...nodes.slice(index + 1)];
  }
  return undefined;
}

function startIn(node: PlayNode, pattern: string): PlayNode | undefined {
  if (node.kind === 'task') {
    return [ownName(node), fullName(node)].some((name) => name === pattern || fnmatch(name, pattern))
      ? node
      : undefined;
  }
  const body = nodesFrom(node.body, pattern);
  if (body || node.kind === 'role') return body && { ...node, body };
  const always = nodesFrom(node.always, pattern);
  return always && { ...node, body: [], rescue: [], always };
}
