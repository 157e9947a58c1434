import fs from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { filesOn, PAGES, readOwnFile } from '../../support/manual.ts';
import { playbook, scratchProject } from '../../support/project.ts';

const PACKAGE = fileURLToPath(new URL('../../..', import.meta.url));
// The built files, which find the command beside them.
const { runPlaybook }: typeof import('../../../src/api/run.ts') = await import(`${PACKAGE}dist/run.js`);
const { tryModule }: typeof import('../../../src/api/testing.ts') = await import(`${PACKAGE}dist/testing.js`);

test('the top of modules/ has only folders, since runner started in this repository takes files there for modules', () => {
  expect(fs.readdirSync(`${PACKAGE}modules`).filter((name) => name.endsWith('.ts'))).toEqual([]);
});

describe('runner init', () => {
  test('writes a project that runs, and overwrites nothing', async () => {
    const project = scratchProject();
    const refused = await project.runner(['init']);
    expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining('would overwrite inventory') });
    expect(fs.readdirSync(project.dir)).toEqual(['inventory']);
    fs.rmSync(project.path('inventory'));
    (await project.runner(['init'])).succeeded();
    expect(await project.play()).toMatchObject({ status: 0, stderr: '', recap: { localhost: { ok: 4, changed: 2 } } });
    expect(project.read('out/index.html')).toContain('Hello from localhost');
  });

  test('module writes a module and a test, and its advice works as printed', async () => {
    const project = scratchProject();
    const { stdout } = (await project.runner(['init', 'module', 'greeting'])).succeeded();
    const commands = stdout.match(/^ {2}.*/gm)!.join('\n');
    const followed = await project.run([
      'sh',
      '-ec',
      `runner() { node "$0" "$@"; }\n${commands}`,
      `${PACKAGE}dist/runner.js`,
    ]);
    expect(followed.succeeded().stdout).toMatch(/pass 1[^]*\+Hello, world!/);
  });

  test.each(['../up', 'copy', 'when'])('module refuses the name %s', async (name) => {
    const project = scratchProject();
    expect((await project.runner(['init', 'module', name])).stderr).toContain('error[bad-name]');
    expect(fs.readdirSync(project.dir)).toEqual(['inventory']);
  });
});

describe("the manual's code", () => {
  test('has the right types, and like the built-in modules needs only the declarations that are shipped', async () => {
    const config = {
      extends: `${PACKAGE}tsconfig.json`,
      compilerOptions: { paths: {}, typeRoots: [`${PACKAGE}node_modules/@types`], declaration: true },
      include: ['.'],
    };
    const project = scratchProject({
      ...filesOn(...PAGES),
      'tsconfig.json': JSON.stringify(config),
      'package.json': '{"type": "module"}',
      'node_modules/playbook-runner/package.json': fs.readFileSync(`${PACKAGE}package.json`, 'utf8'),
    });
    fs.cpSync(`${PACKAGE}modules`, project.path('built-in'), { recursive: true });
    for (const name of fs.readdirSync(`${PACKAGE}node_modules`))
      fs.symlinkSync(`${PACKAGE}node_modules/${name}`, project.path(`node_modules/${name}`));
    const tsc = `${PACKAGE}node_modules/.bin/tsc`;
    const types = project.path('node_modules/playbook-runner/dist/types');
    (await project.run([tsc, '-p', `${PACKAGE}scripts/tsconfig.types.json`, '--outDir', types])).succeeded();
    (await project.run([tsc])).succeeded();
  });

  test('comes with a description of every export', () => {
    const names = fs.readFileSync(new URL('pins/exports.txt', import.meta.url), 'utf8').match(/(?<=^ .*)\b\w+$/gm)!;
    const page = readOwnFile('docs/generated/sdk.md');
    expect(names.filter((name) => !page.includes(`\n### ${name}\n`))).toEqual([]);
  });
});

describe('tryModule', () => {
  const project = scratchProject({
    ...filesOn('docs/guides/writing-modules.md', 'docs/extending.md'),
    'modules/careless.ts': `
      import { arg, defineModule, fail, sh } from 'playbook-runner';
      export default defineModule({
        name: 'careless', summary: '', runsInCheckMode: true, args: { path: arg.path({ required: true, doc: '' }) },
        async run({ path }, host) {
          console.log('a stray line');
          if ((await host.run(sh\`mkdir \${path}\`, { ok: 'any' })).rc) fail('it is there');
          return { result: { changed: true } };
        },
      });
    `,
  });
  const options = { env: project.env };

  test('gives the status and diff of each attempt', async () => {
    const args = { file: project.path('config'), key: 'user.name', value: 'Ada' };
    const { check, first, again } = await tryModule(project.path('modules/git_setting.ts'), args, options);
    expect([check.status, first.status, again.status]).toEqual(['changed', 'changed', 'ok']);
    expect(first.diff).toMatch(/^\+Ada$/m);
  });

  test('shows a module that acts in check mode, and takes arguments as data', async () => {
    const path = project.path('{{ "é" }}: #');
    const { check, first, again } = await tryModule(project.path('modules/careless.ts'), { path }, options);
    expect([check.status, first.status, again.result.msg]).toEqual(['changed', 'failed', 'it is there']);
    expect(fs.existsSync(path)).toBe(true);
  });

  test('throws if there is no such file or host', async () => {
    await expect(tryModule(project.path('modules/ping.ts'), {}, options)).rejects.toThrow('There is no module');
    const elsewhere = { ...options, inventory: project.path('inventory'), host: 'none' };
    await expect(tryModule(project.path('modules/elect.ts'), {}, elsewhere)).rejects.toThrow('exactly one host');
  });
});

describe('runPlaybook', () => {
  const project = scratchProject({
    'site.yml': playbook('- debug: { msg: "{{ count + 1 }} {{ phrase }}" }'),
    password: 'open sesame',
    'stuck.yml': playbook('- shell: echo started; sleep 250'),
    'slow.yml': playbook(
      '- shell: echo started\n- wait_for: { path: never }\n- file: { path: "{{ playbook_dir }}/late", state: touch }',
    ),
  });
  const options = { inventory: 'inventory', cwd: project.dir, env: project.env };
  async function eventsOf(name: string, more = {}) {
    const events = [];
    for await (const event of runPlaybook(name, { ...options, ...more })) events.push(event);
    return events;
  }

  test('keeps an integer that a number cannot hold', async () => {
    project.write({ 'large.yml': playbook('- debug: { msg: "{{ 2 ** 53 + 1 }}" }') });
    expect((await eventsOf('large.yml')).find(({ event }) => event === 'result').shown).toEqual({
      msg: 2n ** 53n + 1n,
    });
  });

  test('yields the events of a run, masked', async () => {
    const events = await eventsOf('site.yml', {
      extraVars: { count: 1, phrase: 'open sesame\u2028' },
      flags: ['--become-password-file=password'],
    });
    expect(events.map(({ event }) => event)).toEqual([
      'run-start',
      'play-start',
      'task-start',
      'result',
      'task-end',
      'recap',
      'run-end',
    ]);
    expect(events[3]).toMatchObject({ v: 1, host: 'a', status: 'ok', shown: { msg: '2 ********\u2028' } });
  });

  test('a run that cannot start ends in an error event, and a wrong call throws', async () => {
    expect((await eventsOf('none.yml')).at(-1)).toMatchObject({
      event: 'error',
      problem: { message: expect.stringContaining('none.yml') },
    });
    await expect(eventsOf('site.yml', { flags: ['--nonsense'] })).rejects.toThrow("unknown option '--nonsense'");
    await expect(eventsOf('site.yml', { limit: '' })).rejects.toThrow('must not be empty');
    await expect(eventsOf('site.yml', { cwd: project.path('none') })).rejects.toThrow('ENOENT');
    await expect(eventsOf('site.yml', { signal: AbortSignal.abort(new Error('too late')) })).rejects.toThrow(
      'too late',
    );
  });

  test('a signal while the inventory is read throws its reason', async () => {
    const own = scratchProject({ waits: '#!/bin/sh\ntouch waiting; while [ -e waiting ]; do sleep 0.1; done\n' });
    const controller = new AbortController();
    const loading = eventsOf('site.yml', { cwd: own.dir, inventory: 'waits', signal: controller.signal });
    await expect.poll(() => own.exists('waiting'), { timeout: 60_000 }).toBe(true);
    controller.abort(new Error('not now'));
    await expect(loading).rejects.toThrow('not now');
  });

  test('the kill signal ends a running command', async () => {
    const controller = new AbortController();
    let last;
    for await (last of runPlaybook('stuck.yml', { ...options, flags: ['--stream'], killSignal: controller.signal })) {
      if (last.event === 'output') controller.abort();
    }
    expect(last).toMatchObject({ event: 'run-end', interrupted: true, changed: 0 });
  });

  test('the signal stops a run, and so does leaving the loop', async () => {
    const controller = new AbortController();
    let last;
    for await (last of runPlaybook('slow.yml', { ...options, flags: ['--stream'], signal: controller.signal })) {
      if (last.event === 'output') controller.abort();
    }
    expect(last).toMatchObject({ event: 'run-end', interrupted: true });
    for await (const { event } of runPlaybook('slow.yml', { ...options, flags: ['--stream'] }))
      if (event === 'output') break;
    expect(project.exists('late')).toBe(false);
  });
});
