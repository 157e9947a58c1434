// A service as planned changes would leave it: to the service itself, to its files, to other units and to packages.
import { Data, type Forecast, type Reader } from 'playbook-runner';
import { packagesChangingService, packagesStartingServices } from '../../shared/package-scripts.ts';
import type { ManagerName, Service, Wanted } from './manager.ts';
import { plannedFiles, type Unsure } from './planned-files.ts';
import { readService } from './read.ts';
import { resourceOf, unitFolders, unitName, type UnitText } from './unit-files.ts';

export interface State {
  activity: Service['activity'] | Unsure;
  /** Whatever a mask hides. */
  enabled: boolean | Unsure;
  masked: boolean | Unsure;
}

/** What a step has read of a service, for foreseeing its changes. */
export interface Reading {
  readonly unit: string;
  /** The same for all of its names. */
  readonly key: string;
  readonly status: Readonly<Partial<Record<string, string>>>;
  readonly isMasked: boolean;
  /** What its file will say is not known. */
  readonly isUnseen: boolean;
  readonly folders: readonly string[];
  readonly path: string | undefined;
  /** Set if a planned change writes its file. */
  readonly text: UnitText | undefined;
}

export class PlannedServices {
  /** By key, what the operations on each service leave. */
  readonly states = new Map<string, Partial<State>>();
  /** By key, the tasks that may start or stop it along with another. */
  readonly mayStart = new Map<string, string>();
  readonly mayStop = new Map<string, string>();
  /** By the name that a task gave. */
  readonly readings = new Map<string, Reading>();
  /** By key, the tasks after which nothing was known of it, not even whether it is there. */
  readonly doubts = new Map<string, string[]>();
  /** The tasks that change services, to tell their changes from those of others. */
  readonly tasks = new Set<string>();
}

export async function keyOf(host: Reader, { scope = 'system' }: Pick<Wanted, 'scope'>, unit: string): Promise<string> {
  return scope === 'system' ? unit : `${scope === 'user' ? (await host.account()).user : ''} ${unit}`;
}

export async function readPlannedService(
  host: Reader,
  forecast: Forecast,
  wanted: Wanted,
  use: ManagerName | undefined,
): Promise<Service> {
  const services = forecast.model(PlannedServices);
  const { name } = wanted;
  const folders = await unitFolders(host, wanted);
  const real = await readService(host, wanted, use).catch((error: unknown) => {
    forecast.dependOn(['package:*', ...folders.map((folder) => `file:${folder}/*`)]);
    throw error;
  });
  const status = (real.status ?? {}) as Reading['status'];
  const unit = status.Id ?? unitName(name);
  const key = await keyOf(host, wanted, unit);
  const own = services.states.get(key);
  const files = await plannedFiles(host, forecast, real, {
    name,
    unit,
    folders,
    isUnmasked: own?.masked === false,
    ownTasks: services.tasks,
  });
  const { path, text } = files;
  const isUnseen = files.unknownAfter !== undefined || !files.isThere;
  services.readings.set(name, { unit, key, status, isMasked: files.masked, isUnseen, folders, path, text });

  const resources = [...new Set([name, unit])].map(resourceOf);
  const causes = [
    ...resources.map((resource) => forecast.unknownBy(resource)).filter((task) => !services.tasks.has(task ?? '')),
    files.unknownAfter,
    ...packagesChangingService(forecast, unit, files.isThere),
  ].filter((task) => task !== undefined);
  // What operations have left since an earlier doubt still holds.
  const unknown = causes.find((task) => !services.doubts.get(key)?.includes(task));
  if (unknown) {
    const unsure = { after: unknown };
    services.states.set(key, { activity: unsure, enabled: unsure, masked: unsure });
    services.doubts.set(key, [...(services.doubts.get(key) ?? []), ...causes]);
  }
  const { activity = real.activity, masked, enabled } = files;
  const state: State = { activity, masked, enabled, ...services.states.get(key) };
  if (files.isRelinked) state.enabled = enabled;
  if (text && !text.isInstallable) state.enabled = true;
  if (state.masked === true) state.enabled = false;

  const starter =
    services.mayStart.get(key) ??
    (state.masked === true ? undefined : packagesStartingServices(forecast, real.found ? undefined : unit));
  const mover = state.activity === 'running' ? services.mayStop.get(key) : starter;
  if (mover && state.activity !== 'offline') state.activity = { after: mover };

  const changer = causes[0] ?? mover ?? files.task ?? forecast.changedBy(...resources);
  return {
    ...real,
    found: files.isThere || state.masked === true || services.doubts.has(key),
    status: changer && real.status ? Data.unknown(changer) : real.status,
    ...assume(forecast, wanted, state),
  };
}

/** Takes what is not known to need a change, so that the plan shows it. The step is unknown unless another change is certain. */
function assume(
  forecast: Forecast,
  wanted: Wanted,
  { activity, enabled, masked }: State,
): Pick<Service, 'activity' | 'enabled' | 'masked'> {
  const alwaysActs = wanted.state === 'restarted' || wanted.state === 'reloaded';
  const asked = [
    wanted.masked === undefined ? false : typeof masked === 'object' ? masked : masked !== wanted.masked,
    wanted.enabled === undefined ? false : typeof enabled === 'object' ? enabled : enabled !== wanted.enabled,
    wanted.state === undefined || activity === 'offline'
      ? false
      : typeof activity === 'object'
        ? activity
        : alwaysActs || (wanted.state === 'stopped' ? activity !== 'stopped' : activity !== 'running'),
  ];
  const unsure = asked.find((change) => typeof change === 'object');
  if (unsure) {
    const reason = `it is not known what "${unsure.after}" leaves of the service ${wanted.name}`;
    if (alwaysActs || asked.includes(true)) forecast.approximate(reason, unsure.after);
    else forecast.doubt(reason, unsure.after);
  }
  return {
    activity: typeof activity !== 'object' ? activity : wanted.state === 'started' ? 'stopped' : 'running',
    enabled: typeof enabled === 'object' ? !wanted.enabled : enabled,
    masked: typeof masked === 'object' ? wanted.masked === false : masked,
  };
}
