// A step that cannot be planned: what it would have set or changed is unknown from there on.
import { foreseeUnexplained } from '../../host/files/planned/effects.ts';
import { readArguments } from '../../project/arguments.ts';
import type { Written } from '../../project/model.ts';
import { declaredName } from '../../sdk/args/convert.ts';
import type { Module } from '../../sdk/module.ts';
import { toText } from '../../values/print.ts';
import { Unknown } from '../../values/unknown.ts';
import { Dict } from '../../values/value.ts';
import { orElse, type Step } from '../pipeline/step.ts';
import { Reads, type Planner } from './planner.ts';

type Arguments = ReadonlyMap<string, Written>;

/** Unless it `lacksArguments`, it has failed in a way that the run may not. */
export async function doubtWhatItTouches(
  planner: Planner,
  step: Step,
  module: Module,
  lacksArguments: boolean,
): Promise<void> {
  const shape = { freeForm: module.freeForm, names: Object.keys(module.args) };
  const written = orElse<Arguments>(new Map(), () => readArguments(step.task, shape).named);
  if (module.pure) return doubtVariables(planner, step, module, written);
  if (step.taskRun.position.isContingent) return;
  const delegate = orElse(undefined, () => step.keywords.text('delegate_to'));
  await doubtFacts(step, module, written, delegate);
  if (module.readOnly) return;
  const forecast = planner.forecastFor(step, delegate);
  const { machine, task } = forecast;
  const { manages } = module;
  const isConditional = step.stateOf(Reads).condition !== undefined;
  const texts = (argument: string): string[] =>
    [...written].flatMap(([key, value]) =>
      (declaredName(module.args, key) ?? key) === argument ? (textsOf(step, value) ?? []) : [],
    );
  const [names, paths] = [texts('name'), [...texts('path'), ...texts('dest')]];
  // A module that plans keeps to the paths that it is given, so it cannot put right a later failure elsewhere.
  if ('run' in module || manages || paths.length === 0 || !paths.every((path) => /^[/~]/.test(path)))
    machine.latestUnforeseen = task;
  if ('run' in module && module.preview) return;
  machine.latestChange = task;
  const resourcesOf = (name: string): readonly string[] =>
    module.touches?.(name, (argument) => texts(argument)[0]) ?? [manages ? `${manages}:${name}` : name];
  for (const subject of [...paths, ...names.flatMap(resourcesOf)])
    machine.doubtfulNames.set(subject.replace(/(?<=.)\/$/, ''), task);
  // Even a package whose name is known brings others. One that is not found now may be in the run.
  if (manages === 'package' ? lacksArguments || !isConditional : manages && lacksArguments && names.length === 0) {
    forecast.mark(`${manages}:?`, false);
    foreseeUnexplained(forecast);
  }
}

function textsOf(step: Step, value: Written | undefined): string[] | undefined {
  return value === undefined ? undefined : orElse(undefined, () => [step.render(value)].flat().map(toText));
}

export function setBy({ taskRun: { info } }: Step): Unknown {
  return new Unknown({ reason: `it needs a variable that "${info.name}" sets`, task: info.name });
}

function doubtVariables(planner: Planner, step: Step, module: Module, written: Arguments): void {
  const { host, run, taskRun } = step;
  const { name } = taskRun.info;
  if (module.setsVariables)
    return void planner.hostDoubts.set(host, { reason: `"${name}" may set any variable`, task: name });
  const variables = module.extraArgs ? [...written.keys()].filter((key) => !declaredName(module.args, key)) : [];
  for (const recipient of taskRun.sharers ?? [host])
    for (const key of variables) run.options.variables.memoryOf(recipient).set(key, setBy(step), true);
  for (const key of variables) taskRun.loopVariables.get(host)?.values.set(key, setBy(step));
}

/** For a module in another language that has not been run. A variable that is then undefined may be one of its facts. */
export function doubtUnnamedFacts(step: Step, module: Module): void {
  if (!module.maySetFacts?.()) return;
  const { variables, planner } = step.run.options;
  for (const recipient of step.taskRun.sharers ?? [step.host]) {
    variables.memoryOf(recipient).doubtOtherFacts(setBy(step));
    planner!.unseen.set(recipient, step.taskRun.info.name);
  }
}

async function doubtFacts(step: Step, module: Module, written: Arguments, delegate: string | undefined): Promise<void> {
  doubtUnnamedFacts(step, module);
  const names = module.facts?.((argument) => textsOf(step, written.get(argument))?.[0]);
  if (!names) return;
  const isForDelegate = delegate !== undefined && orElse(false, () => step.keywords.flag('delegate_facts'));
  for (const recipient of isForDelegate ? [delegate] : (step.taskRun.sharers ?? [step.host]))
    await step.run.options.variables.addFacts(recipient, new Dict(names.map((name) => [name, setBy(step)])));
}
