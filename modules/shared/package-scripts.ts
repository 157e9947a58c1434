// What the scripts of planned packages may do to accounts and services, judged from their text.
import type { Forecast } from 'playbook-runner';

interface Scripts {
  readonly task: string;
  /** Undefined if they could not be read, so that they may do anything. */
  readonly text: string | undefined;
}

class PlannedScripts {
  readonly all: Scripts[] = [];
  /** The units that the packages hold, as `stemOf` gives them. */
  readonly units = new Set<string>();
  /** Another task has written a unit before one of the packages, whose own units may want it. */
  followsUnits = false;
}

export const ACCOUNT_PROGRAMS = /\b((add|del)(user|group)|(user|group)(add|mod|del)|gpasswd|systemd-sysusers)\b/;
const REMOVAL = /\b(del(user|group)|(user|group)del|groupmod)\b/;
const SERVICES =
  /\b(systemctl|deb-systemd-\w+|invoke-rc\.d|update-rc\.d|service|rc-service|chkconfig)\s|\/etc\/init\.d\//;

const UNIT_FOLDERS = ['/etc/systemd', '/lib/systemd', '/usr/lib/systemd', '/usr/local/lib/systemd', '/etc/init.d'];

/** Without the folder, instance and type, since `a.socket` starts `a.service`. */
const stemOf = (unit: string): string => unit.replace(/^.*\/|(@[^/]*)?(\.\w+)?$/g, '');

/** `paths` are those that the packages hold. */
export function notePackageScripts(forecast: Forecast, text?: string, paths: readonly string[] = []): void {
  const model = forecast.model(PlannedScripts);
  model.all.push({ task: forecast.task, text: text?.replace(/(^|\s)#.*/g, '$1') });
  for (const path of paths) if (/\/(systemd|init\.d)\//.test(path)) model.units.add(stemOf(path));
  const writers = UNIT_FOLDERS.map((folder) => forecast.changedBy(`file:${folder}/*`));
  model.followsUnits ||= writers.some((task) => task !== undefined && !isPackageTask(forecast, task));
}

function scriptsThat(forecast: Forecast, programs?: RegExp): Scripts[] {
  const { all } = forecast.model(PlannedScripts);
  const unnamed = forecast.unknownBy('package:?');
  if (unnamed) return [...all, { task: unnamed, text: undefined }];
  // A module of somebody else's tells nothing of its packages.
  const task = all.length === 0 ? forecast.changedBy('package:*') : undefined;
  return task
    ? [{ task, text: undefined }]
    : all.filter(({ text }) => text === undefined || (programs?.test(text) ?? true));
}

/** Scripts that were not read are taken to name what is named like a planned package, as `postgres` is like `postgresql`. */
function names(forecast: Forecast, { text }: Scripts, name: string): boolean {
  if (text !== undefined)
    return (
      new RegExp(`(?<![\\w-])${name.replace(/\W/g, '\\$&')}(?![\\w-])`).test(text) ||
      (/sysusers/.test(text) && isNamesake(forecast, name))
    );
  return isNamesake(forecast, name);
}

function isNamesake(forecast: Forecast, name: string): boolean {
  if (forecast.unknownBy('package:?')) return true;
  const stem = /^(?:_|debian-)?([a-z]+)/.exec(name.toLowerCase())?.[1]?.replace(/(?<=...)d$/, '');
  return stem !== undefined && forecast.changedBy(`package:${stem}*`) !== undefined;
}

export function isPackageTask(forecast: Forecast, task: string): boolean {
  return scriptsThat(forecast).some((scripts) => scripts.task === task);
}

/** A task whose packages may change any account, and with a `name` one whose packages are likely to change that. */
export function packagesChangingAccounts(forecast: Forecast, name?: string): string | undefined {
  return scriptsThat(forecast, ACCOUNT_PROGRAMS).find((one) => name === undefined || names(forecast, one, name))?.task;
}

export function packagesRemovingAccount(forecast: Forecast, name: string): string | undefined {
  return scriptsThat(forecast, REMOVAL).find((one) => one.text !== undefined && names(forecast, one, name))?.task;
}

/** A task whose packages may start any unit. They cannot start a `newUnit`, which the real host lacks, that is written after them. */
export function packagesStartingServices(forecast: Forecast, newUnit?: string): string | undefined {
  const { units, followsUnits } = forecast.model(PlannedScripts);
  const mayBeThere = newUnit === undefined || followsUnits || units.has(stemOf(newUnit));
  return scriptsThat(forecast, SERVICES).find(({ text }) => mayBeThere || text === undefined)?.task;
}

/** The tasks whose packages may start, stop or enable the unit, or bring it unless it `isThere`. */
export function packagesChangingService(forecast: Forecast, unit: string, isThere: boolean): string[] {
  const name = unit.replace(/(@.*)?\.service$/, '');
  return scriptsThat(forecast, SERVICES).flatMap((one) => (!isThere || names(forecast, one, name) ? one.task : []));
}
