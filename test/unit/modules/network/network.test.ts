import { once } from 'node:events';
import { connect, createServer, type AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { FILES, httpRows } from '../../../support/http-rows.ts';
import { scratchProject } from '../../../support/project.ts';
import { startProxy, startWebServer } from '../../../support/web-server.ts';
import { expectTable, prepares, prints, says, tablePlaybook, type Row } from '../../../support/task-table.ts';

async function play(rows: Row[], keywords = {}) {
  const run = await scratchProject({ 'site.yml': tablePlaybook(rows, keywords), 'out/': '' }).play(['-v']);
  expectTable(run, rows);
  return run;
}

test('get_url and uri', async () => {
  const [server, proxy] = await Promise.all([startWebServer({ files: FILES }), startProxy()]);
  onTestFinished(() => [server, proxy].forEach((one) => one.close()));
  const url = 'file://{{ playbook_dir }}/site.yml';
  await play([
    ...httpRows(server.url, proxy.url, 'out'),
    ['empty tmp_dest', { get_url: { url, dest: 'out/open', tmp_dest: '', client_cert: '' } }, 'changed'],
    ['empty src', { uri: { url, src: '', ca_path: '', unix_socket: '' } }, 'ok', { status: 200 }],
    ['empty removes', { uri: { url, removes: '' } }, 'ok', { stdout: "skipped, since '' does not exist" }],
  ]);
  expect(proxy.log).toHaveLength(2);
});

test('git', async () => {
  const git = (dest: string, args = {}) => ({ git: { repo: '{{ playbook_dir }}/origin', dest, ...args } });
  const commit = (repo: string, text: string) => `(cd ${repo}; echo ${text} >f; git add -A; git commit -qm ${text})`;
  const environment = {
    GIT_ALLOW_PROTOCOL: 'file',
    EMAIL: 'ann@example.com',
    GIT_AUTHOR_NAME: 'Ann',
    GIT_COMMITTER_NAME: 'Ann',
  };
  const rows: Row[] = [
    prepares(
      'make',
      `git init -qb main sub; ${commit('sub', 's1')}; git init -qb main origin; git -C origin submodule add ../sub; ${commit('origin', 'one')}`,
    ),
    ['check', { ...git('app'), check_mode: true }, 'changed', { before: null }],
    ['first', git('app'), 'changed', { before: null, submodules_changed: true }],
    ['second', git('app'), 'ok'],
    ['empty arguments', git('open', { executable: '', separate_git_dir: '', refspec: '' }), 'changed'],
    ['bare', git('bare', { bare: true }), 'changed'],
    ['shallow', git('shallow', { depth: 1, archive: '{{ playbook_dir }}/a.tgz' }), 'changed'],
    ['same archive', git('shallow', { depth: 1, archive: '{{ playbook_dir }}/a.tgz' }), 'ok'],
    prepares('edit', `echo mine >app/f; git -C origin checkout -qb next; ${commit('origin', 'two')}`),
    ['modified', git('app'), 'failed', says('Local modifications exist')],
    ['predicted', { ...git('app', { force: true }), check_mode: true }, 'changed'],
    prints('kept', 'cat app/f', 'mine'),
    ['forced', git('app', { force: true, version: 'next' }), 'changed'],
    ['shallow moves', git('shallow', { depth: 1, version: 'next' }), 'changed'],
    ['submodules stay', git('app', { separate_git_dir: 'moved' }), 'failed', says('submodules')],
    ['unsigned', git('unsigned', { verify_commit: true }), 'failed', says('Failed to verify')],
    ['no repository', git('none', { repo: '{{ playbook_dir }}/missing' }), 'failed', { rc: 128 }],
    prints('trees', 'cat app/f app/sub/f; git -C shallow log --format=%s; ls unsigned', 'two\ns1\ntwo'),
  ];
  expect((await play(rows, { environment })).status).toBe(0);
});

test("git's diff is the code, and check mode gets it without touching the clone", async () => {
  const git = (dest: string, args = {}) => ({ git: { repo: '{{ playbook_dir }}/origin', dest, ...args }, diff: true });
  const commit = (text: string) =>
    `(cd origin; echo ${text} >f; git add f; git -c user.name=Ann -c user.email=ann@example.com commit -qm ${text})`;
  const listing = 'find app shallow bare -type f | sort | xargs cksum';
  const showsCode = (name: string, task: object): Row[] => [
    [name, { ...task, register: 'result' }, 'changed'],
    [`${name} shows the code`, { assert: { that: "result.diff.prepared is search('-one\\s[+]two')" } }, 'ok'],
  ];
  await play([
    prepares('make', `git init -qb main origin; ${commit('one')}`),
    ['clone', git('app'), 'changed'],
    ['clone shallow', git('shallow', { depth: 1 }), 'changed'],
    ['clone bare', git('bare', { bare: true }), 'changed'],
    prepares('commit', `${commit('two')}; git -C origin rev-parse --short HEAD >id; ${listing} >before`),
    ...showsCode('check', { ...git('app'), check_mode: true }),
    ...showsCode('check a commit', { ...git('app', { version: "{{ lookup('file', 'id') }}" }), check_mode: true }),
    ...showsCode('check shallow', { ...git('shallow', { depth: 1 }), check_mode: true }),
    ...showsCode('check bare', { ...git('bare', { bare: true }), check_mode: true }),
    prints('untouched', `${listing} | cmp - before`, ''),
    ...showsCode('update', git('app')),
    ...showsCode('update shallow', git('shallow', { depth: 1 })),
    ...showsCode('update bare', git('bare', { bare: true })),
    ['again', git('app'), 'ok'],
  ]);
});

test('wait_for and wait_for_connection', async () => {
  const server = createServer((socket) => socket.on('error', () => {}).write('SSH-2.0-Demo\r\n'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const client = connect(port, '127.0.0.1');
  onTestFinished(() => {
    client.destroy();
    server.close();
  });
  const rows: Row[] = [
    ['open', { wait_for: { port } }, 'ok', { port }],
    ['greeting', { wait_for: { port, search_regex: 'SSH-(\\d)' } }, 'ok', { match_groups: ['2'] }],
    ['other greeting', { wait_for: { port, search_regex: 'SMTP', timeout: 0 } }, 'failed', says('search string SMTP')],
    ['not closed', { wait_for: { port, state: 'stopped', timeout: 0 } }, 'failed', says('to stop')],
    ['not drained', { wait_for: { port, state: 'drained', timeout: 0 } }, 'failed', says('drain')],
    prepares('write later', '(sleep 0.5; echo ready >log) >/dev/null 2>&1 &'),
    ['written', { wait_for: { path: 'log', search_regex: '^ready$', sleep: 0 } }, 'ok', { size: 6 }],
    ['port and path', { wait_for: { port, path: 'log' } }, 'failed'],
    ['connection', { wait_for_connection: {} }, 'ok'],
    ['check', { wait_for_connection: {}, check_mode: true }, 'skipping'],
  ];
  expect((await play(rows)).status).toBe(0);
});
