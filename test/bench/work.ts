// The jobs that rows give to the tools.
import fs from 'node:fs';
import type { Files } from '../support/folder.ts';
import type { Run } from '../support/run.ts';
import { describeTree } from '../support/tree.ts';
import { LabHost, type User } from '../system/support/host.ts';
import { condaTool } from '../system/support/tools.ts';
import { Relay } from './relay.ts';
import { copyRenamed, SITE_FILES, SITE_FOLDER } from './site.ts';

export interface Work {
  /** With `site.yml` and `inventory`. */
  readonly files: Files;
  readonly args?: readonly string[];
  /** The same job for rsync, as its arguments. */
  readonly rsync?: readonly string[];
  /** The job is done once before any run is timed. */
  readonly converged?: boolean;
  /** Further arguments for that first run. */
  readonly convergeArgs?: readonly string[];
  /** Does for the other hosts what that run did for one. */
  afterConverging?(): void;
  /** runner plans it, and does not run it. */
  readonly plans?: boolean;
  /** Arguments for a run of only the job's beginning, whose time is taken off the whole. */
  readonly beginning?: readonly string[] | undefined;
  readonly relay?: Relay;
  beforeEachRun?(): void;
  /** What must be the same whichever tool ran. */
  result(run: Run): string[];
  finish?(): Promise<void>;
}

type State = 'fresh' | 'converged';

export const times = <T>(count: number, make: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, at) => make(at));
const play = (tasks: object[], hosts = 'all'): string => JSON.stringify([{ hosts, gather_facts: false, tasks }]);

export const recapOf = ({ recap }: Run): string[] =>
  Object.entries(recap)
    .map((entry) => JSON.stringify(entry))
    .toSorted();

function printedBy(run: Run): string[] {
  const printed = run.plays.flatMap(({ lines }) => lines.map(({ host, task, result }) => [host, task, result]));
  return [...printed.map((line) => JSON.stringify(line)).toSorted(), ...recapOf(run)];
}

function onHost(host: LabHost, folder: string, state: State): Omit<Work, 'files'> {
  return {
    converged: state === 'converged',
    beforeEachRun() {
      if (state === 'fresh') fs.rmSync(host.path(folder), { recursive: true, force: true });
    },
    result: () => describeTree(host.path(folder)),
    finish: () => host.stop(),
  };
}

export const inventoryOf = (addresses: readonly string[], user: User = 'root'): string =>
  addresses.map((address, at) => `web${at} ansible_host=${address} ansible_user=${user}\n`).join('');

/** An ansible.cfg that has runner use the same Ansible for Python modules as its peers. */
export const bridgeSettings = (): string => `[runner]\nbridge_python = ${condaTool('ansible', 'python3')}\n`;

/** So many addresses of one lab host, behind a relay if they are to be distant. */
export async function reach(
  host: LabHost,
  count: number,
  roundTripMs = 0,
): Promise<Pick<Work, 'relay' | 'finish'> & { addresses: string[] }> {
  const targets = times(count, (at) => host.alias(at));
  const relay = roundTripMs > 0 ? await Relay.start(targets, roundTripMs / 2) : undefined;
  const finish = (): Promise<void> => {
    relay?.close();
    return host.stop();
  };
  return { addresses: relay?.addresses ?? targets, relay, finish };
}

export async function site(hosts: number, state: State, roundTripMs = 0): Promise<Work> {
  const host = await LabHost.boot();
  const { addresses, relay, finish } = await reach(host, hosts, roundTripMs);
  const work = onHost(host, SITE_FOLDER, state);
  const files = { ...SITE_FILES, inventory: inventoryOf(addresses) };
  const result = (run: Run): string[] => [...recapOf(run), ...work.result(run)];
  if (state === 'fresh') return { ...work, files, relay, finish, result };
  return {
    ...work,
    files,
    relay,
    finish,
    // Converging a thousand hosts would take three times as long as the run that is timed.
    convergeArgs: ['--limit', 'web0'],
    afterConverging() {
      for (let at = 1; at < hosts; at++) copyRenamed(host.path(`${SITE_FOLDER}/web0`), `web${at}`);
    },
    result(run) {
      if (run.recap.web1?.changed) throw new Error('The hosts were not converged');
      return result(run);
    },
  };
}

/** The plan is saved, as for `runner apply`, and must leave the hosts as they are. */
export async function plannedSite(hosts: number): Promise<Work> {
  return { ...(await site(hosts, 'converged')), plans: true };
}

export async function undoableSite(hosts: number, state: State): Promise<Work> {
  return { ...(await site(hosts, state)), args: ['--undoable'] };
}

export async function tree(count: number, state: State): Promise<Work> {
  const host = await LabHost.boot({ packages: ['rsync'] });
  const folder = '/var/tmp/tree/';
  const sources = times(count, (at) => [`tree/part${at % 40}/file${at}.conf`, `setting = ${at}\n`.repeat(20)]);
  return {
    ...onHost(host, folder, state),
    files: {
      ...Object.fromEntries(sources),
      inventory: host.inventoryLine(),
      'site.yml': play([{ copy: { src: 'tree/', dest: folder } }]),
    },
    rsync: ['--archive', 'tree/', `root@${host.address}:${folder}`],
  };
}

/** Modules that go through the bridge, so that both tools run the same Python on the hosts. */
export async function pythonModules(hosts: number): Promise<Work> {
  const host = await LabHost.boot();
  const folder = '/var/tmp/python';
  const own = `${folder}/{{ inventory_hostname }}`;
  const tasks = times(5, (at) => [
    {
      'community.general.pam_limits': {
        dest: `${own}.conf`,
        domain: `user${at}`,
        limit_type: 'soft',
        limit_item: 'nofile',
        value: '4096',
      },
    },
    { 'community.general.filesize': { path: `${own}.${at}`, size: '1KiB', blocksize: '1KiB' } },
  ]).flat();
  const inventory = inventoryOf(times(hosts, (at) => host.alias(at)));
  const work = onHost(host, folder, 'converged');
  await host.sh(`mkdir ${folder}`);
  const settings = `${bridgeSettings()}bridge_modules = community.general.pam_limits\n`;
  const files = { inventory, 'ansible.cfg': settings, 'site.yml': play(tasks) };
  return { ...work, files, result: (run) => [...recapOf(run), ...work.result(run)] };
}

export async function laterCalls(count: number): Promise<Work> {
  const work = await pythonModules(1);
  const call = { 'community.general.filesize': { path: '/var/tmp/python/file', size: '1KiB', blocksize: '1KiB' } };
  const tasks = [{ ...call, tags: 'first' }, ...times(count, () => call), { ...call, loop: times(count, String) }];
  return { ...work, files: { ...work.files, 'site.yml': play(tasks) }, beginning: ['--tags', 'first'] };
}

const localHosts = (count: number): string =>
  `${times(count, (at) => `node${at} number=${at}\n`).join('')}[all:vars]\nansible_connection=local\n`;

export function setFacts(hosts: number): Work {
  const facts = [
    { label: '{{ inventory_hostname | upper }}-{{ number }}' },
    { port: '{{ 8000 + number % 1000 }}' },
    { paths: "{{ ['conf', 'logs', 'data'] | map('regex_replace', '^', '/srv/' ~ label ~ '/') | list }}" },
    { settings: "{{ {'port': port, 'level': 'info'} | combine({'paths': paths}) }}" },
    { summary: '{{ settings | to_json | hash("sha1") }}' },
  ];
  const show = { name: 'show', debug: { var: 'summary' }, run_once: true };
  const tasks = [...facts.map((fact, at) => ({ name: `fact ${at}`, set_fact: fact })), show];
  return { files: { inventory: localHosts(hosts), 'site.yml': play(tasks) }, result: printedBy };
}

export function allHostvars(hosts: number): Work {
  const files = {
    inventory: localHosts(hosts),
    'peers.j2':
      '# {{ inventory_hostname }}\n{% for peer in groups.all %}\n{{ peer }} {{ hostvars[peer].number }}\n{% endfor %}\n',
    'site.yml': play([{ name: 'render', debug: { msg: "{{ lookup('template', 'peers.j2') | hash('sha1') }}" } }]),
  };
  return { files, result: printedBy };
}

export function oneTask(): Work {
  const tasks = [{ name: 'greet', debug: { msg: 'hello from {{ inventory_hostname }}' } }];
  const files = { inventory: 'localhost ansible_connection=local\n', 'site.yml': play(tasks, 'localhost') };
  return { files, result: printedBy };
}

export function listHosts(hosts: number): Work {
  const entry = (at: number): string => {
    const group = at % 100 === 0 ? `    rack${at / 100}:\n      hosts:\n` : '';
    return `${group}        node${at}:\n          number: ${at}\n          ansible_connection: local\n`;
  };
  return {
    files: { 'inventory/hosts.yml': `all:\n  children:\n${times(hosts, entry).join('')}`, 'site.yml': play([]) },
    args: ['--list-hosts'],
    result: ({ stdout }) => (stdout.match(/\bnode\d+$/gm) ?? []).toSorted(),
  };
}
