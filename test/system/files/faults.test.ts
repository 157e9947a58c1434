// Faults in the middle of writes. Whatever happens, each file is wholly old or wholly new, and the next run converges.
// FAULTS sets how many there are, and FAULT_SEED which.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { bootHost, CONTROLLER_ADDRESS, playbook, scratchProject, type LabHost } from '../support/lab.ts';

const KINDS = ['connection cut', 'shell killed', 'controller killed', 'disk full'] as const;
const SIZES = { large: 3_000_000, small: 2000, 'tree/a': 400_000, 'tree/b': 100, 'tree/c': 400_000 };
const WRITES = 4;
const DISK_BYTES = 12 * 1024 * 1024;

const faults = fc
  .sample(fc.record({ write: fc.nat(WRITES - 1), delay: fc.nat(12), room: fc.nat(3500), whole: fc.boolean() }), {
    seed: Number(process.env.FAULT_SEED ?? 1),
    numRuns: Number(process.env.FAULTS ?? 8),
    unbiased: true,
  })
  .map((fault, round) => ({ ...fault, round: round + 1, kind: KINDS[round % KINDS.length]! }));

const project = scratchProject({
  'site.yml': playbook(`
    - copy: { src: large, dest: '{{ place }}/large', mode: '0640' }
    - template: { src: small, dest: '{{ place }}/small', validate: test -s %s }
    - replace: { path: '{{ place }}/edited', regexp: '^round \\d+', replace: 'round {{ round }}' }
    - copy: { src: tree/, dest: '{{ place }}' }
  `),
});

const sockets = new Set<net.Socket>();
let host: LabHost;
let relay: net.Server;
let interrupted = 0;
/** The checksums that each place had after its last whole run. */
const held: Record<string, Record<string, string>> = {};

const edited = (round: number) => `round ${round}\n${'filler\n'.repeat(3000)}`;
const sha1 = (content: string) => createHash('sha1').update(content).digest('hex');

/** Writes the sources of a round, and gives the checksum that each target should then have. */
function prepare(round: number): Record<string, string> {
  const files = Object.entries(SIZES).map(
    ([name, size]) => [name, `${name} ${round}\n`.padEnd(size, `${round} `)] as const,
  );
  project.write(Object.fromEntries(files));
  return Object.fromEntries(
    [...files, ['edited', edited(round)] as const].map(([name, text]) => [name.replace('tree/', ''), sha1(text)]),
  );
}

/** The checksum of each entry of the folder; a temporary one may have none. */
async function contentsOf(place: string): Promise<Record<string, string>> {
  // The controller cannot see into what the host has mounted, and asking the host is slower.
  if (place === '/srv/plain') {
    const entries = fs
      .readdirSync(host.path(place))
      .map((name) => [name, name.startsWith('.') ? '' : sha1(fs.readFileSync(host.path(`${place}/${name}`), 'utf8'))]);
    return Object.fromEntries(entries);
  }
  const listing = await host.sh(
    `cd ${place}; for f in $(ls -A); do echo $f $([ -f $f ] && sha1sum <$f); done 2>/dev/null`,
  );
  return Object.fromEntries(
    listing
      .trim()
      .split('\n')
      .map((line) => [line.split(' ')[0], line.split(' ')[1] ?? '']),
  );
}

const argsFor = (place: string, round: number) => ['-e', `place=${place} round=${round}`];

beforeAll(async () => {
  host = await bootHost({ image: 'no-python' });
  relay = net.createServer({ noDelay: true }, (near) => {
    const far = net.connect({ host: host.address, port: 22, noDelay: true });
    for (const socket of [near, far]) {
      sockets.add(
        socket
          .on('error', () => {})
          .on('close', () => [near, far].forEach((end) => (sockets.delete(end), end.destroy()))),
      );
    }
    near.pipe(far).pipe(near);
  });
  await once(relay.listen(0, CONTROLLER_ADDRESS), 'listening');
  const { port } = relay.address() as net.AddressInfo;
  const knownHosts = `${project.home}/.ssh/known_hosts`;
  fs.writeFileSync(
    knownHosts,
    fs.readFileSync(knownHosts, 'utf8').replaceAll('10.* ', `[${CONTROLLER_ADDRESS}]:${port} `),
  );
  project.write({ inventory: `a ansible_host=${CONTROLLER_ADDRESS} ansible_port=${port} ansible_user=root\n` });
  await host.sh(
    `mkdir -p /srv/plain /srv/disk; mount -t tmpfs -o size=${DISK_BYTES} none /srv/disk; mkdir /srv/disk/files
    tee /srv/plain/edited >/srv/disk/files/edited`,
    { input: edited(0) },
  );
  const first = prepare(0);
  for (const place of ['/srv/plain', '/srv/disk/files']) {
    (await project.play(argsFor(place, 0))).succeeded();
    expect(await contentsOf(place)).toEqual(first);
    held[place] = first;
  }
});

afterAll(() => void relay.close());

/** Kills the shell that the host knows by this number, with its children and perhaps the session that started it. */
function killShell(pid: string, withSession: boolean) {
  const namespaceOf = (some: string) => fs.readlinkSync(`/proc/${some}/ns/uts`);
  for (const outer of fs.readdirSync('/proc').filter((name) => /^\d+$/.test(name))) {
    try {
      const status = fs.readFileSync(`/proc/${outer}/status`, 'utf8');
      if (!new RegExp(`^NSpid:\\t\\d+\\t${pid}$`, 'm').test(status) || namespaceOf(outer) === namespaceOf('self'))
        continue;
      if (!fs.existsSync(`/proc/${outer}/root/srv/disk/files/edited`)) continue;
      process.kill(-Number(outer), 'SIGKILL');
      if (withSession) process.kill(Number(/^PPid:\t(\d+)/m.exec(status)![1]), 'SIGKILL');
    } catch {
      // It has ended meanwhile.
    }
  }
}

/** Strikes a moment after the temporary file of the chosen write appears. */
async function playWithFault({ kind, write, delay, whole, round }: (typeof faults)[number], place: string) {
  const child = project.start(['play', 'site.yml', '-i', 'inventory', ...argsFor(place, round)]);
  const seen = new Set<string>();
  const watcher = fs.watch(host.path('/srv/plain'), async (_event, name) => {
    if (!name?.startsWith('.runner-') || seen.has(name) || seen.add(name).size !== write + 1) return;
    if (delay > 4) await sleep(delay - 4);
    if (kind === 'connection cut') for (const socket of sockets) socket.resetAndDestroy();
    if (kind === 'shell killed') killShell(name.split('-')[2]!, whole);
    if (kind === 'controller killed') child.kill('SIGKILL');
  });
  const [status] = await once(child, 'exit');
  watcher.close();
  return status;
}

test.for(faults)('fault $round: $kind', async (fault) => {
  const isFull = fault.kind === 'disk full';
  const place = isFull ? '/srv/disk/files' : '/srv/plain';
  const [old, wanted] = [held[place]!, prepare(fault.round)];
  if (isFull)
    await host.sh(`cat /dev/zero >/srv/disk/ballast 2>/dev/null; truncate --size=-${fault.room}K /srv/disk/ballast`);

  if ((await playWithFault(fault, place)) !== 0) interrupted++;
  const left = await contentsOf(place);
  for (const name of Object.keys(wanted)) expect([old[name], wanted[name]], name).toContain(left[name]);
  if (isFull) {
    expect(Object.keys(left).sort()).toEqual(Object.keys(wanted).sort());
    await host.sh('rm /srv/disk/ballast');
  }

  (await project.play(argsFor(place, fault.round))).succeeded();
  await expect.poll(() => contentsOf(place), { timeout: 30_000 }).toEqual(wanted);
  held[place] = wanted;
});

test('the faults did break runs', () => {
  console.info(`${interrupted} of ${faults.length} faults broke their run`);
  expect(interrupted).toBeGreaterThanOrEqual(faults.length / 2);
});
