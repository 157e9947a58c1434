// Plays and tasks as their authors wrote them, for callback plugins.
import type { Settings } from '../config/settings.ts';
import { readArguments } from '../project/arguments.ts';
import type { Keyword } from '../project/keywords.ts';
import type { Context, Play, Role, Task, Written } from '../project/model.ts';
import type { Module } from '../sdk/module.ts';
import { parseKeyValue } from '../values/key-value.ts';
import { hasTemplateMarks } from '../values/markers.ts';
import { toText } from '../values/print.ts';
import { whollyMasked } from '../values/secrets.ts';
import { Dict, type Value } from '../values/value.ts';
import { orElse } from './pipeline/step.ts';
import { secretKeysOf, withKeysMasked, withUrlPasswordsMarked } from './secret-arguments.ts';

export type RoleInfo = Pick<Role, 'name' | 'shortName' | 'collection' | 'path'>;

export interface Definition {
  /** Not rendered. A task has those that it inherits too, and `args` unless `no_log` may hold. */
  readonly keywords: Dict;
  /** A task's own role, or those that a play lists. */
  readonly roles: readonly RoleInfo[];
}

/** As in Ansible, a play's `hosts` are rendered by the time it starts. */
export function playDefinition({ keywords, context, roles }: Play, patterns: readonly string[]): Definition {
  const own = [...keywords].filter(([name]) => name !== 'vars_prompt');
  return { keywords: keywordsOf(own, context).set('hosts', [...patterns]), roles };
}

export function taskDefinition(task: Task, settings: Settings, module: Module | undefined): Definition {
  const { context, loop, runs } = task;
  const noLog = context.keywords.get('no_log')?.value ?? settings.get('DEFAULT_NO_LOG');
  const written = noLog === false ? orElse(new Dict(), () => argumentsOf(task, module)) : new Dict();
  const isSecret = typeof runs === 'string' ? (): boolean => false : secretKeysOf(runs, module);
  // A secret argument that is a template, or is computed, may come from the loop's items.
  let mayHoldSecrets = task.computedArgs !== undefined;
  const args = withKeysMasked(written, isSecret, (value) => {
    mayHoldSecrets ||= hasTemplateMarks(toText(value));
    return whollyMasked(value);
  });
  const keywords = keywordsOf(context.keywords, context)
    .set('when', valuesOf(context.when))
    .set('args', withUrlPasswordsMarked(args));
  const items = loop && (mayHoldSecrets ? whollyMasked(loop.source.value) : loop.source.value);
  if (items !== undefined) keywords.set('loop', noLog === false ? items : '(censored due to no_log)');
  if (loop?.lookup !== undefined) keywords.set('loop_with', loop.lookup);
  return { keywords, roles: context.role ? [context.role] : [] };
}

/** The keywords that may hold passwords, or that Ansible makes objects of. */
const LEFT_OUT = new Set<string>([
  'vars',
  'environment',
  'module_defaults',
  'args',
  'loop',
  'loop_control',
  'roles',
  'tasks',
  'pre_tasks',
  'post_tasks',
  'handlers',
]);

function keywordsOf(written: Iterable<readonly [Keyword, Written]>, { tags }: Context): Dict {
  const kept = [...written].filter(([name]) => !LEFT_OUT.has(name));
  return new Dict(kept.map(([name, { value }]) => [name, value])).set('tags', [...new Set(valuesOf(tags))]);
}

function valuesOf(list: readonly Written[]): Value[] {
  return list.map(({ value }) => value);
}

function argumentsOf(task: Task, module: Module | undefined): Dict {
  const texts = module?.freeForm !== undefined ? [] : task.args.filter(({ value }) => !(value instanceof Dict));
  const names = texts.flatMap(({ value }) => Array.from(parseKeyValue(toText(value)).pairs, ([name]) => name));
  const { named } = readArguments(task, { freeForm: '_raw_params', names });
  return new Dict(Array.from(named, ([name, { value }]) => [name, value]));
}
