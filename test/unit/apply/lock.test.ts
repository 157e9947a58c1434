import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import { expect, test, vi } from 'vitest';
import { playbook } from '../../support/project.ts';
import { apply, savePlan, site } from './support.ts';

test('a second apply is refused while the first lives, and not after it is killed', async () => {
  const project = site({
    'site.yml': playbook(`
      - shell: echo ran >>host/log
      - wait_for: { path: '{{ playbook_dir }}/host/go', sleep: 1 }
    `),
  });
  const claims = () => fs.readdirSync(project.home).filter((name) => name.startsWith('.runner-lock'));
  await savePlan(project);
  const first = project.start(['apply', 'release.plan']);
  const ended = once(first, 'exit');
  try {
    await vi.waitUntil(() => project.exists('host/log'), { timeout: 60_000 });
    const second = await apply(project);
    const holder = `${os.userInfo().username}@${os.hostname()} (runner apply, process ${first.pid}) since 2`;
    expect(second).toMatchObject({ status: 1, stderr: expect.stringContaining(`a is locked by ${holder}`) });
    expect([project.read('host/log'), claims().length]).toEqual(['ran\n', 1]);
  } finally {
    first.kill('SIGKILL');
    await ended;
  }
  project.write({ 'host/go': '' });
  await vi.waitFor(async () => (await apply(project)).succeeded(), { timeout: 60_000 });
  expect([project.read('host/log'), claims()]).toEqual(['ran\nran\n', []]);
});

test('a claim that is not renewed, or whose process is another, is dead', async () => {
  const project = site({ 'site.yml': playbook('- command: "true"') });
  await savePlan(project);
  const started = fs
    .readFileSync('/proc/self/stat', 'utf8')
    .replace(/^.*\) /s, '')
    .split(' ')[19];
  const now = Math.floor(os.uptime());
  const claim = (name: string, text: string) => fs.writeFileSync(`${project.home}/.runner-lock.${name}.0`, `${text}\n`);
  claim('silent', `${process.pid} ${started} ${Math.max(0, now - 200)} someone`);
  claim('reused', `${process.pid} 1 ${now} someone`);
  claim('garbled', 'x y z');
  (await apply(project)).succeeded();
  claim('alive', `${process.pid} ${started} ${now} someone \x1b[31m`);
  expect((await apply(project)).stderr).toMatch(/locked by someone[^\x1b]*$/);
  const nowhere = await project.runner(['apply', 'release.plan'], {
    env: { RUNNER_LOCK_FOLDER: project.path('none') },
  });
  expect(nowhere).toMatchObject({ status: 1, stderr: expect.stringContaining('a cannot be locked') });
});
