// What `runner plan` does with an action, which has no plan to foresee: it is shown, asked in check mode, or unknown.
import { UNNAMED } from '../../../host/forecast.ts';
import { toValue, type Returnable } from '../../../sdk/data.ts';
import type { ActionModule, Outcome, Preview } from '../../../sdk/module.ts';
import { readOnly } from '../../../sdk/read-only.ts';
import { drawsOnChance } from '../../../text/chance.ts';
import { truthy } from '../../../values/compare.ts';
import type { StepForecast } from '../../plan/planner.ts';
import { doubtUnnamedFacts } from '../../plan/unplanned.ts';
import { inModule, type CheckedCall } from '../call.ts';
import { taskApi } from '../task-api.ts';
import type { Next } from '../wrapper.ts';
import { isDeclaredUnchanging } from './change-limit.ts';

export function previewing(call: CheckedCall, next: Next<CheckedCall, Outcome>): Promise<Outcome> {
  const { forecast, module } = call;
  if (!forecast || !('run' in module) || module.pure) return next(call);
  // Such a task does in the run what it does in check mode.
  if (call.step.keywords.flag('check_mode') && !forecast.isDoubted && !forecast.inexact) return next(call);
  return module.preview ? showOrRun(call, module, forecast, next) : askInCheckMode(call, module, forecast, next);
}

async function showOrRun(
  call: CheckedCall,
  module: ActionModule,
  forecast: StepForecast,
  next: Next<CheckedCall, Outcome>,
): Promise<Outcome> {
  const { args, host } = call;
  const preview = await inModule(call, async () => module.preview!(args, readOnly(host), taskApi(call)));
  for (const path of forecast.isContingent ? [] : (preview.fetches ?? []))
    call.step.run.options.planner!.controller.doubtfulNames.set(path, forecast.task);
  if (preview.result?.changed === true) {
    forecast.changesSurely = !forecast.isDoubted;
    forecast.command = preview.command;
    forecast.incomplete = { reason: 'it is not run' };
  }
  if (preview.result) return { result: preview.result };
  // Another host's step on this machine may have got ahead during the look, and the plan must not depend on that timing.
  for (const path of preview.touches ?? [])
    if (forecast.unknownBy(`file:${path}`) === forecast.task) forecast.doubtIfUnknown(`file:${path}`);
  if (!forecast.isDoubted) forecast.changesSurely = true;
  if (mayRun(call, preview, forecast)) return runNow(call, preview, forecast, next);
  forecast.command = preview.command;
  forecast.incomplete = { reason: 'it is not run' };
  if (preview.onlyReads) return { result: { changed: false } };
  forecast.isOpaque = true;
  if (forecast.isContingent) return { result: { changed: true } };
  const { machine, task } = forecast;
  machine.latestUnforeseen = task;
  for (const path of preview.touches ?? []) machine.doubtfulNames.set(path, task);
  return { result: { changed: true } };
}

/** Only what `--check` would run for real, and what `--probe` allows. */
function mayRun({ step, check }: CheckedCall, preview: Preview, forecast: StepForecast): boolean {
  if (check || forecast.isDoubted || !preview.mayRun || preview.command.includes(UNNAMED)) return false;
  const keyword = step.keywords.flag('check_mode');
  return keyword === false || (keyword === undefined && step.run.options.planner!.probes && isDeclaredUnchanging(step));
}

/** It runs on the host as it is, so its answer counts only where no planned change may bear on it. */
async function runNow(
  call: CheckedCall,
  { command }: Preview,
  forecast: StepForecast,
  next: Next<CheckedCall, Outcome>,
): Promise<Outcome> {
  const { resources, latestChange, latestUnforeseen } = forecast.machine;
  const mentioned = [...resources].find(([resource]) => command.includes(resource.replace(/^[^:]*:(.*\/(?=.))?/, '')));
  const outcome = await next({ ...call, check: false });
  const hasFailed = outcome.result.failed === true || (outcome.result.rc ?? 0) !== 0;
  const task =
    mentioned?.[1].task ??
    forecast.changedBy('package:*') ??
    (hasFailed ? (latestChange ?? latestUnforeseen) : undefined);
  forecast.command = command;
  forecast.hasRead = true;
  if (task === undefined && !forecast.inexact && !drawsOnChance(command)) return outcome;
  forecast.incomplete = { reason: 'it has run on the host as it is, and not as it will be', task };
  return { result: { changed: outcome.result.changed } };
}

/** Nobody knows what such a module reads, so it is asked only while nothing on its machine would have changed. */
async function askInCheckMode(
  call: CheckedCall,
  module: ActionModule,
  forecast: StepForecast,
  next: Next<CheckedCall, Outcome>,
): Promise<Outcome> {
  const { machine, task } = forecast;
  if (module.readOnly && module.runsInCheckMode) return next(call);
  if (module.readOnly) {
    forecast.incomplete = { reason: 'it is not run' };
    return { result: { changed: false } };
  }
  forecast.dependOn();
  const outcome = forecast.doubted || !module.runsInCheckMode ? undefined : await next({ ...call, check: true });
  if (!outcome || isTrue(outcome.result.skipped)) {
    forecast.doubt(`${module.name} cannot say what it would do`);
    if (!forecast.isContingent) doubtUnnamedFacts(call.step, module);
  } else if (!isTrue(outcome.result.changed)) return outcome;
  else {
    forecast.changesSurely = !forecast.isDoubted;
    forecast.approximate(`${module.name} says only that it would change something`);
  }
  forecast.isOpaque = true;
  machine.latestChange = machine.latestUnforeseen = task;
  for (const name of ['path', 'dest', 'name'].map((key) => call.given.get(key)?.value))
    if (typeof name === 'string') machine.doubtfulNames.set(name, task);
  return outcome ?? { result: { changed: false } };
}

function isTrue(field: Returnable): boolean {
  return truthy(toValue(field));
}
