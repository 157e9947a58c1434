// The `register` keyword: one name for a task's result, or a mapping of names to expressions.
import { ParseError } from '../errors/error.ts';
import { hasTemplateMarks } from '../values/markers.ts';
import { toText } from '../values/print.ts';
import { remember } from '../values/remember.ts';
import { Dict, type Value } from '../values/value.ts';
import type { Task, Written } from './model.ts';
import { membersOf, sourceText, wrongShape } from './written.ts';

/** The variable through which a task reads its own results. */
export const OWN_TASK = '_task';

export interface Register {
  /** The variable that gets the result itself. */
  readonly name: string | undefined;
  /** The variables that get the value of an expression, which Ansible calls projections. */
  readonly projections: ReadonlyMap<string, Written>;
  /** Every variable that it sets. */
  readonly names: readonly string[];
  /** The projections that call `register_secret`, before which the task's output may not be shown. */
  readonly secretNames: readonly string[];
}

const NONE: Register = { name: undefined, projections: new Map(), names: [], secretNames: [] };
const registers = new WeakMap<Written, Register>();

export function registerOf({ context }: Task): Register {
  const written = context.keywords.get('register');
  return written ? readRegister(written) : NONE;
}

export function readRegister(written: Written): Register {
  return remember(registers, written, (): Register => {
    if (written.value === null) return NONE;
    if (!(written.value instanceof Dict)) {
      const name = checkedName(toText(written.value), written.at);
      return { ...NONE, name, names: [name] };
    }
    const projections = membersOf(written, '"register"');
    for (const [name, expression] of projections) checkProjection(name, expression);
    const names = [...projections.keys()];
    const secretNames = names.filter((name) => sourceText(projections.get(name)!.value)!.includes('register_secret'));
    return { name: undefined, projections, names, secretNames };
  });
}

function checkedName(name: string, at: Written['at']): string {
  if (/^[\p{L}_][\p{L}\p{N}_]*$/u.test(name)) return name;
  throw new ParseError('bad-name', `"${name}" cannot be the name of a variable`, {
    at,
    hint: 'Use letters, digits and underscores, and no template.',
  });
}

function checkProjection(name: string, expression: Written): void {
  checkedName(name, expression.keyAt);
  const source = sourceText(expression.value);
  const hint = `Write one such as "${OWN_TASK}.result.stdout", without {{ }}.`;
  if (source === undefined) throw wrongShape(expression, `"${name}" in "register"`, 'an expression', hint);
  if (!hasTemplateMarks(source.trimStart().slice(0, 2))) return;
  throw new ParseError('wrong-shape', `"${name}" in "register" must be an expression, but is a template`, {
    at: expression.at,
    hint,
  });
}

const keepers = new WeakMap<Task, boolean>();

/** Whether the playbook can read all of the task's result, and not only how it went. */
export function keepsResult(task: Task): boolean {
  return remember(keepers, task, () => {
    const { context, args, computedArgs, loop, vars } = task;
    if (registerOf(task).names.length > 0) return true;
    const written = [...context.keywords.values(), ...context.when, ...args, ...(loop?.control.values() ?? [])];
    return [vars, computedArgs?.value ?? null, ...written.map(({ value }) => value)].some(namesOwnTask);
  });
}

/** Whether it has a condition or a later item, which could read `_task` through a variable from elsewhere. */
export function mayReadResult(task: Task): boolean {
  const { keywords } = task.context;
  return (
    keepsResult(task) ||
    task.loop !== undefined ||
    (['until', 'changed_when', 'failed_when'] as const).some((name) => keywords.has(name))
  );
}

function namesOwnTask(value: Value): boolean {
  if (Array.isArray(value) || value instanceof Dict) return [...value.values()].some(namesOwnTask);
  return /\b_task\b/.test(sourceText(value) ?? '');
}
