// A host without find, xargs, tar, gzip, awk, cmp, diff, ps, which, Perl or Python.
import { createHash } from 'node:crypto';
import { beforeAll, expect, test } from 'vitest';
import { toolsOf } from '../../../src/host/files/tools.ts';
import { expectTable, prints, says, tablePlaybook, type Row } from '../../support/task-table.ts';
import { resultsOf } from '../../unit/plan/support.ts';
import { bootHost, scratchProject, type LabHost } from '../support/lab.ts';

let host: LabHost;

beforeAll(async () => {
  host = await bootHost({ image: 'minimal' });
  await host.sh(`mkdir -p /srv/from/sub/deep /srv/loop/shut; cd /srv/from; echo 1 >a; echo 2 >.b; echo 3 >'sub/c *'; echo 4 >sub/deep/..d
    ln -s ../from/sub /srv/loop/out; ln -s . /srv/loop/self; chmod 700 /srv/loop/shut; echo old >/srv/old`);
});

const projectFor = (rows: Row[], user: 'root' | 'deploy' = 'root') =>
  scratchProject({ inventory: host.inventoryLine(user, 'a'), 'site.yml': tablePlaybook(rows), 'tree/sub/one': '1' });

test('the modules that list folders and send trees work, as planned', async () => {
  const rows: Row[] = [
    ['facts', { setup: { filter: 'ansible_hostname' } }, 'ok', { ansible_facts: { ansible_hostname: host.name } }],
    ['all', { find: { paths: '/srv/from', recurse: true, hidden: true } }, 'ok', { matched: 4 }],
    ['two levels', { find: { paths: '/srv/from', recurse: true, depth: 2, file_type: 'any' } }, 'ok', { matched: 4 }],
    ['no links', { find: { paths: '/srv/loop', recurse: true } }, 'ok', { matched: 0 }],
    ['links', { find: { paths: '/srv/loop', recurse: true, follow: true } }, 'ok', { matched: 1 }],
    ['assemble', { assemble: { src: '/srv/from', dest: '/srv/joined' } }, 'changed'],
    ['on the host', { copy: { src: '/srv/from/', dest: '/srv/to', remote_src: true } }, 'changed'],
    ['from here', { copy: { src: 'tree/', dest: '/srv/to' } }, 'changed'],
    ['recurse', { file: { path: '/srv/to', recurse: true, owner: 'deploy' } }, 'changed'],
    ['account', { user: { name: 'ann' } }, 'changed'],
    ['service', { service: { name: 'cron', state: 'stopped' } }, 'changed'],
  ];
  const project = projectFor(rows);
  const { statuses } = await resultsOf(project);
  expect(Object.values(statuses)).toEqual(rows.map(([, , status]) => status));
  expectTable(await project.play(['-v']), rows);
  expect(await host.sh('cd /srv; cat joined to/sub/deep/..d to/sub/one; stat -c %U "to/sub/c *"')).toBe(
    '2\n1\n4\n1deploy\n',
  );
});

test('what cannot be done names its cause', async () => {
  const rows: Row[] = [
    ['shut', { file: { path: '/srv/loop', recurse: true, follow: false } }, 'failed', says('Permission denied')],
    ['archive', { archive: { path: '/srv/from', dest: '/tmp/from.tar', format: 'tar' } }, 'failed', says('tar')],
    ['unarchive', { unarchive: { src: '/srv/old', dest: '/tmp', remote_src: true } }, 'failed', says('tar')],
  ];
  expectTable(await projectFor(rows, 'deploy').play(['-v']), rows);
});

test('files are undone, and a change whose undo needs a missing program is not made', async () => {
  const rows: Row[] = [
    ['edit', { lineinfile: { path: '/srv/old', line: 'new' } }, 'changed'],
    ['tree', { copy: { src: 'tree/', dest: '/srv/new' } }, 'changed'],
    ['removal', { file: { path: '/srv/from', state: 'absent' } }, 'failed', says('needs find')],
    ['service', { service: { name: 'ssh', enabled: false } }, 'failed', says('needs awk')],
    prints('untouched', 'cat /srv/from/a; systemctl is-enabled ssh', '1\nenabled'),
  ];
  const project = projectFor(rows);
  expectTable(await project.play(['-v', '--undoable']), rows);
  (await project.runner(['undo'])).succeeded();
  expect(await host.sh('cat /srv/old; [ ! -e /srv/new ]')).toBe('old\n');
});

test('the checksums of BSD hosts need no Perl', async () => {
  const command = toolsOf({ tools: 'bsd' }).checksum('sha256').text;
  const sum = createHash('sha256').update('1\n').digest('hex');
  expect(await host.sh(`! command -v shasum && ${command} /srv/from/a`)).toBe(`${sum} */srv/from/a\n`);
});
