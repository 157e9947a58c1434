// The system modules that can be pointed at a file of the test's own.
import { readFileSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { expect, test } from 'vitest';
import { RUNNER } from '../../../support/process.ts';
import { playbook, scratchProject } from '../../../support/project.ts';
import { ANN, BOB, changes, converges, fails, keeps, playSteps, prints } from './steps.ts';

/** A project with a file `f` of these bytes. */
function withFile(bytes: string) {
  const project = scratchProject({});
  const path = project.path('f');
  writeFileSync(path, bytes, 'latin1');
  return { project, path, read: () => readFileSync(path, 'latin1') };
}

test('authorized_key edits only the lines of its keys', async () => {
  const other = `# caf\xe9\r\n\r\ncommand="echo ${ANN}"   ssh-rsa AAAA  two  words\r\n`;
  const { project, path, read } = withFile(`${other}${ANN} old\r\n${ANN} older`);
  const key = (args) => ({ authorized_key: { user: userInfo().username, path, manage_dir: false, ...args } });
  await playSteps(project, [
    converges(key({ key: `${ANN} ann\n# comment\n${BOB}\n`, key_options: 'no-pty,from="a,b"' }), {
      keyfile: path,
      mode: '0600',
    }),
    keeps(key({ key: `from="a,b",no-pty ${ANN}   ann` })),
    converges(key({ key: `${BOB} any comment`, state: 'absent' })),
    fails(key({ key: 'ssh-ed25519' }), /invalid key/),
    fails(key({ key: BOB, comment: `x\n${ANN}` }), /line break/),
    fails(key({ key: BOB, user: 'no-such-user' }), /Failed to lookup user/),
    fails(key({ key: `file://${path}.missing`, exclusive: true }), /Error getting key/),
  ]);
  expect(read()).toBe(`${other}no-pty,from="a,b" ${ANN} ann\r\n`);
  project.write({ 'bob.pub': `${BOB} bob\n` });
  await playSteps(project, [converges(key({ key: `file://${project.path('bob.pub')}`, exclusive: true }))]);
  expect(read()).toBe(`${BOB} bob\n`);
});

test('known_hosts knows hashes, patterns, markers and several keys', async () => {
  const kept = `# note\n*.example,!c.example ${ANN}\n@revoked a.example ${ANN}\n`;
  const { project, path, read } = withFile(`${kept}a.example,10.0.0.1 ${ANN}\n`);
  const host = (args) => ({ known_hosts: { path, ...args } });
  await playSteps(project, [
    converges(host({ name: 'A.example', key: `# scan\na.example ${BOB}\na.example ssh-rsa AAAA\n` })),
    converges(host({ name: '[h]:22', key: `[h]:22 ${ANN}`, hash_host: true })),
    converges(host({ name: '[h]:22', key: `[h]:22 ${BOB}`, hash_host: true })),
    prints(`grep '^|' ${path}`, /^\|1\|\S{28}\|\S{28} ssh-ed25519 \S+o8Z3$/),
    converges(host({ name: '[h]:22', state: 'absent' })),
    keeps(host({ name: 'c.example', state: 'absent' })),
    converges(host({ name: 'a.example', key: 'a.example ssh-rsa AAAA', state: 'absent' })),
    fails(host({ name: 'b', key: `c ${ANN}` }), /does not match/),
    fails(host({ name: 'b', key: ANN }), /without a host/),
  ]);
  expect(read()).toBe(`${kept}a.example ${BOB}\n`);
});

test('a new cron_file gets a mode that cron accepts, whatever the umask', async () => {
  const project = scratchProject({
    'site.yml': playbook("- cron: { name: a, job: x, user: me, cron_file: '{{ playbook_dir }}/jobs' }"),
  });
  (await project.run(['sh', '-c', 'umask 002; exec "$@" play site.yml -i inventory', 'sh', ...RUNNER])).succeeded();
  expect(project.mode('jobs')).toBe('0644');
});

test('cron keeps jobs and variables in a file', async () => {
  const { project, path, read } = withFile(
    '# \xff\nA=1\n#Ansible: lost\n#Ansible: next\n@daily me next\n1 * * * * me old',
  );
  const cron = (args) => ({ cron: { cron_file: path, user: 'me', ...args } });
  await playSteps(project, [
    converges(cron({ name: 'adopted', minute: 1, job: 'old\n' }), { jobs: ['lost', 'next', 'adopted'] }),
    converges(cron({ name: 'lost', state: 'absent' })),
    converges(cron({ name: 'B', env: true, value: 2, insertafter: 'A' }), { envs: ['A', 'B'] }),
    converges(cron({ name: 'A', env: true, state: 'absent' })),
    converges(cron({ name: 'only', job: 'x', cron_file: `${path}2` })),
    converges(cron({ name: 'only', state: 'absent', cron_file: `${path}2` })),
    fails(cron({ name: 'C', env: true, value: 2, insertbefore: 'Z' }), /'Z' not found/),
    fails(cron({ name: 'two', job: 'a\nb' }), /line break/),
    changes({
      ...cron({ name: 'B', env: true, value: 3, backup: true }),
      register: 'saved',
      environment: { TMPDIR: project.dir },
    }),
    prints('grep -a ^B {{ saved.backup_file }}', 'B="2"'),
    fails(cron({ name: 'none' }), /specify 'job'/),
  ]);
  expect(read()).toBe('# \xff\nB="3"\n#Ansible: next\n@daily me next\n#Ansible: adopted\n1 * * * * me old\n');
  expect(project.exists('f2')).toBe(false);
});

test('sysctl edits only the lines of its parameter', async () => {
  const { project, path, read } = withFile('\xef\xbb\xbfa = 1\r\n  b = 2 \r\n; c = 0\r\nc=1\r\nd=4\r\nc = 2');
  const sysctl = (args) => ({ sysctl: { sysctl_file: path, reload: false, ...args } });
  await playSteps(project, [
    keeps(sysctl({ name: 'a', value: true })),
    keeps(sysctl({ name: 'c', value: 2 })),
    converges(sysctl({ name: 'c', value: 1 })),
    converges(sysctl({ name: 'e', value: 'off' })),
    converges(sysctl({ name: 'd', state: 'absent' })),
    fails(sysctl({ name: 'a', value: ' ' }), /blank/),
    fails(sysctl({ name: 'a', value: '1\nb=3' }), /line break/),
  ]);
  expect(read()).toBe('\xef\xbb\xbfa = 1\r\n  b = 2 \r\n; c = 0\r\nc=1\r\ne=0\r\n');
});

test('mount edits only its entry of the table', async () => {
  const kept = '# table\nUUID=1\t/none/a/\text4  defaults\n/s1 none swap sw 0 0\n';
  const { project, path, read } = withFile(`${kept}b /none/b xfs ro 0 0 # why\nc /none/c xfs ro`);
  const mount = (args) => ({ mount: { fstab: path, state: 'present', ...args } });
  await playSteps(project, [
    keeps(mount({ path: '/none/a', src: 'UUID=1', fstype: 'ext4' })),
    converges(mount({ path: '/none/b', src: 'b', fstype: 'xfs', boot: false, passno: 2 }), { opts: 'defaults,noauto' }),
    converges(mount({ path: 'none', src: '/s 2', fstype: 'swap', opts: 'sw' })),
    changes(mount({ path: '/none/c', state: 'absent_from_fstab', backup: true }), {
      backup_file: expect.stringMatching(/~$/),
    }),
    fails(mount({ path: '/none/d', src: '', fstype: 'xfs' }), /cannot be empty/),
  ]);
  expect(read()).toBe(`${kept}b /none/b xfs defaults,noauto 0 2 # why\n/s\\0402 none swap sw 0 0\n`);
});
