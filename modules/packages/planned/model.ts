// What the changes planned so far would do to one machine's package database. Only `runner plan` has one.
import { Data, fnmatch, type Fields, type Forecast, type Output } from 'playbook-runner';

export interface PlannedPackage {
  readonly name: string;
  readonly arch: string;
  readonly version: string;
  readonly status: 'installed' | 'config-files' | 'not-installed';
  /** Its fields as apt shows them, if they are known. */
  readonly control: string;
  readonly paths: readonly string[];
}

export class PlannedPackages {
  /** By `keyOf`. */
  readonly packages = new Map<string, PlannedPackage>();
  /** What each resource of a `setting` would hold. */
  readonly settings = new Map<string, unknown>();
  /** The names that may or may not have been changed, each with its task. */
  readonly doubtful = new Map<string, string>();
  /** A transaction that may have installed, upgraded or removed more than it could list. */
  unlistedAfter: string | undefined;
  /** How often the indexes would have been refreshed. */
  refreshes = 0;
  /** Whether the latest of those would be reported as a change. */
  refreshMovesTime = false;
  /** A task that may or may not refresh them, and one whose refresh cannot be tried out. */
  perhapsRefreshedBy: string | undefined;
  unknownIndexesAfter: string | undefined;
}

/** The name, with the architecture if that is not the native one. */
export function keyOf({ name, arch }: Pick<PlannedPackage, 'name' | 'arch'>, native: string): string {
  return ['', 'all', 'noarch', native].includes(arch) ? name : `${name}:${arch}`;
}

export function fieldOf(control: string, name: string): string | undefined {
  return new RegExp(`^${name}: *(.*)`, 'm').exec(control)?.[1];
}

/** The packages that a field such as `Provides` names, without their versions. */
export function namesInField(field = ''): string[] {
  return field.match(/(?<=^|, )[^\s,]+/g) ?? [];
}

export function providedBy(control: string): string[] {
  return namesInField(fieldOf(control, 'Provides'));
}

/** The planned values of one sort of setting, such as `package-mark`, by what follows the colon. */
export function plannedSettings<Value = string>(forecast: Forecast | undefined, sort: string): Map<string, Value> {
  const own = [...(forecast?.model(PlannedPackages).settings ?? [])].filter(([key]) => key.startsWith(`${sort}:`));
  return new Map(own.map(([key, value]) => [key.slice(sort.length + 1), value as Value]));
}

/** A task that may have changed packages which nobody can list. */
export function unlistedPackages(forecast: Forecast): string | undefined {
  return forecast.model(PlannedPackages).unlistedAfter ?? forecast.unknownBy('package:?');
}

/** A step that finds nothing to do is unknown if one of the packages that its entries name is. Without entries, if any is. */
export function consultPackages(forecast: Forecast, entries?: readonly string[]): void {
  if (entries?.length === 0) return;
  const { doubtful } = forecast.model(PlannedPackages);
  const isNamed = (name: string): boolean =>
    entries?.some((entry) => fnmatch(name, entry) || isAbout(entry, name)) ?? true;
  const task =
    unlistedPackages(forecast) ??
    [...doubtful].find(([name]) => isNamed(name))?.[1] ??
    entries?.map((entry) => forecast.unknownBy(`package:${entry}`)).find(Boolean);
  if (task) forecast.approximate(`it is not known which packages "${task}" leaves`, task);
}

/** Whether the entry is that name, alone or with a version or architecture as either manager spells them. */
export function isAbout(entry: string, name: string): boolean {
  return entry.startsWith(name) && /^($|[ :<=>]|-[\d*]|\.\w+$)/.test(entry.slice(name.length));
}

/** The output of a command that a plan has not run. */
export interface Foreseen extends Output {
  readonly foreseenBy?: string | undefined;
}

export function foreseenOutput({ task }: Forecast): Foreseen {
  return { rc: 0, stdout: '', stderr: '', bytes: Buffer.alloc(0), foreseenBy: task };
}

/** The result's fields for what a command printed. */
export function printed({ stdout, stderr, foreseenBy }: Omit<Foreseen, 'rc' | 'bytes'>): Fields {
  return foreseenBy === undefined
    ? { stdout, stderr }
    : { stdout: Data.unknown(foreseenBy), stderr: Data.unknown(foreseenBy) };
}
