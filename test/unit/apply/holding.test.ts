import { expect, test } from 'vitest';
import { playbook } from '../../support/project.ts';
import { apply, resultsOf, savePlan, site } from './support.ts';

/** Each case is a host. `meddle` runs first, and the step called `held` must then be stopped. */
const CASES: Record<string, [meddle: string, held: object, said: string]> = {
  ok: [
    'echo x >>same',
    { copy: { content: 'same\n', dest: 'same' } },
    'called this step ok, but it would make a change',
  ],
  otherwise: ['echo x >>same', { lineinfile: { path: 'same', line: 'new' } }, 'the plan showed another change (file:'],
  skipped: ['rm same', { command: 'touch made', when: 'not found.stat.exists' }, 'called this step skipped'],
  creates: ['rm same', { command: 'touch made creates=same' }, 'called this step ok, but it would run'],
  job: ['rm same', { command: 'touch made creates=same', async: 30, poll: 0 }, 'but it would run'],
  arguments: ['echo x >>same', { command: 'touch made {{ found.stat.size }}' }, 'with other arguments'],
  item: [
    'echo x >>same',
    { command: 'touch {{ "made" if item else "x" }}', loop: '{{ range(found.stat.size - 4) }}' },
    'does not have this step',
  ],
  include: ['rm same', { include_tasks: '../more.yml', when: 'not found.stat.exists' }, 'does not have this step'],
  module: ['rm same', { marker: {} }, 'called this step ok, but it would run'],
};

test.concurrent('a host stops at a change that a command brought about, and nothing excuses that', async () => {
  const project = site({
    inventory: Object.keys(CASES)
      .map((name) => `${name} ansible_connection=local\n`)
      .join(''),
    '.gitignore': 'same\n',
    'more.yml': '- { name: held, command: touch made }',
    'modules/marker.ts': `
      import { defineModule, sh } from 'playbook-runner';
      export default defineModule({
        name: 'marker', summary: '', args: {}, runsInCheckMode: true,
        async run(_, host, task) {
          const changed = (await host.query(sh\`test -e same\`, { ok: 'any' })).rc !== 0;
          if (changed && !task.check) await host.run(sh\`touch made\`);
          return { result: { changed } };
        },
      });`,
  });
  for (const [name, [meddle, held]] of Object.entries(CASES)) {
    const after = [{ command: 'touch after' }];
    const excused = {
      name: 'held',
      ...held,
      ignore_errors: true,
      ...(!('include_tasks' in held) && { failed_when: false }),
    };
    const tasks = [
      { shell: meddle },
      { stat: { path: 'same' }, register: 'found' },
      { block: [excused], rescue: after, always: after },
      ...after,
    ];
    project.write({
      [`${name}/play.yml`]: JSON.stringify([{ hosts: name, gather_facts: false, tasks }]),
      [`${name}/same`]: 'same\n',
    });
  }
  const stopped = await Promise.all(
    Object.keys(CASES).map(async (name) => {
      const env = { RUNNER_LOCK_FOLDER: project.path(name) };
      await project.runner(['plan', `${name}/play.yml`, '-i', 'inventory', '-M', 'modules', '--out', `${name}.plan`]);
      return [name, await project.runner(['apply', `${name}.plan`], { env })] as const;
    }),
  );
  for (const [name, run] of stopped) {
    expect(run.stdout + run.stderr, name).toContain(CASES[name]![2]);
    expect(run, name).toMatchObject({ status: 2, recap: { [name]: { failed: 1, rescued: 0, ignored: 0 } } });
    expect([project.exists(`${name}/made`), project.exists(`${name}/after`)], name).toEqual([false, false]);
  }
  expect([project.read('ok/same'), project.read('otherwise/same')]).toEqual(['same\nx\n', 'same\nx\n']);
});

test.concurrent('unknown tasks do what they find and are marked, and the others stay held', async () => {
  const project = site({
    'chosen.yml': '- { name: included, copy: { content: x, dest: host/included }, notify: handler }',
    'host/same': 'same',
    'site.yml': playbook(
      `
      - { name: ask, shell: echo chosen; echo x >host/same, register: answer }
      - { name: content, copy: { content: '{{ answer.stdout }}', dest: host/content } }
      - { name: loop, file: { path: 'host/{{ item }}', state: directory }, loop: '{{ answer.stdout_lines }}' }
      - include_tasks: '{{ answer.stdout }}.yml'
      - meta: flush_handlers
      - { name: held, copy: { content: same, dest: host/same } }
      `,
      { handlers: [{ name: 'handler', command: 'true' }] },
    ),
  });
  await savePlan(project);
  const run = await apply(project, '--output', 'ndjson');
  const results = resultsOf(run).filter(({ silent }) => !silent);
  expect(results.map(({ name, status, unplanned }) => [name, status, unplanned])).toEqual([
    ['ask', 'changed', undefined],
    ['content', 'changed', true],
    ['loop', 'changed', true],
    ['included', 'changed', true],
    ['handler', 'changed', true],
    ['held', 'failed', undefined],
  ]);
  expect(JSON.parse(run.stdout.split('\n')[0]!).plan).toEqual({ file: 'release.plan', digest: expect.any(String) });
  expect((await apply(project, '--resume')).stderr).toContain('Plan again');
  expect((await project.play(['--resume'])).stderr).toContain('it had a saved plan to keep to');
});

test.concurrent.each([{ serial: 2 }, { strategy: 'free' }])(
  'a whole site lines up with its plan: %j',
  async (keywords) => {
    const project = site({
      inventory: 'h[1:3] ansible_connection=local\n',
      'tree/a': 'a',
      'tree/deep/b': '\0b',
      'part.yml': `
      - copy: { content: '{{ part }}', dest: '{{ own }}/{{ part }}' }
        notify: restart
      - { shell: 'echo {{ part }} >>{{ own }}/log', when: part != 'two' }
      `,
      'site.yml': playbook(
        `
      - file: { path: '{{ own }}/deep', state: directory }
      - { include_tasks: part.yml, loop: [one, two, one], loop_control: { loop_var: part } }
      - meta: flush_handlers
      - { lineinfile: { path: '{{ own }}/list', line: '{{ item }}', create: true }, loop: [x, y, x], notify: restart }
      - copy: { src: tree, dest: '{{ own }}' }
      - { file: { path: host/shared, state: directory }, delegate_to: localhost }
      - { lineinfile: { path: host/shared/all, line: '{{ inventory_hostname }}', create: true }, delegate_to: localhost }
      - { command: touch host/made creates=host/made, delegate_to: localhost }
      - { shell: 'echo >>{{ own }}/tries; [ $(wc -l <{{ own }}/tries) = 2 ]', retries: 2, delay: 0 }
      - block: [{ shell: 'echo >>{{ own }}/rounds; [ $(wc -l <{{ own }}/rounds) = 2 ]' }]
        retries: 2
        delay: 0
      - block: [command: 'false']
        rescue: [copy: { content: x, dest: '{{ own }}/rescued' }]
      - { command: 'touch {{ own }}/job', async: 30, poll: 1 }
      `,
        {
          ...keywords,
          vars: { own: 'host/sites/{{ inventory_hostname }}' },
          handlers: [{ name: 'restart', shell: 'echo restart >>{{ own }}/log' }],
        },
      ),
    });
    await savePlan(project);
    (await apply(project)).succeeded();
    expect(project.read('host/sites/h3/log')).toBe('one\none\nrestart\nrestart\n');
    expect(project.read('host/shared/all').split('\n').sort()).toEqual(['', 'h1', 'h2', 'h3']);
    expect(['rescued', 'job', 'tree/deep/b'].every((name) => project.exists(`host/sites/h2/${name}`))).toBe(true);
  },
);
