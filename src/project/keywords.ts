// Which keywords exist and where. A new keyword is a word in one of these lists, and its use in the engine.
import { ParseError } from '../errors/error.ts';
import type { Span } from '../errors/source.ts';
import { didYouMean } from '../errors/suggest.ts';

/** Passed down to every task inside, where the nearest value wins. */
const EVERYWHERE_INHERITED = [
  'any_errors_fatal',
  'become',
  'become_exe',
  'become_flags',
  'become_method',
  'become_user',
  'check_mode',
  'connection',
  'debugger',
  'diff',
  'ignore_errors',
  'ignore_unreachable',
  'no_log',
  'port',
  'remote_user',
  'run_once',
  'throttle',
  'timeout',
] as const;
const DELEGATION = ['delegate_to', 'delegate_facts'] as const;
const EVERYWHERE = [
  ...EVERYWHERE_INHERITED,
  'collections',
  'environment',
  'module_defaults',
  'name',
  'tags',
  'vars',
] as const;

/** These keywords apply only to the task that has them. */
const TASK_ONLY = [
  'async',
  'changed_when',
  'delay',
  'failed_when',
  'listen',
  'poll',
  'register',
  'retries',
  'until',
] as const;

const PLAY_ONLY = [
  'fact_path',
  'force_handlers',
  'gather_facts',
  'gather_subset',
  'gather_timeout',
  'handlers',
  'hosts',
  'max_fail_percentage',
  'order',
  'post_tasks',
  'pre_tasks',
  'roles',
  'serial',
  'strategy',
  'tasks',
  'user',
  'validate_argspec',
  'vars_files',
  'vars_prompt',
] as const;

const ACTION = ['action', 'args', 'local_action'] as const;
const LOOP = ['loop', 'loop_control'] as const;

/** runner also accepts these keywords on a block, where Ansible refuses them. */
export const REPETITION = [...LOOP, 'until', 'retries', 'delay'] as const;

export const KEYWORDS = {
  play: [...EVERYWHERE, ...PLAY_ONLY],
  import_playbook: [...EVERYWHERE, 'when'],
  role: [...EVERYWHERE, ...DELEGATION, 'when', 'role'],
  block: [...EVERYWHERE, ...DELEGATION, 'when', 'notify', 'block', 'rescue', 'always'],
  task: [...EVERYWHERE, ...DELEGATION, 'when', 'notify', ...ACTION, ...LOOP, ...TASK_ONLY],
  include: [
    ...ACTION,
    ...LOOP,
    'collections',
    'debugger',
    'ignore_errors',
    'listen',
    'name',
    'no_log',
    'register',
    'run_once',
    'tags',
    'timeout',
    'vars',
    'when',
  ],
} as const;

export type Keyword = (typeof KEYWORDS)[keyof typeof KEYWORDS][number];

export const INHERITED: readonly Keyword[] = [...EVERYWHERE_INHERITED, ...DELEGATION, 'notify'];
export const OWN_TO_TASK: readonly Keyword[] = TASK_ONLY;

export const DEBUGGER_CHOICES = ['always', 'never', 'on_failed', 'on_unreachable', 'on_skipped'] as const;

export const LOOP_CONTROLS = ['break_when', 'extended', 'extended_allitems', 'index_var', 'label', 'loop_var', 'pause'];

/** Keywords of old releases, and what took their place. */
const REPLACED = new Map(
  Object.entries({
    sudo: 'become',
    sudo_user: 'become_user',
    su: 'become',
    su_user: 'become_user',
    always_run: 'check_mode: false',
  }),
);

export function isKeyword(name: string, place: keyof typeof KEYWORDS): name is Keyword {
  return (KEYWORDS[place] as readonly string[]).includes(name);
}

export function unknownKeyword(
  name: string,
  { keyAt }: { keyAt?: Span | undefined },
  what: string,
  known: readonly string[],
): ParseError {
  const replacement = REPLACED.get(name);
  const hint = replacement ? `Use "${replacement}" instead.` : didYouMean(name, known);
  return new ParseError('unknown-keyword', `${what} has no keyword "${name}"`, {
    at: keyAt,
    hint: hint ?? `Its keywords are: ${known.toSorted().join(', ')}.`,
  });
}
