// Enters a refresh of the indexes, or the cleaning of a cache, in a plan.
import type { ForeseeContext } from 'playbook-runner';
import { simulateApt } from '../manager/apt-get.ts';
import type { Command } from '../manager/command.ts';
import { askDnf } from '../manager/dnf-command.ts';
import { aptPrograms, readRefresh } from './apt.ts';
import { foreseenOutput, PlannedPackages, type Foreseen } from './model.ts';

/** A refresh that fails here may succeed in the run, after the changes that are not made. So it only leaves the indexes unknown. */
export async function foreseeCache({ program, words }: Command, { forecast, host }: ForeseeContext): Promise<Foreseen> {
  const model = forecast.model(PlannedPackages);
  const output = foreseenOutput(forecast);
  if (program === 'dnf') {
    if ((await askDnf(host, ['--assumeno', ...words])).rc !== 0) model.unknownIndexesAfter ??= forecast.task;
  } else if (words[0] === 'autoclean') {
    const { stdout } = await simulateApt(host, ['autoclean', '-o', 'Dir::Cache::archives=/var/cache/apt/archives']);
    return { ...output, stdout };
  } else if (words[0] === 'update') {
    model.refreshes++;
    model.perhapsRefreshedBy = forecast.isConditional ? forecast.task : undefined;
    if (!forecast.isConditional) model.unknownIndexesAfter = undefined;
    await aptPrograms(host);
    const { fetches, movesTime } = await readRefresh(host, model.refreshes);
    model.refreshMovesTime = movesTime;
    if (!fetches && !model.unknownIndexesAfter) forecast.unmark('package-cache');
  }
  return output;
}
