// From the arguments as written to the arguments that a module receives.
import { RunnerError, withPosition } from '../../errors/error.ts';
import { readArguments, type WrittenArguments } from '../../project/arguments.ts';
import type { Task, Written } from '../../project/model.ts';
import type { ModuleEntry } from '../../project/modules/entry.ts';
import { membersOf, oneOrMany } from '../../project/written.ts';
import type { ArgsOf, ArgSpecs } from '../../sdk/args/arg.ts';
import { convertFields, declaredName } from '../../sdk/args/convert.ts';
import { findArgumentErrors } from '../../sdk/args/validate.ts';
import { Data } from '../../sdk/data.ts';
import type { Module } from '../../sdk/module.ts';
import type { Traced } from '../../template/runtime/vaults.ts';
import type { Templar } from '../../template/templar.ts';
import { literalFromText } from '../../template/text-literal.ts';
import { builtinName } from '../../text/plugin-name.ts';
import { authored, OMIT, Template } from '../../values/markers.ts';
import { toText } from '../../values/print.ts';
import { remember } from '../../values/remember.ts';
import { Dict, type Value } from '../../values/value.ts';
import { isWithheld, withheld } from '../journal/stored-values.ts';
import type { Step } from './step.ts';

export interface ModuleArguments {
  readonly declared: ArgsOf<ArgSpecs>;
  readonly extra: ReadonlyMap<string, Data>;
}

/** One that becomes a variable also says where its `!vault` values are. */
export type RenderedArgument = Written & Traced;

const parsed = new WeakMap<Task, WeakMap<Module, WrittenArguments>>();

export function writtenArguments({ task, taskRun }: Step, module: Module): WrittenArguments {
  const byModule = remember(parsed, task, () => new WeakMap());
  const written = remember(byModule, module, () =>
    readArguments(task, { freeForm: module.freeForm, names: Object.keys(module.args) }),
  );
  if (!taskRun.editedArguments) return written;
  const meant = (name: string): string =>
    (name === '_raw_params' ? module.freeForm : declaredName(module.args, name)) ?? name;
  const named = new Map(written.named);
  for (const [name, value] of taskRun.editedArguments) {
    const spelling = [...named.keys()].findLast((other) => meant(other) === meant(name));
    named.set(spelling ?? meant(name), value);
  }
  return { ...written, named };
}

/** The task's arguments by name, rendered with `templar`, over its `module_defaults`. One that is `omit` loses its default too. */
export function renderArguments(
  step: Step,
  entry: ModuleEntry,
  module: Module,
  templar: Templar,
): Map<string, RenderedArgument> {
  const { task } = step;
  const { named, computed } = writtenArguments(step, module);
  const rendered: Map<string, RenderedArgument> = defaultArguments(step, entry, templar, named);
  for (const written of computed) {
    const all: RenderedArgument = module.pure ? renderVariable(step, written, templar) : render(written, templar);
    for (const [name, member] of membersOf(all, `the arguments of ${task.action}`)) {
      if (templar.tainted && isExpression(module, name)) throw untrustedExpression(name, written);
      rendered.set(name, all.closed instanceof Dict ? { ...member, closed: all.closed.get(name) } : member);
    }
  }
  for (const [name, written] of named) {
    const key = authored(name, written.keyAt);
    const becomesVariable = module.pure && !declaredName(module.args, name);
    const value = isExpression(module, name)
      ? written
      : becomesVariable
        ? renderOrWithhold(step, written, templar)
        : render(written, templar);
    if (value.value === OMIT) rendered.delete(name);
    else rendered.set(key instanceof Template ? toText(templar.render(key)) : key, value);
  }
  return rendered;
}

function render(written: Written, templar: Templar): Written {
  const { value, at, keyAt } = written;
  return typeof value === 'object' ? { value: withPosition(at, () => templar.render(value)), at, keyAt } : written;
}

function renderVariable(step: Step, written: Written, templar: Templar): RenderedArgument {
  const { value, at, keyAt } = written;
  if (typeof value !== 'object') return written;
  return { ...withPosition(at, () => step.tracingVaults(templar, (one) => one.render(value))), at, keyAt };
}

/** On a resume, a variable made from a secret that the journal lacks is missing in its turn, and fails only if it is used. */
function renderOrWithhold(step: Step, written: Written, templar: Templar): RenderedArgument {
  try {
    return renderVariable(step, written, templar);
  } catch (error) {
    if (!isWithheld(error)) throw error;
    return { ...written, value: withheld('an earlier result') };
  }
}

export function isExpression({ args }: Module, name: string): boolean {
  return args[declaredName(args, name) ?? '']?.shape.kind === 'expression';
}

function untrustedExpression(name: string, { at }: Written): RunnerError {
  return new RunnerError('untrusted-expression', `"${name}" would be evaluated, but may come from a host or a lookup`, {
    at,
    hint: 'Write this argument in the task itself.',
  });
}

/** What `module_defaults` gives this module. One that is among `given` is not rendered, so it may well be undefined. */
export function defaultArguments(
  step: Step,
  entry: ModuleEntry,
  templar: Templar,
  given: ReadonlyMap<string, unknown>,
): Map<string, Written> {
  const defaults = new Map<string, Written>();
  for (const [name, written] of writtenDefaults(step, entry.name, templar, meansModule(step, entry))) {
    const rendered = given.has(name) ? undefined : render(written, templar);
    if (rendered && rendered.value !== OMIT) defaults.set(name, rendered);
  }
  return defaults;
}

/** What `module_defaults` gives `include_role` or `include_tasks`, not yet rendered. */
export function statementDefaults(step: Step, statement: string): [string, Written][] {
  return writtenDefaults(step, statement, step.templar(), (name) => builtinName(name) === statement);
}

function meansModule({ task, run }: Step, entry: ModuleEntry): (name: string) => boolean {
  const { modules } = run.options.project;
  return (name) =>
    name.startsWith('group/')
      ? modules.isInGroup(entry, name.slice('group/'.length), task.context)
      : modules.find(name, task.context)?.name === entry.name;
}

/** The nearest entry replaces the others whole, and lies over those of groups. */
function writtenDefaults(
  { task }: Step,
  subject: string,
  templar: Templar,
  applies: (name: string) => boolean,
): [string, Written][] {
  const groups = new Map<string, Written>();
  let nearest: Written | undefined;
  for (const written of task.context.moduleDefaults) {
    for (const defaults of written.value instanceof Template ? oneOrMany(render(written, templar)) : [written]) {
      for (const [name, args] of membersOf(defaults, '"module_defaults"')) {
        if (!applies(name)) continue;
        if (name.startsWith('group/')) groups.set(name, args);
        else nearest = args;
      }
    }
  }
  const layers = [...groups.values(), ...(nearest ? [nearest] : [])].filter(({ value }) => value !== null);
  return layers.flatMap((args) => [
    ...membersOf(args.value instanceof Dict ? args : render(args, templar), `the module_defaults of ${subject}`),
  ]);
}

/** Converts and validates. */
export async function checkArguments(
  step: Step,
  module: Module,
  given: ReadonlyMap<string, Written>,
): Promise<ModuleArguments> {
  const { run, task } = step;
  const { secrets, warn } = run.options.variables.templates;
  const known = new Dict();
  const extra = new Map<string, Data>();
  for (const [name, { value }] of given) {
    if (module.extraArgs === undefined || declaredName(module.args, name)) known.set(name, value);
    else extra.set(name, new Data(value));
  }
  const conversion = {
    literal: (text: string) => literalFromText(text, warn, task.at),
    secret: (value: Value) => step.collecting(() => secrets.add(value)),
  };
  const declared = convertFields(module.args, known, conversion);
  const [error] = await findArgumentErrors(module, declared, (name, part) => {
    const written = [...given].findLast(([key]) => (declaredName(module.args, key) ?? key) === name)?.[1];
    return part === 'key' ? written?.keyAt : written?.at;
  });
  if (error) throw error;
  return { declared, extra };
}
