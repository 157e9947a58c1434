import fs from 'node:fs';
import { expect, test } from 'vitest';
import { playbook, scratchProject } from '../../support/project.ts';

/** Runs a module with these members. Its code has `touch(name)`, an operation, and `then(plan)`, a stage that reads nothing. */
async function trial(members: string, flags: string[] = [], files = {}) {
  const project = scratchProject({
    ...files,
    'modules/trial.ts': `
      import { applyChanges, defineModule, inspectFile, planCommand, planFile, sh } from 'playbook-runner';
      const touch = (name) => planCommand({ subject: name, after: name, script: sh\`echo made | tee -a \${name}\` });
      const then = (plan) => ({ read() {}, plan: () => ({ changes: [], ...plan }) });
      export default defineModule({ name: 'trial', summary: '', args: {}, ${members} });`,
    'site.yml': playbook(`
      - { trial: {}, register: result, ignore_errors: true }
      - { name: show, debug: { var: result } }
    `),
  });
  const { result } = (await project.play(flags)).succeeded().task('show').result as { result: Record<string, unknown> };
  return { result, made: ['a', 'b', 'c'].filter((name) => project.exists(name)), project };
}

const STAGED = (more = '') => `read() {}, plan() {
  const first = touch('a');
  const next = {
    read: async (host, outputOf) => ({ said: outputOf(first)?.stdout ?? null, seen: (await inspectFile(host, 'a')).exists }),
    plan: (result) => ({ changes: [], result }),
  };
  return { changes: [first], result: { seen: 'early', kept: 1 }, report: () => ({ reported: true }), next, ${more} };
}`;

test('a later stage sees what an earlier one did, and their results add up', async () => {
  const { result } = await trial(STAGED(), ['--diff']);
  expect(result).toMatchObject({ changed: true, said: 'made\n', seen: true, kept: 1, reported: true });
  expect(result.diff).toEqual({ before_header: 'a', after_header: 'a', before: '', after: 'a' });
});

test('check mode goes on with the host as it is, or to the preview, and passes over a problem', async () => {
  expect(await trial(STAGED("problem: { message: 'no' }"), ['--check'])).toMatchObject({
    result: { changed: true, failed: false, said: null, seen: false },
    made: [],
  });
  const { result } = await trial(STAGED('preview: { result: { guess: 1 } }'), ['--check']);
  expect(result).toEqual({ changed: true, failed: false, seen: 'early', kept: 1, guess: 1 });
});

test.each([
  ['a problem', `changes: [touch('a')], problem: { message: 'no' }`, { failed: true, msg: 'no' }, []],
  [
    'a stage that only prepares',
    `changes: [touch('a')], result: { changed: false }, next: then({})`,
    { changed: false },
    ['a'],
  ],
  [
    'a delegation',
    `changes: [touch('a')], next: { module: 'copy', args: { content: 'x', dest: './b' } }`,
    { changed: true, size: 1 },
    ['a', 'b'],
  ],
  [
    'a rescue',
    `changes: [touch('a')], next: then({ changes: [touch('b')], problem: { message: 'c' } }),
     rescue: (error) => then({ changes: [touch(error.message)] })`,
    { failed: true, msg: 'c' },
    ['a', 'c'],
  ],
])('%s', async (_, plan, result, made) => {
  expect(await trial(`read() {}, plan: () => ({ ${plan} })`)).toMatchObject({ result, made });
});

test('a stale stage is repeated without those before it, and what it had done still counts', async () => {
  const { result, project } =
    await trial(`read() {}, plan: () => ({ changes: [touch('a')], result: { changed: false }, next: {
    read: (host) => inspectFile(host, 'b'),
    plan: (file) => ({ changes: file.exists ? [] : [touch('b'), ...planFile(file, { content: 'lost' })] }),
  } })`);
  expect([result.changed, project.read('a'), project.read('b')]).toEqual([true, 'made\n', 'made\n']);
});

test('an action whose write is stale fails, and is not run again', async () => {
  const { result, project } = await trial(`async run(_, host) {
    return { result: await applyChanges([touch('a'), ...planFile(await inspectFile(host, 'a'), { content: 'lost' })], host) };
  }`);
  expect([result.msg, project.read('a')]).toEqual(['a was changed by something else after it was read', 'made\n']);
});

const COPY = "task.call('copy', { content: 'x', dest: './a' })";

test.each([
  ['host.run', 'read: (_, host) => host.run(sh`touch a`)', []],
  ['host.run in check mode', 'read: (_, host) => host.run(sh`touch a`)', ['--check']],
  ['task.call', `read: (_, host, task) => ${COPY}`, []],
  ['task.call in check mode', `read: (_, host, task) => ${COPY}`, ['--check']],
  ['a command', "read: (_, host, task) => task.call('command', { cmd: 'touch a' })", []],
  ['the cluster step', "read() {}, cluster: ({ ask }) => ask(['a'], (host) => host.run(sh`touch a`))", []],
])('reading cannot change the host through %s', async (_, members, flags) => {
  const { result, made } = await trial(`${members}, plan: () => ({ changes: [] })`, flags);
  expect([result.msg, made]).toEqual([expect.stringContaining('while reading'), []]);
});

test('reading may call a module that only looks, and applying may call any', async () => {
  const members = `read: (_, host, task) => task.call('stat', { path: '.' }),
    plan: (_, { result }, task) => ({ changes: [{ subject: 'a', apply: async () => void (await ${COPY}) }], result })`;
  expect(await trial(members)).toMatchObject({ result: { stat: { isdir: true } }, made: ['a'] });
});

test('a temporary file lasts through the stages, and no longer', async () => {
  const { project } = await trial(`read: (_, host) => host.temporaryFile('x'.repeat(100000)), plan: (_, path) => ({
    changes: [touch('c')],
    next: then({ changes: [planCommand({ subject: 'a', script: sh\`cp \${path} a; ln -s \${path} link\` })] }),
  })`);
  expect(project.read('a')).toHaveLength(100000);
  project.write({ 'site.yml': playbook('- trial:\n- { name: look, stat: { path: link, follow: true } }') });
  fs.rmSync(project.path('link'));
  expect((await project.play(['-v'])).succeeded().task('look').result).toMatchObject({ stat: { exists: false } });
});

test('a loop reads a slow stage once for each item, and never ahead of its turn', async () => {
  const project = scratchProject({
    'modules/trial.ts': `
      import { arg, defineModule, planCommand, sh } from 'playbook-runner';
      export default defineModule({ name: 'trial', summary: '', args: { n: arg.string() }, read() {}, plan: ({ n }) => ({
        changes: [],
        next: {
          slow: true,
          read: (host) => host.query(sh\`echo read \${n} >>log\`),
          plan: () => ({ changes: [planCommand({ subject: n, script: sh\`echo apply \${n} >>log\` })] }),
        },
      }) });`,
    'site.yml': playbook(`- { trial: { n: '{{ item }}' }, loop: [a, b] }`),
  });
  (await project.play()).succeeded();
  expect(project.read('log')).toBe('read a\napply a\nread b\napply b\n');
});
