// The operation that runs pacman or zypper. A plan cannot look into their packages, so it knows only which come and go.
import { defineOperation, sh, withAdminPath, type Forecast, type Inverse, type Script } from 'playbook-runner';
import { foreseeOutgoing, foreseeUnseen } from '../planned/files.ts';
import { foreseenOutput, PlannedPackages, type Foreseen } from '../planned/model.ts';
import { describeDeltas, type Delta } from './deltas.ts';

interface ManagerRun {
  readonly script: Script;
  /** What a simulation told. A refresh of the indexes has none. */
  readonly deltas?: readonly Delta[] | undefined;
  /** There may be more than those. */
  readonly isGuess?: boolean | undefined;
  /** Prints the files of the packages in `"$@"`. */
  readonly listFiles?: Script | undefined;
  readonly undo: readonly Inverse[];
}

/** Any exit code is returned, for the next stage to judge. */
export const runManager = defineOperation<ManagerRun, Foreseen>({
  name: 'packages.program',
  resources: ({ deltas }) =>
    deltas ? (deltas.length > 0 ? deltas.map(({ name }) => `package:${name}`) : ['packages']) : ['package-cache'],
  diff: ({ deltas = [] }) => describeDeltas(deltas),
  apply: ({ script }, host) =>
    host.run(withAdminPath(script), { ok: 'any', live: true, uninterruptible: true, env: { LC_ALL: 'C' } }),
  inverse: ({ undo }) => undo,
  async foresee({ deltas, isGuess, listFiles }, context) {
    const { forecast, host } = context;
    const model = forecast.model(PlannedPackages);
    if (!deltas) {
      model.unknownIndexesAfter ??= forecast.task;
      return foreseenOutput(forecast);
    }
    const outgoing = deltas.filter(({ before }) => before !== null);
    if (outgoing.length > 0 && listFiles) {
      const script = sh`set -- ${outgoing.map(({ name }) => name)}; ${listFiles}`;
      const { stdout } = await host.query(script, { ok: 'any', reads: [] });
      const names = outgoing.flatMap(({ name, after }) => (after === null ? [name] : []));
      await foreseeOutgoing(context, { names, paths: stdout.match(/^\/.*[^/\n]/gm) ?? [], scripts: '' });
    }
    await foreseeUnseen(context);
    if (isGuess) model.unlistedAfter ??= forecast.task;
    for (const { name, arch, before, after } of deltas) {
      const status = after === null ? 'not-installed' : 'installed';
      if (forecast.isDoubted) model.doubtful.set(name, forecast.task);
      else model.packages.set(name, { name, arch, version: after ?? before ?? '', status, control: '', paths: [] });
    }
    return foreseenOutput(forecast);
  },
});

/**
 * A simulation sees the real host. This gives the task after which its answer may not be the run's: one that refreshes
 * the indexes, changes packages, or changes one of the manager's own files.
 */
export function outdatedBy(forecast: Forecast | undefined, files: readonly string[]): string | undefined {
  const resources = ['package:*', ...files.map((path) => `file:${path}`)];
  return forecast?.model(PlannedPackages).unknownIndexesAfter ?? forecast?.changedBy(...resources);
}

/** The deltas of a simulation, without what earlier tasks of a plan would have done already. */
export function stillDue(forecast: Forecast | undefined, deltas: readonly Delta[]): Delta[] {
  return deltas.flatMap((delta) => {
    const planned = forecast?.model(PlannedPackages).packages.get(delta.name);
    const before = planned ? (planned.status === 'installed' ? planned.version : null) : delta.before;
    return planned && before === delta.after ? [] : { ...delta, before };
  });
}

/** Stands for a package whose version no simulation has told. */
export const SOME_VERSION = '?';
