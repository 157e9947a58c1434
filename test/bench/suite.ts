// The playbooks in suite/, each of which sets up a host with roles, as public ones do.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import type { Files } from '../support/folder.ts';
import type { Run } from '../support/run.ts';
import { describeTree } from '../support/tree.ts';
import { LabHost } from '../system/support/host.ts';
import { bridgeSettings, inventoryOf, reach, recapOf, type Work } from './work.ts';

export const OWN_SUITE = path.join(import.meta.dirname, 'suite');

export function playbooksIn(folder: string): string[] {
  return fs
    .readdirSync(folder)
    .filter((name) => name.endsWith('.yml'))
    .map((name) => path.basename(name, '.yml'));
}

function suiteFiles(folder: string): Files {
  const names = fs.readdirSync(folder, { recursive: true, encoding: 'utf8' });
  const files = names.filter((name) => fs.statSync(path.join(folder, name)).isFile());
  return {
    ...Object.fromEntries(files.map((name) => [name, fs.readFileSync(path.join(folder, name))])),
    ...(folder === OWN_SUITE && { 'roles/monitoring/files/agent.tar.gz': agentRelease() }),
  };
}

/** bash gives it the weight of a compiled program. */
function agentRelease(): Buffer {
  const contents = ['-C', path.join(OWN_SUITE, 'agent'), 'bin', '-C', '/bin', '--transform=s,^bash,bin/shell,', 'bash'];
  return execFileSync('tar', ['-cz', '--owner=0', '--group=0', ...contents]);
}

function statusesOf(run: Run): string[] {
  const lines = run.plays.flatMap((play) => play.lines);
  return lines.map(({ host, task, status }) => `${host} ${task}: ${status}`).toSorted();
}

/** One playbook on a lab host of its own, whose addresses stand for `hosts` hosts. */
export async function suitePlaybook(folder: string, name: string, hosts: number, roundTripMs = 0): Promise<Work> {
  const host = await LabHost.boot();
  await host.sh('apt-get -qq update');
  const { addresses, relay, finish } = await reach(host, hosts, roundTripMs);
  return {
    files: {
      ...suiteFiles(folder),
      'site.yml': fs.readFileSync(path.join(folder, `${name}.yml`)),
      'ansible.cfg': bridgeSettings(),
      inventory: inventoryOf(addresses, 'deploy'),
    },
    converged: true,
    // The hosts are one machine, so they cannot all install a package at once.
    convergeArgs: ['--limit', 'web0'],
    relay,
    finish,
    result: (run) => [...statusesOf(run), ...recapOf(run), ...describeTree(host.path('/etc'))],
  };
}
