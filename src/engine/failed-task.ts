// The variable `ansible_failed_task`: a task's keywords, with Ansible's defaults for those that it leaves out.
import type { Keyword } from '../project/keywords.ts';
import type { Written } from '../project/model.ts';
import { ownName } from '../project/selection.ts';
import { asWritten, oneOrMany } from '../project/written.ts';
import { Dict, type Value } from '../values/value.ts';
import type { Result } from './pipeline/result.ts';
import { orElse, type Step } from './pipeline/step.ts';
import { renderName } from './task-name.ts';

type Defaults = Partial<Record<Keyword, Value>>;

const TEXTS: Defaults = {
  become_exe: null,
  become_flags: null,
  become_method: 'sudo',
  become_user: null,
  connection: 'ssh',
  debugger: null,
  delegate_to: null,
  remote_user: null,
};
const FLAGS: Defaults = {
  any_errors_fatal: false,
  become: false,
  delegate_facts: null,
  ignore_errors: null,
  ignore_unreachable: null,
  run_once: null,
};
const COUNTS: Defaults = { async: 0n, poll: 15n, port: null, retries: null, throttle: 0n, timeout: 0n };

const LOOP_CONTROL = {
  loop_var: 'item',
  index_var: null,
  label: null,
  pause: 0,
  extended: null,
  extended_allitems: true,
};

export function describeFailedTask(step: Step, { args, hidden = false }: Result): Dict {
  const { task, keywords } = step;
  const { context, loop } = task;
  const rendered = (defaults: Defaults, read: (name: Keyword) => Value | undefined): Record<string, Value> =>
    Object.fromEntries(
      Object.entries(defaults).map(([name, fallback]) => [
        name,
        orElse(undefined, () => read(name as Keyword)) ?? fallback,
      ]),
    );
  const counts = rendered(COUNTS, (name) => {
    const number = keywords.number(name);
    return Number.isFinite(number) ? BigInt(Math.trunc(number!)) : undefined;
  });
  const listed = (name: Keyword): Value[] => allAsWritten(oneOrMany(context.keywords.get(name)));
  // These are not rendered again, since that would repeat their lookups.
  const data = {
    args: args ?? new Dict(),
    vars: asWritten(task.vars),
    environment: allAsWritten(context.environment),
    module_defaults: allAsWritten(context.moduleDefaults),
    loop: asWritten(loop?.source.value ?? null),
  };
  const control = Array.from(loop?.control ?? [], ([name, { value }]) => [name, asWritten(value)] as const);
  return Dict.of({
    name: task.name ? ownName(task, (written) => renderName(step, written)) : '',
    action: task.action,
    ...(hidden ? { args: new Dict(), vars: new Dict(), environment: [], module_defaults: [], loop: null } : data),
    loop_with: loop?.lookup ?? null,
    loop_control: Dict.of({ ...LOOP_CONTROL, break_when: [], ...Object.fromEntries(control) }),
    collections: [...context.collections],
    tags: allAsWritten(context.tags),
    when: allAsWritten(context.when),
    changed_when: listed('changed_when'),
    failed_when: listed('failed_when'),
    until: listed('until'),
    notify: context.keywords.has('notify') ? listed('notify') : null,
    register: asWritten(context.keywords.get('register')?.value ?? null),
    no_log: hidden,
    check_mode: orElse(false, () => step.check),
    diff: orElse(false, () => step.diff),
    delay: orElse(undefined, () => keywords.number('delay')) ?? 5,
    ...rendered(TEXTS, (name) => keywords.text(name)),
    ...rendered(FLAGS, (name) => keywords.flag(name)),
    ...counts,
    async_val: counts.async,
  });
}

function allAsWritten(list: readonly Written[]): Value[] {
  return list.map(({ value }) => asWritten(value));
}
