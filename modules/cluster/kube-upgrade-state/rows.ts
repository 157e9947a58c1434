// A node as the state file describes it, and whether that makes it pending.
import { fail } from 'playbook-runner';
import { compareVersions, parseVersion, type Version } from './versions.ts';

export interface Row {
  /** That of the node's oldest part: its kubelet, or one of its control plane's pods. */
  readonly version: string;
  /** That of its newest part. The file does not keep it. */
  readonly newest?: string | undefined;
  readonly name: string;
  /** Words joined by commas, as `kubectl get nodes` prints them. */
  readonly status: string;
}

export type Reason = 'version' | 'unfinished' | 'not_ready' | 'manual';

export const NO_VERSION = '<none>';
export const CORDONED = 'SchedulingDisabled';
/** In place of `CORDONED`, where the cordon is that of an upgrade which broke off. */
export const UPGRADING = 'Upgrading';

export function reasonFor(row: Row, target: Version): Reason | null {
  const version = parseVersion(row.version);
  if (!version || compareVersions(version, target) < 0) return 'version';
  const words = row.status.split(',');
  if (words.includes(UPGRADING)) return 'unfinished';
  return words[0] === 'Ready' ? null : 'not_ready';
}

export function pendingRows(rows: readonly Row[], target: Version): Row[] {
  return rows.filter((row) => reasonFor(row, target) !== null);
}

export function isCordoned({ status }: Row): boolean {
  return status.split(',').includes(CORDONED);
}

export function namesOf(rows: readonly Row[]): string[] {
  return [...new Set(rows.map(({ name }) => name))];
}

export function sortedByName(rows: readonly Row[]): Row[] {
  return rows.toSorted((one, other) => Number(one.name > other.name) - Number(one.name < other.name));
}

/** kubeadm neither goes back nor skips a minor version. */
export function requireOneStep(rows: readonly Row[], target: Version): void {
  const faults = rows.flatMap(({ name, version: text, newest = text }) => {
    const version = parseVersion(text);
    if (!version) return [];
    if (compareVersions(parseVersion(newest) ?? version, target) > 0)
      return [`${name} is at ${newest}, above the target`];
    const isNear = version.major === target.major && version.minor >= target.minor - 1;
    return isNear ? [] : [`${name} is at ${text}, more than one minor version below the target`];
  });
  if (faults.length > 0) fail(`Cannot upgrade to ${target.text}: ${[...new Set(faults)].join('; ')}`);
}
