// The machine is slow, so the tools take turns on one: each makes some changes, and must find the other's already made.
import { expect, test } from 'vitest';
import { scratchProject, type LabMachine } from '../../system/support/lab.ts';
import { resultsOf } from '../../unit/plan/support.ts';
import { runSteps, type Outcomes, type Step } from '../collections/compare.ts';
import { bootEnforcing, PATIENT } from './support.ts';

async function takeTurns(machine: LabMachine, ours: Step[], theirs: Step[]): Promise<void> {
  const first = await runSteps('runner', machine, ours);
  const second = await runSteps('ansible', machine, [...ours, ...theirs]);
  const third = await runSteps('runner', machine, theirs);
  const expectAlike = ({ name, fields = [] }: Step, made: Outcomes, found: Outcomes): void => {
    const [one, other] = [made[name]!, found[name]!];
    expect.soft([one.status, other.status], JSON.stringify([name, one, other])).toEqual(['changed', 'ok']);
    for (const field of fields) expect.soft(other.result[field], `${name}: ${field}`).toEqual(one.result[field]);
  };
  for (const step of ours) expectAlike(step, first, second);
  for (const step of theirs) expectAlike(step, second, third);
}

/** Plans the tasks, runs them and undoes the run. Gives the statuses, and what `state` printed in between. */
async function roundTrip(machine: LabMachine, tasks: object[], state: string): Promise<[string[], string]> {
  const named = tasks.map((task, index) => ({ name: `task ${index}`, ...task }));
  const project = scratchProject({
    inventory: machine.inventoryLine('root', 'a'),
    'ansible.cfg': '[defaults]\ntimeout = 120\n',
    'site.yml': JSON.stringify([{ hosts: 'all', gather_facts: false, tasks: named }]),
  });
  const before = await machine.sh(state);
  const { statuses } = await resultsOf(project);
  expect((await project.play(['--undoable'], PATIENT)).succeeded().statuses()).toEqual(statuses);
  const changed = await machine.sh(state);
  (await project.runner(['undo'], PATIENT)).succeeded();
  expect(await machine.sh(state)).toBe(before);
  return [Object.values(statuses), changed];
}

const MODE = "getenforce; grep '^SELINUX=' /etc/selinux/config";
const LOCAL = 'grep -sh ^[^#] /var/lib/selinux/default/active/booleans.local';

const boolean = (name: string, persistent: boolean): Step => ({
  name,
  task: { 'ansible.posix.seboolean': { name, state: true, persistent } },
  fields: ['name', 'state', 'persistent'],
});

test('the mode of SELinux, and running booleans', async () => {
  const machine = await bootEnforcing();
  const off = { name: 'off', task: { selinux: { state: 'disabled' } }, fields: ['policy', 'state', 'reboot_required'] };
  const on = { ...off, name: 'on', task: { selinux: { state: 'enforcing', policy: 'default' } } };
  await takeTurns(machine, [off, boolean('allow_execstack', false)], []);
  expect(await machine.sh(MODE)).toBe('Permissive\nSELINUX=disabled\n');
  await takeTurns(machine, [], [on, boolean('allow_execheap', false)]);
  const flip = { seboolean: { name: 'allow_execheap', state: false } };
  const permissive = { selinux: { state: 'permissive', policy: 'default' } };
  expect(await roundTrip(machine, [permissive, permissive, flip, flip], `${MODE}; getsebool allow_execheap`)).toEqual([
    ['changed', 'ok', 'changed', 'ok'],
    'Permissive\nSELINUX=permissive\nallow_execheap --> off\n',
  ]);
  await machine.stop();
});

test('persistent booleans', async () => {
  const machine = await bootEnforcing();
  // That it is on now does not make it stay on.
  await machine.sh('setsebool allow_execstack on');
  await takeTurns(machine, [boolean('allow_execstack', true)], [boolean('allow_execheap', true)]);
  expect(await machine.sh(`${LOCAL} | sort`)).toBe('allow_execheap=1\nallow_execstack=1\n');
  await machine.stop();
});

test('a persistent boolean is undone', async () => {
  const machine = await bootEnforcing();
  const { task } = boolean('allow_execheap', true);
  expect(await roundTrip(machine, [task], `getsebool allow_execheap; ${LOCAL} | grep =1; true`)).toEqual([
    ['changed'],
    'allow_execheap --> on\nallow_execheap=1\n',
  ]);
  await machine.stop();
});

test('file contexts', async () => {
  const machine = await bootEnforcing();
  const context = (name: string): Step => ({
    name,
    task: { 'community.general.sefcontext': { target: `/srv/${name}(/.*)?`, setype: 'etc_t', reload: false } },
    fields: ['target', 'setype', 'seuser', 'serange', 'ftype'],
  });
  await takeTurns(machine, [context('ours')], [context('theirs')]);
  expect(await machine.sh('cd /srv; mkdir ours theirs; restorecon ours theirs; stat -c %C ours theirs')).toMatch(
    /^(\w+:object_r:etc_t:s0\n){2}$/,
  );
  await machine.stop();
});

test('the firewall', async () => {
  const machine = await bootEnforcing();
  const ufw = (name: string, args: object): Step => ({ name, task: { 'community.general.ufw': args } });
  await takeTurns(
    machine,
    [ufw('ssh', { rule: 'allow', port: 22, proto: 'tcp' })],
    [ufw('enable', { state: 'enabled' })],
  );
  // Each of these commands logs in anew, through the firewall.
  expect(await machine.sh('iptables -S INPUT | head -n 1; iptables -S ufw-user-input')).toBe(
    '-P INPUT DROP\n-N ufw-user-input\n-A ufw-user-input -p tcp -m tcp --dport 22 -j ACCEPT\n',
  );
  await runSteps('runner', machine, [ufw('shut', { rule: 'reject', port: 22, proto: 'tcp' })]);
  expect((await machine.attempt('true', { timeout: 120_000 })).status).toBe(255);
  await machine.stop();
});
