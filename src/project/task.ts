// Builds one task from its keywords.
import { ParseError, resultOrError, withPosition } from '../errors/error.ts';
import type { Span } from '../errors/source.ts';
import { splitArguments } from '../values/key-value.ts';
import type { Value } from '../values/value.ts';
import type { Action } from './action.ts';
import { enclose, readVars, withIncludeParams, withVars } from './context.ts';
import { isKeyword, KEYWORDS, LOOP_CONTROLS, OWN_TO_TASK, unknownKeyword } from './keywords.ts';
import type { Context, Loop, Task, Written } from './model.ts';
import { throwOrTolerate, type Project } from './project.ts';
import { readRegister } from './register.ts';
import { readStatement, toMetaAction } from './statements.ts';
import { membersOf, sourceText, whole, type Members } from './written.ts';

export function buildTask(
  project: Project,
  own: Members,
  action: Action,
  runs: Task['runs'],
  enclosing: Context,
  at: Span | undefined,
): Task {
  checkKeywords(own, enclosing);
  checkQuotes(project, action);
  const keywords = own.has('local_action') ? new Map([...own, ['delegate_to', whole('localhost', at)]]) : own;
  const vars = { origin: 'task vars', values: readVars(own.get('vars'), project.warn) };
  const context = withVars(enclose(enclosing, keywords, OWN_TO_TASK), vars);
  const isInclude = runs === 'include_tasks' || runs === 'include_role';
  const task: Task = {
    kind: 'task',
    name: own.get('name'),
    at,
    action: action.name,
    runs,
    args: action.args,
    computedArgs: action.computedArgs,
    loop: readLoop(own),
    vars: vars.values,
    context: isInclude ? withIncludeParams(context, vars) : context,
    enclosing,
  };
  if (typeof runs === 'string' && runs !== 'block') {
    const { subject } = readStatement(runs, task, at);
    if (runs === 'meta' && typeof subject.value === 'string') toMetaAction(subject.value, subject.at);
  }
  return task;
}

/** A task that no author wrote, such as gathering facts. */
export function implicitTask(
  project: Project,
  name: string,
  module: string,
  args: Value,
  context: Context,
  at: Span | undefined,
): Task {
  const action = { name: module, at, args: [whole(args, at)] };
  return buildTask(
    project,
    new Map([['name', whole(name)]]),
    action,
    project.modules.require(module, context, at),
    context,
    at,
  );
}

/** Refuses task keywords on an include: they would apply only to the include itself, and so silently do nothing. */
export function checkIncludeKeywords(project: Project, own: Members, statement: string): void {
  const isMisplaced = (name: string): boolean => isKeyword(name, 'task') && !isKeyword(name, 'include');
  for (const [name, { keyAt }] of own) {
    if (!isMisplaced(name)) continue;
    const error = new ParseError('unknown-keyword', `${statement} has no keyword "${name}"`, {
      at: keyAt,
      hint: `To give it to the included tasks, put it under "apply" or on an enclosing block.`,
    });
    if (project.settings.get('INVALID_TASK_ATTRIBUTE_FAILED')) throwOrTolerate(project, error);
    else project.warn(error);
  }
}

/** As in Ansible, arguments that cannot be split stop the run before an earlier task has changed anything. */
function checkQuotes(project: Project, { args }: Action): void {
  for (const { value, at } of args) {
    const text = sourceText(value);
    if (text === undefined || !/["'{]/.test(text)) continue;
    const split = resultOrError(() => withPosition(at, () => splitArguments(text)));
    if (split instanceof ParseError) throwOrTolerate(project, split);
  }
}

function checkKeywords(own: Members, { handler }: Context): void {
  const listen = own.get('listen');
  if (listen && !handler) throw unknownKeyword('listen', listen, 'a task that is no handler', KEYWORDS.task);
  const register = own.get('register');
  if (register) readRegister(register);
}

export function readLoop(own: Members): Loop | undefined {
  const [first, second] = [...own].filter(
    ([name, { value }]) => name.startsWith('with_') || (name === 'loop' && value !== null),
  );
  if (first && second) {
    throw new ParseError('two-loops', `this task has both "${first[0]}" and "${second[0]}"`, {
      at: second[1].keyAt,
      hint: 'Keep one. The "product" filter combines two lists.',
    });
  }
  if (!first) return undefined;
  const written = own.get('loop_control');
  const control = written && written.value !== null ? membersOf(written, '"loop_control"') : new Map<string, Written>();
  for (const [name, member] of control) {
    if (!LOOP_CONTROLS.includes(name)) throw unknownKeyword(name, member, 'loop_control', LOOP_CONTROLS);
  }
  const [keyword, source] = first;
  return { source, lookup: keyword === 'loop' ? undefined : keyword.slice('with_'.length), control };
}
