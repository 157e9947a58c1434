// Times each built-in module, filter and lookup beside Ansible's. Each is one task of a playbook, and the tools report
// how long their tasks took.
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { stringify } from 'yaml';
import type { Files } from '../support/folder.ts';
import { CONTROLLER_ADDRESS, LabHost } from '../system/support/host.ts';
import type { Settings } from './measure.ts';
import { expressionTasks, moduleTasks, UNTIMED } from './sweep-cases.ts';
import { equip } from './sweep-host.ts';
import { Contender, median, type Tool } from './tools.ts';
import { inventoryOf, times } from './work.ts';

/** How often a task evaluates its expression, so that the expression outweighs the task. */
const REPEATS = 50;
/** The number of items in the lists, dicts and texts that the expressions work on. */
const SIZE = 200;

/** The shape of the `json` callback's document. */
interface Report {
  plays: {
    tasks: {
      task: { name: string; duration: { start: string; end: string } };
      hosts: Record<string, { failed?: boolean; changed?: boolean; msg?: unknown; action: string }>;
    }[];
  }[];
}

interface Timing {
  readonly milliseconds: number[];
  /** What must be the same whichever tool ran. */
  readonly outcome: string;
  readonly failure: string | undefined;
}

type Timings = readonly (readonly [Tool, Map<string, Timing>])[];

export const SWEEPS = ['sweep-modules', 'sweep-templates'] as const;

export async function sweep(name: (typeof SWEEPS)[number], { rounds, scale }: Settings): Promise<void> {
  console.log(
    `\n${name}: Milliseconds for each task with runner and with Ansible, and how many times as fast runner is`,
  );
  const server = http.createServer((_, response) => response.end('served\n'.repeat(SIZE)));
  const address = name === 'sweep-modules' ? CONTROLLER_ADDRESS : '127.0.0.1';
  await once(server.listen(0, address), 'listening');
  const files = projectFiles(`http://${address}:${(server.address() as AddressInfo).port}/page`);
  const [ours, theirs] = [new Map<string, Timing>(), new Map<string, Timing>()];
  const both: Timings = [
    ['runner', ours],
    ['ansible', theirs],
  ];
  try {
    for (let round = 0; round < rounds; round++) {
      if (name === 'sweep-modules') await timeModules(files, both);
      else
        for (const [tool, timings] of both)
          await timeTasks(tool, files, expressionTasks(Math.ceil(REPEATS * scale)), timings);
    }
  } finally {
    server.close();
  }
  for (const [subject, reason] of Object.entries(UNTIMED)) {
    if (subject.startsWith('module ') === (name === 'sweep-modules')) console.log(`  Not timed: ${subject}: ${reason}`);
  }
  printTimings(ours, theirs);
}

/** Each tool has a host of its own. */
async function timeModules(files: Files, tools: Timings): Promise<void> {
  const hosts: LabHost[] = [];
  try {
    while (hosts.length < tools.length) hosts.push(await LabHost.boot());
    await Promise.all(hosts.map(equip));
    for (const [at, [tool, timings]] of tools.entries())
      await timeTasks(tool, { ...files, inventory: inventoryOf([hosts[at]!.address]) }, moduleTasks(), timings);
  } finally {
    for (const host of hosts) await host.stop();
  }
}

async function timeTasks(tool: Tool, files: Files, tasks: object[], timings: Map<string, Timing>): Promise<void> {
  // The first task bears the login.
  const play = { hosts: 'web0', gather_facts: false, ignore_errors: true, tasks: [{ raw: 'true' }, ...tasks] };
  const work = { files: { ...files, 'site.yml': JSON.stringify([play]) } };
  const contender = new Contender(tool, { ...work, result: ({ stdout }) => [stdout] });
  const { result } = await contender.run().finally(() => contender.remove());
  const report = JSON.parse(result[0]!.slice(result[0]!.indexOf('{'))) as Report;
  for (const { task, hosts } of report.plays[0]!.tasks.slice(1)) {
    const { failed = false, changed = false, msg, action } = hosts.web0!;
    const milliseconds = Date.parse(task.duration.end) - Date.parse(task.duration.start);
    timings.set(task.name, {
      milliseconds: [...(timings.get(task.name)?.milliseconds ?? []), milliseconds],
      outcome: JSON.stringify({ changed, msg: action === 'debug' ? msg : undefined }),
      failure: failed && action !== 'fail' ? JSON.stringify(hosts.web0) : undefined,
    });
  }
}

function printTimings(ours: Map<string, Timing>, theirs: Map<string, Timing>): void {
  const rows = Array.from(ours, ([name, own]) => {
    const peer = theirs.get(name)!;
    const [runner, ansible] = [median(own.milliseconds), median(peer.milliseconds)];
    const differs = own.outcome === peer.outcome ? undefined : `runner has ${own.outcome}, Ansible ${peer.outcome}`;
    const fault = own.failure
      ? `runner failed: ${own.failure}`
      : peer.failure
        ? `Ansible failed: ${peer.failure}`
        : differs;
    return { name, runner, ansible, ratio: ansible / Math.max(runner, 1), fault };
  }).toSorted((one, other) => one.ratio - other.ratio);
  for (const { name, runner, ansible, ratio } of rows) {
    const figures = [runner.toFixed(0), ansible.toFixed(0), ratio.toFixed(1)].map((figure) => figure.padStart(8));
    console.log(`${figures.join('')}  ${name}`);
  }
  const slower = rows.filter(({ ratio }) => ratio < 1).map(({ name }) => name);
  const middle = median(rows.map(({ ratio }) => ratio)).toFixed(1);
  console.log(`  ${rows.length} tasks, in the median ${middle} times as fast as Ansible`);
  console.log(slower.length > 0 ? `  MISSED  slower: ${slower.join('; ')}` : '  met     none is slower');
  const faults = rows.flatMap(({ name, fault }) => (fault ? `${name}: ${fault}` : []));
  if (faults.length > 0) throw new Error(`The results differ\n${faults.join('\n')}`);
}

function projectFiles(server: string): Files {
  const numbers = times(SIZE, (at) => at);
  const words = numbers.map((at) => `word${at}`);
  const records = numbers.map((at) => ({ name: words[at], port: 8000 + at, tags: ['web', `rack${at % 7}`] }));
  const text = words.map((word) => `The ${word} is on a line, café & all.\n`).join('');
  const csv = `name,port\n${records.map(({ name, port }) => `${name},${port}\n`).join('')}`;
  const ini = `[main]\n${records.map(({ name, port }) => `${name} = ${port}\n`).join('')}`;
  const variables = {
    numbers,
    words,
    records,
    text,
    csv,
    ini,
    server,
    few: words.slice(0, 4),
    table: Object.fromEntries(words.map((word, at) => [word, at])),
    pairs: words.map((word, at) => [word, at]),
    digits: numbers.map(String),
    fractions: numbers.map((at) => at + 1.25),
    flags: numbers.map((at) => (at % 2 ? 'yes' : 'no')),
    paths: words.map((word) => `/srv/sweep/${word}.conf`),
    addresses: numbers.map((at) => `10.1.0.${at}`),
    networks: numbers.map((at) => `10.1.0.${at}/24`),
    html: words.map((word) => `<b>${word}</b> &amp; `).join(''),
    base64: Buffer.from(text).toString('base64'),
    json: JSON.stringify(records),
    yaml: stringify(records),
    word: 'word',
    address: '10.1.0.9',
    network: '10.1.0.0/16',
    network6: 'fd00::/64',
    mac: '02:00:00:12:34:56',
    prefix: '52:54:00',
    url: 'https://example.test:8443/path?query',
    pattern: '%s-%03d',
    date: '2020-02-03 04:05:06',
    date_format: '%Y-%m-%d',
    duration: '3d 4h 30m',
    public_key: 'ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB',
  };
  return {
    // Without a Python for the bridge, a case that runner leaves to Ansible's own module fails.
    'ansible.cfg': '[defaults]\nstdout_callback = json\n[runner]\nshow_secrets = true\nbridge_python = /bin/false\n',
    inventory: 'web0 ansible_connection=local\n',
    'group_vars/all.json': JSON.stringify(variables),
    'data.yml': stringify({ records }),
    'data.csv': csv,
    'data.ini': ini,
    'page.j2': '{% for one in records %}\n{{ one.name }} {{ one.port }}\n{% endfor %}\n',
    'script.sh': '#!/bin/sh\ntrue\n',
    ...Object.fromEntries(words.slice(0, 5).map((word) => [`tree/${word}`, text])),
  };
}
