import { beforeAll, expect, test } from 'vitest';
import { expectTable, tablePlaybook, type Row } from '../../support/task-table.ts';
import { scratchProject, type LabMachine } from '../../system/support/lab.ts';
import { ANN } from '../../unit/modules/system/steps.ts';
import { resultsOf } from '../../unit/plan/support.ts';
import { bootEnforcing, PATIENT } from './support.ts';

const START = `umount /mnt 2>/dev/null; rm -rf /opt/* /home/ann/.ssh /home/ann/.gnupg /etc/aliases /srv/keys /srv/old*
  mkdir -p /opt/app /opt/unpacked; echo old | tee /opt/app/kept /opt/default /srv/old >/dev/null
  chcon -t httpd_config_t /opt/app/kept /opt/default /srv/old; mount -o fmask=133 /var/fat /mnt; rm -f /mnt/*`;

const ROWS: Row[] = [
  ['one', { copy: { src: 'one', dest: '/opt/one' } }, 'changed', { secontext: 'system_u:object_r:usr_t:s0' }],
  ['typed', { copy: { src: 'one', dest: '/opt/typed', setype: 'etc_t' } }, 'changed'],
  ['folder', { copy: { src: 'tree/', dest: '/opt/app' } }, 'changed'],
  ['home', { copy: { src: '.gnupg', dest: '/home/ann' } }, 'changed'],
  ['template', { template: { src: 'one', dest: '/etc/aliases' } }, 'changed'],
  ['unarchive', { unarchive: { src: '/var/packed.tar', dest: '/opt/unpacked', remote_src: true } }, 'changed'],
  ['new line', { lineinfile: { path: '/opt/lines/bin/new', line: 'new', create: true } }, 'changed'],
  ['old line', { lineinfile: { path: '/srv/old', line: 'new', backup: true } }, 'changed'],
  ['key', { authorized_key: { user: 'ann', key: ANN } }, 'changed'],
  ['key elsewhere', { authorized_key: { user: 'ann', key: ANN, path: '/srv/keys/ann' } }, 'changed'],
  ['default', { file: { path: '/opt/default', setype: '_default' } }, 'changed'],
  ['default again', { file: { path: '/opt/default', setype: '_default' } }, 'ok'],
  ['vfat', { lineinfile: { path: '/mnt/new', line: 'new', create: true, setype: 'etc_t' } }, 'changed'],
  ['vfat again', { file: { path: '/mnt/new', setype: 'etc_t' } }, 'ok'],
];

const LABELS = `/etc/aliases system_u:etc_aliases_t
/home/ann/.gnupg unconfined_u:user_home_t
/home/ann/.gnupg/conf unconfined_u:gpg_secret_t
/home/ann/.ssh unconfined_u:ssh_home_t
/home/ann/.ssh/authorized_keys unconfined_u:ssh_home_t
/mnt/new system_u:dosfs_t
/opt/app unconfined_u:usr_t
/opt/app/bin unconfined_u:usr_t
/opt/app/bin/tool system_u:bin_t
/opt/app/kept unconfined_u:httpd_config_t
/opt/default unconfined_u:usr_t
/opt/lines unconfined_u:usr_t
/opt/lines/bin unconfined_u:usr_t
/opt/lines/bin/new system_u:bin_t
/opt/one system_u:usr_t
/opt/typed system_u:etc_t
/opt/unpacked unconfined_u:usr_t
/opt/unpacked/bin unconfined_u:usr_t
/opt/unpacked/bin/true unconfined_u:usr_t
/srv/keys system_u:var_t
/srv/keys/ann system_u:var_t
/srv/old unconfined_u:httpd_config_t
/srv/old~ unconfined_u:httpd_config_t
`;

let machine: LabMachine;

beforeAll(async () => {
  machine = await bootEnforcing();
  await machine.sh('useradd -m ann && mkfs.vfat -C /var/fat 1024 && tar -cf /var/packed.tar -C /usr bin/true');
  expect(await machine.sh('getenforce')).toBe('Enforcing\n');
});

async function freshProject(rows = ROWS) {
  await machine.sh(START);
  return scratchProject({
    inventory: machine.inventoryLine('root', 'a').replace('\n', ' ansible_python_interpreter=/usr/bin/python3\n'),
    'site.yml': tablePlaybook(rows),
    one: '1\n',
    'tree/bin/tool': '2\n',
    'tree/kept': '3\n',
    '.gnupg/conf': '4\n',
  });
}

function labels(): Promise<string> {
  return machine.sh(String.raw`find /opt/* /home/ann/.ssh /home/ann/.gnupg /etc/aliases /srv/keys /srv/old* /mnt/* -printf '%p %Z\n' 2>/dev/null |
    sed 's/object_r://; s/:s0$//; s/old\..*~/old~/' | LC_ALL=C sort`);
}

test('Ansible gives these labels', async () => {
  expectTable(await (await freshProject()).ansible(['-v'], PATIENT), ROWS);
  expect(await labels()).toBe(LABELS);
});

test('runner plans and gives the same labels, and undoes them', async () => {
  const project = await freshProject();
  const before = await labels();
  const { statuses } = await resultsOf(project);
  // A plan does not know the label that an earlier task would leave.
  expect.soft(Object.values(statuses)).toEqual(ROWS.map(([, , status]) => (status === 'ok' ? 'unknown' : status)));
  expect.soft(await labels()).toBe(before);

  expectTable(await project.play(['-v', '--undoable'], PATIENT), ROWS);
  expect.soft(await labels()).toBe(LABELS);
  expect.soft((await project.play([], PATIENT)).recap.a).toMatchObject({ changed: 0 });

  (await project.runner(['undo'], PATIENT)).succeeded();
  expect(await labels()).toBe(before);
});

test('sshd lets in a user whose key was added, and facts tell of SELinux', async () => {
  const rows: Row[] = [
    ['key', { authorized_key: { user: 'ann', key: "{{ lookup('file', '~/.ssh/id_ed25519.pub') }}" } }, 'changed'],
    ['login', { command: 'id -un', vars: { ansible_user: 'ann' } }, 'changed', { stdout: 'ann' }],
    [
      'facts',
      { setup: { gather_subset: ['!all', '!min', 'selinux'] } },
      'ok',
      { ansible_facts: { ansible_selinux: { status: 'enabled', mode: 'enforcing', type: 'default' } } },
    ],
  ];
  expectTable(await (await freshProject(rows)).play(['-v'], PATIENT), rows);
});
