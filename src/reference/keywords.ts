// What each keyword takes and means, for editors and for `runner check`.
import { DEBUGGER_CHOICES, type Keyword } from '../project/keywords.ts';

export type KeywordType =
  | 'text'
  | 'texts'
  | 'flag'
  | 'number'
  | 'condition'
  | 'dicts'
  | 'list'
  | 'tasks'
  | 'roles'
  | 'loop_control'
  | 'register'
  | 'any'
  /** The choices. */
  | readonly string[];

export const KEYWORD_MANUAL: Readonly<Record<Keyword, readonly [type: KeywordType, doc: string]>> = {
  action: ['any', "The module and its arguments, where the module's name may be a template."],
  always: ['tasks', 'Tasks that run after the block, whether or not it failed.'],
  any_errors_fatal: ['flag', 'A failure on one host ends the play for all.'],
  args: ['dicts', 'Further arguments of the module.'],
  async: ['number', 'Run in the background, for at most this many seconds.'],
  become: ['flag', 'Run as another user.'],
  become_exe: ['text', 'The program that changes user.'],
  become_flags: ['text', 'Options for the program that changes user.'],
  become_method: ['text', 'How to change user: sudo, su, doas or a become plugin.'],
  become_user: ['text', 'The user to become.'],
  block: ['tasks', 'Tasks that share these keywords.'],
  changed_when: ['condition', 'When the task counts as changed.'],
  check_mode: ['flag', 'Always or never run in check mode, whatever --check says.'],
  collections: ['texts', 'Collections in which short names are sought first.'],
  connection: ['text', 'How to reach the host, such as ssh or local.'],
  debugger: [DEBUGGER_CHOICES, 'When to stop in the debugger.'],
  delay: ['number', 'Seconds between retries.'],
  delegate_facts: ['flag', 'Give the facts to the delegate, and not to the host.'],
  delegate_to: ['text', "Run on this host, with the current host's variables."],
  diff: ['flag', 'Always or never show differences, whatever --diff says.'],
  environment: ['dicts', 'Environment variables on the host.'],
  fact_path: ['text', "The folder of the host's local facts."],
  failed_when: ['condition', 'When the task counts as failed.'],
  force_handlers: ['flag', 'Run notified handlers on failed hosts too.'],
  gather_facts: ['flag', 'Gather facts before the first task.'],
  gather_subset: ['texts', 'Which facts to gather.'],
  gather_timeout: ['number', 'Seconds that gathering facts may take.'],
  handlers: ['tasks', 'Tasks that run when a changed task notifies them.'],
  hosts: ['texts', 'The groups, hosts or patterns that the play is for.'],
  ignore_errors: ['flag', 'Go on after a failure.'],
  ignore_unreachable: ['flag', 'Go on with a host that cannot be reached.'],
  listen: ['texts', 'Topics that notify this handler.'],
  local_action: ['any', 'Like action, delegated to localhost.'],
  loop: ['list', 'Run once for each item.'],
  loop_control: ['loop_control', "The loop's variable, label and pace."],
  max_fail_percentage: ['number', 'End the play when more than this share of a batch has failed.'],
  module_defaults: ['dicts', 'Default arguments, by module.'],
  name: ['text', 'What the output calls it.'],
  no_log: ['flag', 'Keep arguments and results out of all output.'],
  notify: ['texts', 'Handlers or topics to notify of a change.'],
  order: [['inventory', 'reverse_inventory', 'sorted', 'reverse_sorted', 'shuffle'], 'The order of the hosts.'],
  poll: ['number', 'Seconds between looks at an async task; 0 leaves it running.'],
  port: ['number', 'The port to connect to.'],
  post_tasks: ['tasks', 'Tasks that run last.'],
  pre_tasks: ['tasks', 'Tasks that run before the roles.'],
  register: ['register', 'The variable that keeps the result, or variables and the expression for each.'],
  remote_user: ['text', 'The user to log in as.'],
  rescue: ['tasks', 'Tasks that run if the block fails.'],
  retries: ['number', 'How many more times to try.'],
  role: ['text', 'The name or path of the role.'],
  roles: ['roles', 'Roles that run before the tasks.'],
  run_once: ['flag', 'Run for one host, and give the result to all.'],
  serial: ['texts', 'How many hosts go through the play at a time: a number, a percentage or a list of them.'],
  strategy: ['text', 'linear, free or host_pinned.'],
  tags: ['any', 'Names for --tags and --skip-tags.'],
  tasks: ['tasks', 'Tasks that run after the roles.'],
  throttle: ['number', 'How many hosts may work at once.'],
  timeout: ['number', 'Seconds that a task may take.'],
  until: ['condition', 'Try again until this holds.'],
  user: ['text', 'An old name for remote_user.'],
  validate_argspec: ['any', "Check the play's variables against its specification in NAME.meta.yml."],
  vars: ['dicts', 'Variables.'],
  vars_files: ['any', 'Files of variables. Of a nested list, the first that exists.'],
  vars_prompt: ['dicts', 'Variables to ask the operator for.'],
  when: ['condition', 'Run only if this holds.'],
};
