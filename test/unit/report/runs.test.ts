// Real runs of the built command.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { ENTRY_SCHEMAS } from '../../../src/report/formats/schemas.ts';
import { Ajv } from 'ajv';
import { RUNNER } from '../../support/process.ts';
import { playbook, scratchProject, type ProjectFolder } from '../../support/project.ts';

const hosts = (pattern: string) => `${pattern} ansible_connection=local\n`;
const PLAY = [...RUNNER, 'play', 'site.yml', '-i', 'inventory'];

function records(project: ProjectFolder): string[] {
  const runs = `${project.home}/.local/state/runner/runs`;
  return fs.readdirSync(runs).map((id) => `${runs}/${id}`);
}

function start(project: ProjectFolder, ...args: string[]) {
  const child = spawn(PLAY[0]!, [...PLAY.slice(1), ...args], { cwd: project.dir, env: project.env });
  return { child, closed: once(child, 'close'), lines: createInterface({ input: child.stdout }) };
}

test.concurrent('a vault value is in no output, log, record, report or page', async () => {
  const project = scratchProject({
    password: 'open sesame',
    'vault.yml': `token: it's "hunter22"\nkey: "-- hunter22 begins\\nab\\n-- hunter22 ends"\n`,
    'site.yml': playbook(
      `
      - { name: 'Use {{ token }}', debug: { msg: '{{ item | to_json }}' }, loop: ['{{ token }}', '{{ key }}'] }
      - copy: { dest: '{{ playbook_dir }}/out', content: "{{ key }}\\n{{ token }}\\n" }
      - shell: 'cat {{ playbook_dir }}/out; echo {{ token | quote }} >&2; false'
      `,
      { vars_files: ['vault.yml'] },
    ),
  });
  const vault = ['--vault-password-file', 'password'];
  (await project.runner(['vault', 'encrypt', 'vault.yml', ...vault])).succeeded();
  const flags = [...vault, '--diff', '--stream', '-vvv', '--junit', 'junit.xml'];

  const shown = await project.play(flags, {
    env: { RUNNER_SHOW_SECRETS: '1', RUNNER_HISTORY_DETAILS: '1', ANSIBLE_LOG_PATH: 'log' },
  });
  expect(shown.stdout).toContain('+-- hunter22 begins');
  const report = await project.runner(['report', '--html', 'page.html']);
  const stored = ['log', 'junit.xml', 'page.html', `${records(project)[0]}/events.ndjson`];
  const texts = [report.stdout, ...stored.map((name) => project.read(name))];
  const masked = await project.play(flags);
  for (const text of [...texts, masked.stdout + masked.stderr]) {
    expect(text).toMatch(/[^*]\*{8}[^*]/);
    expect(text).not.toContain('hunter22');
  }
});

describe.concurrent('formats for programs', () => {
  const project = (seconds = 0) =>
    scratchProject({
      inventory: hosts('[a:b]'),
      'site.yml': playbook(
        `
        - { name: say, debug: { msg: [1.0, 12345678901234567890] } }
        - { name: count, set_stats: { data: { seen: 1 } } }
        - { name: run, shell: 'sleep ${seconds}; echo {{ item }}', loop: [x], failed_when: inventory_hostname == 'b' }
        `,
        { name: 'p', strategy: 'free' },
      ),
    });

  test('json has the shape of the callback', async () => {
    // Long enough that no hiccup makes another task the slowest.
    const { stdout, stderr, status } = await project(2).play(['--output', 'json', '--stream', '--slowest', '1']);
    const time = expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$/);
    const head = (name: string) => ({ name, id: expect.any(String), duration: { start: time, end: time } });
    expect(JSON.parse(stdout)).toMatchObject({
      plays: [
        {
          play: { ...head('p'), path: expect.stringMatching(/\/site\.yml:1$/) },
          tasks: [
            { task: head('say'), hosts: { a: { action: 'debug', changed: false }, b: {} } },
            { task: head('count') },
            { task: head('run'), hosts: { a: { results: [{ stdout: 'x' }] }, b: { failed: true } } },
          ],
        },
      ],
      stats: { b: { ok: 2, failures: 1, changed: 0, ignored: 0, rescued: 0, skipped: 0, unreachable: 0 } },
      custom_stats: {},
      global_custom_stats: { seen: 2 },
    });
    expect(stdout).toMatch(/1\.0,\s+12345678901234567890/);
    expect(stderr).toMatch(
      / {2}a \| x\n.*SLOWEST TASKS \*+\n +\S+s {2}run {2}\(slowest on [ab], site\.yml:\d+:\d+\)\n$/s,
    );
    expect(status).toBe(2);
  });

  test('every line of ndjson is an event of version 1', async () => {
    const { stdout } = await project().play(['--output', 'ndjson', '--stream', '--limit', 'b']);
    const events = stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    const ajv = new Ajv();
    for (const event of events) expect(ajv.validate(ENTRY_SCHEMAS.get(event.event)!, event) && event.v).toBe(1);
    expect(events.map(({ event }) => event).join(' ')).toBe(
      `run-start play-start ${'task-start result task-end '.repeat(2)}task-start output item result task-end recap run-end`,
    );
    expect(events.at(-1)).toMatchObject({ exitCode: 2, hosts: 1, failed: 1 });
  });

  test('a JUnit file that cannot be written stops the run before it starts', async () => {
    const run = await project().play(['--junit', 'site.yml/junit.xml']);
    expect(run).toMatchObject({ status: 1, stdout: '', stderr: expect.stringContaining('error[file-unwritable]') });
  });
});

describe.concurrent('while a command runs', () => {
  const waiting = () =>
    scratchProject({
      'site.yml': playbook(`
        - { name: first, debug: }
        - name: wait
          shell: 'cd {{ playbook_dir }}; echo early; while [ -e site.yml -a ! -e go ]; do sleep 0.05; done'
        - command: touch {{ playbook_dir }}/done
      `),
    });

  test('--stream shows its line, and the run goes on when the reader leaves', async () => {
    const project = waiting();
    const { child, closed, lines } = start(project, '--stream');
    for await (const line of lines) if (line === '  a | early') break;
    child.stdout.destroy();
    project.write({ go: '' });
    expect(await closed).toEqual([0, null]);
    expect(project.exists('done')).toBe(true);
  });

  test('kill -9 leaves a record that names the task', async () => {
    const project = waiting();
    const { child, closed, lines } = start(project, '--stream');
    for await (const line of lines) if (line === '  a | early') break;
    await expect
      .poll(() => project.read(`${records(project)[0]}/events.ndjson`), { timeout: 60_000 })
      .toContain('wait');
    child.kill('SIGKILL');
    project.write({ go: '' });
    child.stdout.resume();
    await closed;
    const { stdout, stderr } = await project.runner(['report']);
    expect(stdout).toMatch(/› wait .*\n {2}no result: a\n.*PLAY RECAP.*ok=1 /s);
    expect(stderr).toContain('warning[run-unfinished]');
  });
});

test.concurrent('the history can be turned off, and one that cannot be written is only a warning', async () => {
  const project = scratchProject({ 'site.yml': playbook('- debug:') });
  (await project.play([], { env: { RUNNER_JOURNAL: 'false' } })).succeeded();
  expect(fs.readdirSync(project.home)).toEqual([]);
  const run = await project.play([], { env: { XDG_STATE_HOME: project.path('site.yml') } });
  expect(run.succeeded().stderr.match(/warning\[history-unwritable]/g)).toHaveLength(1);
});

test.concurrent('the merged report of slices is that of one whole run', async () => {
  const files = {
    inventory: hosts('h[1:9]'),
    'odd.yml': '- { name: odd, assert: { that: n | int != 7 } }',
    'even.yml': '- { name: even, debug: { var: n } }',
    'site.yml': `
      - hosts: h1
        gather_facts: false
        tasks: [{ name: alone, fail: , ignore_errors: true }]
      - name: batches
        hosts: all
        serial: 4
        gather_facts: false
        vars: { n: '{{ inventory_hostname[1] }}' }
        tasks:
          - include_tasks: "{{ ['even', 'odd'][n | int % 2] }}.yml"
          - block: [{ name: caught, fail: , when: n == '3' }]
            rescue: [{ name: rescue, debug: }]
          - { name: last, fail: { msg: '{{ item }}' }, loop: [x, y], when: n in '24' }
    `,
  };
  const [whole, sliced] = [scratchProject(files), scratchProject(files)];
  await whole.play();
  for (const index of [3, 1, 2]) await sliced.play(['--slice', `${index}/3`, '--rollout=1', '--independent-slices']);
  const expected = (await whole.runner(['report', '--html', 'page.html'])).succeeded();
  const merged = (await sliced.runner(['report', ...records(sliced), '--html', 'page.html'])).succeeded();
  expect(merged.stdout).toBe(expected.stdout);
  expect(merged.stdout.match(/^ {2}failed: .*/gm)).toEqual([
    '  failed: h7',
    '  failed: h2, h4 (item=#1)',
    '  failed: h2, h4 (item=#2)',
  ]);
  const grid = (project: ProjectFolder) =>
    JSON.parse(/id="data"[^>]*>(.*)<\/script>/.exec(project.read('page.html'))![1]!).tasks.map(
      ({ name, endings, notes }) => ({ name, endings, notes }),
    );
  expect(grid(sliced)).toEqual(grid(whole));

  const partial = await sliced.runner(['report', ...records(sliced).slice(1)]);
  expect(partial).toMatchObject({ status: 1, stderr: expect.stringContaining('missing 1 slice: 3/3') });
});

test.concurrent('a record of version 1 still opens', async () => {
  const sample = fileURLToPath(new URL('fixtures/record-v1.ndjson', import.meta.url));
  const { stdout } = (await scratchProject().runner(['report', sample])).succeeded();
  expect(stdout).toBe(fs.readFileSync(sample.replace('.ndjson', '.txt'), 'utf8'));
});
