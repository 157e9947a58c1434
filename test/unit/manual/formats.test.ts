// The manual's samples of files and screens, held against the code that reads or writes them.
import { expect, onTestFinished, test, vi } from 'vitest';
import { formatList, parseList } from '../../../modules/cluster/kube-upgrade-state/list-format.ts';
import { parseVersion } from '../../../modules/cluster/kube-upgrade-state/versions.ts';
import { loadSettings } from '../../../src/config/settings.ts';
import { Servers } from '../../../src/install/galaxy/servers.ts';
import { Http } from '../../../src/install/http.ts';
import { readRequirements } from '../../../src/install/requirements.ts';
import { LiveView } from '../../../src/report/live/view.ts';
import { Gate } from '../../../src/report/safe/gate.ts';
import { example, ownFiles, readOwnFile } from '../../support/manual.ts';
import { scratchProject } from '../../support/project.ts';
import { dict, DISPLAY, during, maskerOf, play, result, task } from '../report/events.ts';

const refuse = ({ message }: { message: string }) => expect.fail(message);

test('requirements.yml', () => {
  const project = scratchProject({ 'vendor/acme-tools-1.0.0.tar.gz': '' });
  const text = example('docs/install.md', 'collections:').replace('vendor/', `${project.dir}/vendor/`);
  project.write({ 'requirements.yml': text });
  const { roles, collections } = readRequirements(project.path('requirements.yml'), refuse);
  expect(roles.map(({ kind }) => kind)).toEqual(['galaxy', 'galaxy', 'git', 'archive']);
  expect(collections.map(({ kind }) => kind)).toEqual(['galaxy', 'galaxy', 'git', 'archive']);
});

test("Galaxy's servers", () => {
  const { dir, env } = scratchProject({ 'ansible.cfg': example('docs/install.md', 'server_list') });
  const servers = new Servers(loadSettings({ env, cwd: dir, warn: refuse }), env, {}, new Http(AbortSignal.abort()));
  const labels = servers.list().map(({ label }) => label);
  expect(labels).toEqual(['https://hub.example.com/api/galaxy/', 'https://galaxy.ansible.com/']);
});

test("an upgrade's list of nodes", () => {
  const text = example('docs/modules/kube_upgrade_state.md', '# target:');
  expect(formatList(parseList(text).rows, parseVersion('v1.34.3')!)).toBe(text);
});

test('needs.txt shows needs that the lab really meets', () => {
  const needsIn = (text: string) =>
    [...text.matchAll(/^([^#\n]+): (.*)/gm)].flatMap(([, kind, names]) =>
      names!.split(' ').map((name) => `${kind} ${name}`),
    );
  const met = ownFiles('test', 'needs.txt').map(readOwnFile).flatMap(needsIn);
  expect(met).toEqual(expect.arrayContaining(needsIn(example('docs/testing.md', 'controller: '))));
});

test('the live view', async () => {
  const clock = vi.spyOn(performance, 'now').mockReturnValue(0);
  onTestFinished(() => clock.mockRestore());
  let screen = '';
  const show = (text: string) => void (screen += text);
  const view = new LiveView({ out: show, error: show, flush: () => {} } as never, DISPLAY);
  const gate = new Gate(maskerOf(), [view], 0);
  const all = Array.from({ length: 200 }, (_, index) => `web${String(index + 1).padStart(3, '0')}`);
  const [facts, test, install] = [
    task('Gathering Facts'),
    task('Check the configuration'),
    task('nginx : Install packages'),
  ];
  const [broken, slow] = [
    ['web003', 'web093'],
    { web002: 'Unpacking nginx (1.22.1) ...', web022: 'Setting up libssl3 ...' },
  ];
  const failure = dict({
    msg: 'non-zero return code',
    cmd: 'nginx -t',
    rc: 1,
    stderr: 'nginx: [emerg] unknown directive "lisen"',
  });
  const live = all.filter((host) => !broken.includes(host));
  const quick = live.filter((host) => !(host in slow));
  const events = [
    play('Web servers', all),
    ...during(...all.map((host) => result(facts, host, 'ok'))),
    ...during(
      ...all.map((host) =>
        broken.includes(host) ? result(test, host, 'failed', { result: failure }) : result(test, host, 'ok'),
      ),
    ),
    { type: 'task-start', task: install, hosts: live } as const,
    ...quick.map((host, index) => result(install, host, index < 30 ? 'changed' : 'ok')),
  ];
  for (const event of events) gate.pass(event);
  for (const [index, [host, text]] of Object.entries(slow).entries()) {
    clock.mockReturnValue(index * 1000);
    gate.pass({ type: 'host-start', task: install, host });
    gate.pass({ type: 'output', task: install, host, stream: 'stdout', text: `${text}\n` });
  }
  clock.mockReturnValue(41_000);
  // listr2 adds the spinner and the indentation of the task that is running.
  const running = [...view['frame']().values()].join('\n');
  await view.close();
  const squeezed = (text: string) => text.replace(/[ ⠋]+/g, ' ').replace(/^ /gm, '').trim();
  expect(squeezed(screen.replace(/ {2}● nginx[^]*/, '') + running)).toBe(
    squeezed(example('docs/output.md', '200 hosts')),
  );
});
