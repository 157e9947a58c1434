// A service as planned changes would leave it: to the service itself, to its files, to other units and to packages.
import { Data, inspectFile, type Forecast, type Reader } from 'playbook-runner';
import { namesakePackages, unseenPackages } from '../planned-packages.ts';
import type { ManagerName, Service, Wanted } from './manager.ts';
import { readService } from './read.ts';
import { readUnitText, resourceOf, unitFolders, unitName, unitPaths, type UnitText } from './unit-files.ts';

/** The task after which a property is not known. */
export interface Unsure {
  readonly after: string;
}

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
  /** The resources that these operations have marked, each with the latest task. */
  readonly marks = new Map<string, string>();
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
  const file = await plannedFile(host, forecast, real, name, unitPaths(folders, unit));
  services.readings.set(name, {
    unit,
    key,
    status,
    isMasked: file.state?.masked === true || (real.masked && !file.task),
    isUnseen: file.unknownAfter !== undefined || !file.isThere,
    folders,
    path: file.path,
    text: file.text,
  });

  const foreign = (resource: string, task: string | undefined): string | undefined =>
    task === services.marks.get(resource) ? undefined : task;
  const own = services.states.get(key);
  const names = [...new Set([name, unit])].map(resourceOf);
  const unknown =
    names.map((resource) => foreign(resource, forecast.unknownBy(resource))).find(Boolean) ??
    (own ? undefined : file.unknownAfter) ??
    (real.found || own ? undefined : file.isThere ? namesakePackages(forecast, name) : unseenPackages(forecast));
  if (unknown)
    services.states.set(key, { activity: { after: unknown }, enabled: { after: unknown }, masked: real.masked });
  const state: State = { ...real, ...file.state };
  // A mask hides whether the unit is enabled.
  if (real.masked) state.enabled = { after: forecast.task };
  Object.assign(state, services.states.get(key));

  const links = [`multi-user.target.wants/${unit}`, ...(file.text?.links(unit) ?? [])];
  const hasScript = real.manager.name !== 'systemd' || status.SourcePath?.startsWith('/etc/init.d/');
  const linked = [...links.map((link) => `file:${folders[0]}/${link}`), ...(hasScript ? BOOT_LINKS : [])]
    .map((resource) => foreign(resource, forecast.changedBy(resource)))
    .find(Boolean);
  if (linked) state.enabled = { after: linked };
  if (file.text && !file.text.isInstallable) state.enabled = true;
  if (state.masked === true) state.enabled = false;

  const starter = services.mayStart.get(key) ?? (state.masked === true ? undefined : unseenPackages(forecast));
  const mover = state.activity === 'running' ? services.mayStop.get(key) : starter;
  if (mover && state.activity !== 'offline') state.activity = { after: mover };

  const changer = unknown ?? mover ?? file.task ?? names.map((resource) => forecast.changedBy(resource)).find(Boolean);
  const found = file.isThere || unknown !== undefined || own !== undefined;
  const service = { ...real, found, status: changer && real.status ? Data.unknown(changer) : real.status };
  return { ...service, ...assume(forecast, wanted, state) };
}

const BOOT_LINKS = ['file:/etc/rc*', 'file:/etc/runlevels/*'];

interface PlannedFile {
  readonly isThere: boolean;
  readonly path?: string | undefined;
  /** The task that would change it, and what follows from that. */
  readonly task?: string | undefined;
  readonly unknownAfter?: string | undefined;
  readonly text?: UnitText | undefined;
  readonly state?: Partial<State> | undefined;
}

/** Finds the file that would define the service. Only paths that a planned change names are looked at. */
async function plannedFile(
  host: Reader,
  forecast: Forecast,
  real: Service,
  name: string,
  unitFiles: readonly string[],
): Promise<PlannedFile> {
  const { FragmentPath, UnitFileState } = (real.status ?? {}) as Reading['status'];
  const isSystemd = real.manager.name === 'systemd';
  const script = `/etc/init.d/${name}`;
  const { marks } = forecast.model(PlannedServices);
  let removedBy: string | undefined;
  for (const path of isSystemd ? [...(name.startsWith('/') ? [name] : unitFiles), script] : [script]) {
    const task = forecast.changedBy(`file:${path}`);
    if (!task || task === marks.get(`file:${path}`)) {
      if (path === FragmentPath && !task) break;
      continue;
    }
    if (forecast.unknownBy(`file:${path}`)) return { isThere: true, task, unknownAfter: task };
    const file = await inspectFile(host, path, { uses: [] });
    if (!file.exists) removedBy = task;
    else if (file.link?.target === '/dev/null') return { isThere: true, task, state: { masked: true } };
    else if (file.link || real.masked) return { isThere: true, task, unknownAfter: task };
    else if (path === script)
      return {
        isThere: true,
        task,
        state: isSystemd ? {} : { activity: real.found ? real.activity : { after: task } },
      };
    else {
      const state = UnitFileState === 'static' ? { enabled: false } : {};
      return { isThere: true, path, task, text: await readUnitText(host, path), state };
    }
  }
  // systemd remembers a unit until it is reloaded, and while it runs.
  if (removedBy && real.found) return { isThere: true, task: removedBy, unknownAfter: removedBy };
  return { isThere: real.found, path: FragmentPath || undefined };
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
