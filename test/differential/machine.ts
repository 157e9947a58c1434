// Where a batch of cases runs: on a fresh lab host, or on this machine in the lab's private /run.
import fs from 'node:fs';
import { outputOf } from '../support/process.ts';
import { LabHost } from '../system/support/host.ts';
import type { Family } from './case.ts';

export interface Machine {
  /** The inventory's variables for reaching it. */
  readonly variables: string;
  /** Runs bash code as root, and gives its standard output. */
  bash(code: string): Promise<string>;
  /** Where the controller sees one of its files. */
  path(file: string): string;
  stop(): Promise<void>;
}

export const AN_HOUR = 3_600_000;

export function casesFolder(isLocal: boolean): string {
  return isLocal ? '/run/cases' : '/srv/cases';
}

export async function startMachine({ packages = [] }: Family, isLocal: boolean): Promise<Machine> {
  const options = (code: string) => ({ input: `exec 2>/dev/null\n${code}\ntrue`, timeout: AN_HOUR });
  if (isLocal) {
    return {
      variables: 'ansible_connection=local',
      bash: (code) => outputOf(['bash'], options(code)),
      path: (file) => file,
      stop: () => fs.promises.rm(casesFolder(true), { recursive: true, force: true }),
    };
  }
  const host = await LabHost.boot({ packages });
  return {
    variables: `ansible_host=${host.address} ansible_user=root`,
    bash: (code) => host.sh('bash', options(code)),
    path: (file) => host.path(file),
    stop: () => host.stop(),
  };
}
