// The arguments of the language's own statements.
import { ParseError } from '../errors/error.ts';
import type { Span } from '../errors/source.ts';
import { didYouMean } from '../errors/suggest.ts';
import { readArguments } from './arguments.ts';
import type { Task, Written } from './model.ts';

export const META_ACTIONS = [
  'clear_facts',
  'clear_host_errors',
  'end_batch',
  'end_host',
  'end_play',
  'end_role',
  'flush_handlers',
  'noop',
  'refresh_inventory',
  'reset_connection',
] as const;
export type MetaAction = (typeof META_ACTIONS)[number];

const ROLE_ARGUMENTS = [
  'name',
  'role',
  'tasks_from',
  'vars_from',
  'defaults_from',
  'handlers_from',
  'allow_duplicates',
  'public',
  'rolespec_validate',
];

export const STATEMENT_ARGUMENTS = {
  include_tasks: ['file', 'apply'],
  import_tasks: ['file'],
  include_role: [...ROLE_ARGUMENTS, 'apply', 'rescuable'],
  import_role: ROLE_ARGUMENTS,
  meta: [],
} satisfies Record<string, string[]>;

export type StatementName = keyof typeof STATEMENT_ARGUMENTS;

export function isStatement(name: string): name is StatementName {
  return Object.hasOwn(STATEMENT_ARGUMENTS, name);
}

export interface StatementArguments {
  /** The file, role or `meta` action. */
  readonly subject: Written;
  readonly options: ReadonlyMap<string, Written>;
}

export function readStatement(
  statement: StatementName,
  task: Pick<Task, 'action' | 'args' | 'computedArgs'>,
  at: Span | undefined,
  defaults: Iterable<[string, Written]> = [],
): StatementArguments {
  const names: string[] = STATEMENT_ARGUMENTS[statement];
  const { named: own, computed } = readArguments(task, { freeForm: '', names });
  const named = new Map([...defaults, ...own]);
  if (computed[0]) throw new ParseError('bad-argument', `the "args" of ${statement} cannot be a template`, computed[0]);
  for (const [name, { keyAt }] of named) {
    if (name === '' || names.includes(name)) continue;
    const hint = didYouMean(name, names) ?? `Variables go under "vars". Its arguments are: ${names.join(', ')}.`;
    throw new ParseError('unknown-argument', `${statement} has no argument "${name}"`, { at: keyAt, hint });
  }
  const subject = own.get('') ?? own.get('file') ?? own.get('name') ?? own.get('role');
  if (subject && subject.value !== null) return { subject, options: named };
  const missing = names[0] ? `the argument "${names[0]}"` : 'an action, such as flush_handlers';
  throw new ParseError('missing-argument', `${statement} needs ${missing}`, { at });
}

export function toMetaAction(name: string, at: Span | undefined): MetaAction {
  const action = META_ACTIONS.find((known) => known === name);
  if (action) return action;
  const hint = didYouMean(name, META_ACTIONS) ?? `The actions are: ${META_ACTIONS.join(', ')}.`;
  throw new ParseError('bad-argument', `meta has no action "${name}"`, { at, hint });
}
