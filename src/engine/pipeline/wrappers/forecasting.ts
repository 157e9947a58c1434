// The parts of `runner plan` that wrap a step. Outside a plan a call has no forecast, and they only pass it on.
import { UNNAMED } from '../../../host/forecast.ts';
import { oneOrMany } from '../../../project/written.ts';
import { Data, toValue, type Returnable } from '../../../sdk/data.ts';
import type { Effect, Outcome } from '../../../sdk/module.ts';
import { equals } from '../../../values/compare.ts';
import { Unknown, type Doubt } from '../../../values/unknown.ts';
import { Dict, type Value } from '../../../values/value.ts';
import { Reads, type Prediction, type StepForecast } from '../../plan/planner.ts';
import { visibleFields } from '../../plan/registered.ts';
import { setBy } from '../../plan/unplanned.ts';
import type { Call } from '../call.ts';
import { fromError, has, type Result } from '../result.ts';
import { orElse } from '../step.ts';
import type { Next } from '../wrapper.ts';
import { isDeclaredUnchanging } from './change-limit.ts';

/** These facts will be otherwise by the time of the run. */
const FLEETING_FACTS = /^ansible_(date_time|uptime_seconds|loadavg|memfree_mb|swapfree_mb)$/;
/** So will these keys, at any depth of these facts. */
const USAGE_KEYS = /(^|_)(free|used|cached|available)$/;
const USAGE_FACTS = /^ansible_(memory_mb|mounts)$/;

/** Gives the result its prediction. */
export function forecasting(call: Call, next: Next<Call, Result>): Promise<Result> {
  return call.forecast ? predict(call, call.forecast, next) : next(call);
}

async function predict(call: Call, forecast: StepForecast, next: Next<Call, Result>): Promise<Result> {
  const { step, module } = call;
  const reads = step.stateOf(Reads);
  forecast.condition = reads.condition;
  forecast.isContingent = step.taskRun.position.isContingent ?? false;
  forecast.mayFail =
    step.task.context.keywords.has('failed_when') || orElse(true, () => step.keywords.flag('ignore_errors') ?? false);
  noteStandIns(call, forecast);
  forecast.isUnsteady = () => reads.unsteady !== undefined;
  noteUnsteady(call, forecast);
  const result = await next(call).catch(fromError);
  noteUnsteady(call, forecast);
  doubtDestination(call, forecast);
  if (forecast.hasRead) reads.assumption ??= forecast.machine.latestUnforeseen;
  const failed = has(result, 'failed');
  const isChanged = has(result, 'changed');
  const hasChanges = isChanged || forecast.changes.length > 0 || forecast.isOpaque;
  const waited = await wouldRetry(call, result, forecast);
  const isSure = isChanged && !failed && forecast.changesSurely && !forecast.unjudged;
  const unsure = forecast.doubted ?? forecast.unjudged ?? waited;
  const doubt =
    forecast.condition ??
    (isSure ? undefined : (unsure ?? (isChanged || forecast.command !== undefined ? undefined : forecast.inexact)));
  const mayAct = !module.pure && !module.readOnly && !isDeclaredUnchanging(step);
  const prediction: Prediction = {
    doubt,
    inexact: doubt ? undefined : (forecast.inexact ?? unsure),
    incomplete: forecast.incomplete,
    mayChange: doubt ? (mayAct && (hasChanges || !!(unsure ?? forecast.inexact))) || !!forecast.unjudged : isChanged,
    changes: forecast.changes,
    command: forecast.command,
    isOpaque: forecast.isOpaque,
  };
  if (doubt) result.fields.set('changed', false).delete('skipped');
  return { ...result, prediction };
}

/** A command is shown as it is rendered for check mode, and `debug` changes nothing whatever it reads. */
function noteUnsteady({ step, module }: Call, forecast: StepForecast): void {
  const { unsteady } = step.stateOf(Reads);
  if (!unsteady) return;
  if ('run' in module && module.preview) forecast.approximate(unsteady.reason);
  else if (!module.pure || module.extraArgs || module.setsVariables) forecast.doubt(unsteady.reason);
}

function noteStandIns({ given, module }: Call, forecast: StepForecast): void {
  // What checks a file has no say in whether it changes, or how.
  const values = [...given].flatMap(([name, { value }]) => (name === 'validate' ? [] : value));
  if (!module.pure && values.some((value) => typeof value === 'string' && value.includes(UNNAMED)))
    forecast.approximate('it needs a name that only the run will choose');
}

/** By its guess at another file the step leaves its `dest` alone, which the run may not. */
function doubtDestination({ given, module }: Call, forecast: StepForecast): void {
  const dest = given.get('dest')?.value;
  if (
    typeof dest !== 'string' ||
    module.readOnly ||
    'run' in module ||
    forecast.changes.length > 0 ||
    forecast.isContingent
  )
    return;
  if (forecast.hasOtherDoubt || [...forecast.unknownPaths].some((path) => !path.startsWith(dest)))
    forecast.machine.doubtfulNames.set(dest, forecast.task);
}

/** A plan tries a step once. What a later try would find is not known. */
async function wouldRetry({ step }: Call, result: Result, forecast: StepForecast): Promise<Doubt | undefined> {
  const { keywords } = step.task.context;
  if (!keywords.has('until') && !keywords.has('retries')) return undefined;
  const judging = step.withRegistered(fieldsToJudge({ step, forecast }, result.fields));
  const isMet = (): boolean => orElse(true, () => judging.firstFalse(oneOrMany(keywords.get('until'))) === undefined);
  const holds = !has(result, 'failed') && (await step.run.rendering(isMet));
  return holds ? undefined : { reason: 'it would be tried again' };
}

/** The result as `changed_when`, `failed_when` and `until` see it. */
export function fieldsToJudge({ step, forecast }: Pick<Call, 'step' | 'forecast'>, fields: Dict): Dict {
  if (!forecast) return fields;
  const { doubted: doubt, inexact, incomplete } = forecast;
  return visibleFields(step, fields, { doubt, inexact, incomplete, mayChange: true });
}

/** What a step sets is unknown if the step is. */
export function unknownEffects(call: Call, next: Next<Call, Outcome>): Promise<Outcome> {
  const { forecast } = call;
  if (!forecast) return next(call);
  return next(call).then((outcome) => {
    noteUnsteady(call, forecast);
    if (forecast.isContingent) return { ...outcome, effects: undefined };
    const isDoubted = forecast.isDoubted || forecast.inexact !== undefined;
    const effects = outcome.effects?.map((effect) => (isDoubted ? doubted(effect, call) : steady(effect)));
    return { ...outcome, effects };
  });
}

function steady(effect: Effect): Effect {
  if (effect.type !== 'facts') return effect;
  const facts = Object.entries(effect.facts).map(([name, value]): [string, Returnable] => {
    const unknown = (): Unknown => new Unknown({ reason: `${name} will be another in the run` });
    if (FLEETING_FACTS.test(name)) return [name, new Data(unknown())];
    return [name, USAGE_FACTS.test(name) ? new Data(withoutUsage(toValue(value), unknown())) : value];
  });
  return { ...effect, facts: Object.fromEntries(facts) };
}

function withoutUsage(value: Value, unknown: Unknown): Value {
  if (Array.isArray(value)) return value.map((member) => withoutUsage(member, unknown));
  if (!(value instanceof Dict)) return value;
  const isUsage = (key: Value): boolean => typeof key === 'string' && USAGE_KEYS.test(key);
  return new Dict(
    value.entries().map(([key, member]) => [key, isUsage(key) ? unknown : withoutUsage(member, unknown)]),
  );
}

function doubted(effect: Effect, { step, forecast }: Call): Effect {
  const unknown = new Data(setBy(step));
  const { planner, variables } = step.run.options;
  switch (effect.type) {
    case 'facts': {
      // Finding again what is known already changes nothing, whether it happens or not.
      const { facts } = variables.memoryOf(step.host);
      const isSame = (name: string): boolean => equals(facts.get(name)!, toValue(effect.facts[name]));
      const isKnown = (name: string): boolean =>
        facts.has(name) && !forecast!.doubted && !forecast!.inexact && orElse(false, () => isSame(name));
      const names = Object.keys(effect.facts).filter((name) => !isKnown(name));
      return { ...effect, facts: Object.fromEntries(names.map((name) => [name, unknown])) };
    }
    case 'variables':
      return { ...effect, variables: new Map(Array.from(effect.variables.keys(), (name) => [name, unknown])) };
    case 'included-variables': {
      const names = effect.variables.entries()?.map(([name]) => name) ?? [];
      return { ...effect, variables: new Data(new Dict(names.map((name) => [name, unknown.value]))) };
    }
    case 'host':
    case 'group':
      planner!.hostDoubts.set(effect.type === 'host' ? effect.name : step.host, setBy(step).doubt);
      return effect;
    case 'stats':
      return effect;
  }
}
