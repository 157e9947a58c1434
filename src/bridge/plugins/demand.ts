// Which plugins the tasks that are about to run will call, from their text alone. It only decides whether Python starts
// early, so it leaves out whatever a condition, a failure or a handler would have to lead to.
import { readFileSync, statSync } from 'node:fs';
import type { Settings } from '../../config/settings.ts';
import { findFile } from '../../files/search.ts';
import type { PlayNode, Task } from '../../project/model.ts';
import { isSelected, tagsOf } from '../../project/selection.ts';
import type { PluginKind } from '../../template/plugins.ts';
import { Template } from '../../values/markers.ts';
import { Dict, type Value } from '../../values/value.ts';

export interface PluginUse {
  readonly kind: PluginKind | 'action';
  /** For an action, the file of whatever the task runs. */
  readonly name: string;
}

const CODE = /\{#[^]*?(?:#\}|$)|\{[{%]([^]*?)(?:[}%]\}|$)/g;
const USES = {
  filter: /\|\s*([\w.]+)/g,
  test: /\bis\s+(?:not\s+)?([\w.]+)/g,
  lookup: /\b(?:lookup|query|q)\(\s*['"]([\w.]+)/g,
};
const VARIABLE = /(?<![\w.'"])[A-Za-z_]\w*/g;

export function* pluginsUsed(nodes: readonly PlayNode[], playVars: Dict, settings: Settings): Generator<PluginUse> {
  const visited = new Set<Value>();
  for (const task of reachedTasks(nodes)) {
    const tags = tagsOf(task.context, () => []);
    if (!isSelected(tags, settings)) continue;
    const [condition] = task.context.when;
    const search = new Search(task, playVars, visited);
    if (condition) yield* search.inCode(typeof condition.value === 'string' ? condition.value : '');
    else yield* search.inTask();
  }
}

function* reachedTasks(nodes: readonly PlayNode[]): Generator<Task> {
  for (const node of nodes) {
    if (node.kind === 'task') yield node;
    else yield* reachedTasks(node.kind === 'role' ? node.body : [...node.body, ...node.always]);
  }
}

/** Looks through one task, and through the variables that it names where its play or role defines them. */
class Search {
  /** Highest precedence first. */
  private readonly variables: readonly Dict[];

  constructor(
    private readonly task: Task,
    playVars: Dict,
    private readonly visited: Set<Value>,
  ) {
    const { vars, role } = task.context;
    const near = role ? [...role.vars, role.entryVars, ...vars, role.params] : vars;
    const layers = [...(role?.defaults ?? []), { values: playVars }, ...near];
    this.variables = layers.map(({ values }) => values).toReversed();
  }

  *inTask(): Generator<PluginUse> {
    const { runs, loop, args } = this.task;
    if (typeof runs === 'object' && runs.path) yield { kind: 'action', name: runs.path };
    if (loop?.lookup) yield { kind: 'lookup', name: loop.lookup };
    for (const { value } of loop ? [loop.source, ...args] : args) yield* this.inValue(value);
  }

  *inCode(code: string): Generator<PluginUse> {
    for (const kind of ['filter', 'test', 'lookup'] as const) {
      for (const [, name = ''] of code.matchAll(USES[kind])) yield { kind, name };
    }
    for (const [name] of code.matchAll(VARIABLE)) {
      yield* this.inValue(this.variables.find((values) => values.has(name))?.get(name) ?? null);
    }
  }

  private *inValue(value: Value): Generator<PluginUse> {
    if (this.visited.has(value)) return;
    this.visited.add(value);
    if (value instanceof Template) yield* this.inText(value.source);
    else if (typeof value === 'string' && value.endsWith('.j2')) yield* this.inText(this.templateFile(value));
    else if (Array.isArray(value)) for (const member of value) yield* this.inValue(member);
    else if (value instanceof Dict) for (const [, member] of value) yield* this.inValue(member);
  }

  private *inText(text: string): Generator<PluginUse> {
    for (const [, code = ''] of text.matchAll(CODE)) yield* this.inCode(code);
  }

  private templateFile(name: string): string {
    try {
      const path = findFile(this.task.context.searchPath, 'templates', name);
      return path && statSync(path).isFile() ? readFileSync(path, 'latin1') : '';
    } catch {
      // The task reports a file that cannot be read.
      return '';
    }
  }
}
