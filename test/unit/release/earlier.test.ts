// What release 0.1.0 wrote, and the code that its manual showed. The fixtures are never edited.
// Its journals are in engine/resume/version-1.test.ts, and its history in report/origin.test.ts.
import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { ROOT } from '../../support/manual.ts';
import { playbook, scratchProject, type Files } from '../../support/project.ts';

function copyOf(fixture: string, files: Files = {}) {
  const project = scratchProject(files);
  fs.cpSync(new URL(`fixtures/0.1.0/${fixture}`, import.meta.url), project.dir, { recursive: true });
  return project;
}

describe.concurrent('what it stored', () => {
  test('cached facts keep their types', async () => {
    const project = copyOf('stored', {
      'site.yml': playbook('- { name: show, debug: { msg: "={{ cached | to_json }}" } }'),
    });
    expect((await project.play()).task('show').result.msg).toBe(
      '={"big": 9007199254740993, "ratio": 1.0, "text": "\\u00e9\\n", "list": [true, null]}',
    );
  });

  test('vaults open, whole and inline', async () => {
    const tasks = '- assert: { that: ["whole == \'from a file\'", "inline == \'from a string\'"] }';
    const project = copyOf('stored', { 'site.yml': playbook(tasks, { vars_files: ['whole.yml', 'inline.yml'] }) });
    expect((await project.play()).succeeded().recap.a).toMatchObject({ ok: 1 });
  });

  test('async jobs give their results', async () => {
    const tasks = `
      - { name: module, async_status: { jid: j521204001475.12746 } }
      - { name: command, async_status: { jid: j964717669646.12746 } }
    `;
    const vars = { ansible_async_dir: '{{ playbook_dir }}/jobs' };
    const run = await copyOf('stored', { 'site.yml': playbook(tasks, { vars }) }).play(['-v']);
    expect(run.task('module').result).toMatchObject({ finished: true, ping: 'later' });
    expect(run.task('command')).toMatchObject({
      status: 'failed',
      result: { finished: true, rc: 3, stdout: 'out', stderr: 'err' },
    });
  });

  test("an upgrade's list outweighs what the nodes report", async () => {
    const tasks = `
      - name: list
        kube_upgrade_state:
          { version: v1.34.3, path: "{{ playbook_dir }}/nodes-k8s-versions.txt", kubectl: "{{ playbook_dir }}/kubectl" }
        environment: { NODE_VERSION: v1.34.3 }
    `;
    const run = await copyOf('stored', { 'site.yml': playbook(tasks) }).play(['-v']);
    expect(run.task('list').result).toMatchObject({ source: 'file', verified: true, pending: ['cp-1', 'worker-1'] });
  });
});

test("its manual's modules, filters, program and test run", async () => {
  const project = copyOf('manual', { 'node_modules/': '' });
  fs.symlinkSync(ROOT, project.path('node_modules/playbook-runner'));
  expect((await project.runner(['play', 'tour.yml', '-i', 'inventory'])).succeeded().recap.a).toMatchObject({ ok: 4 });
  expect([project.read('motd'), project.mode('motd')]).toEqual(['Hi!!\n', '0600']);
  expect((await project.run([process.execPath, 'deploy.mjs'])).succeeded().stdout).toBe('a changed\n');
  expect(project.read('gitconfig')).toContain("name = Ada O'Neill");
  const tested = await project.run([process.execPath, '--test', 'tests/git_setting.test.mjs']);
  expect(tested.succeeded().stdout).toMatch(/pass 1\b/);
});
