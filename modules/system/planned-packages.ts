// What the packages that a plan would install may bring besides their files.
import type { Forecast } from 'playbook-runner';

/** A task whose packages may bring anything. */
export function unseenPackages(forecast: Forecast): string | undefined {
  return forecast.changedBy('package:*');
}

/** A task whose packages are likely to bring an account or a unit of this name, as `postgresql` brings `postgres`. */
export function namesakePackages(forecast: Forecast, name: string): string | undefined {
  const stem = /^(?:_|debian-)?([a-z]+)/.exec(name.toLowerCase())?.[1]?.replace(/(?<=...)d$/, '');
  return stem && unseenPackages(forecast) ? forecast.changedBy(`package:${stem}*`) : undefined;
}

export function packagesBearingOn(forecast: Forecast, unit: string, isThere: boolean): string | undefined {
  return isThere ? namesakePackages(forecast, unit) : unseenPackages(forecast);
}

export const packagesStartingServices = unseenPackages;
