import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { RUNNER } from '../../support/process.ts';
import { dedent, playbook, scratchProject, type ProjectFolder } from '../../support/project.ts';

const TWO_HOSTS = 'a ansible_connection=local\nb ansible_connection=local\n';
const lines = (project: ProjectFolder, name = 'log') => project.read(name).trim().split('\n');

function storedFiles(project: ProjectFolder) {
  const names = readdirSync(project.home, { recursive: true, encoding: 'utf8' }).map((name) =>
    join(project.home, name),
  );
  return names.filter((path) => path.endsWith('.ndjson'));
}

describe.concurrent('--resume', () => {
  test('goes on with results, facts and pending handlers, and repeats nothing', async () => {
    const project = scratchProject({
      inventory: TWO_HOSTS,
      'site.yml': `
        - hosts: all
          gather_subset: [min]
          tasks:
            - shell: echo first >> {{ inventory_hostname }}; echo token
              register: first
              notify: restart
            - set_fact: { lot: '{{ 1000000000 | random }}' }
            - shell: echo {{ lot }} > {{ inventory_hostname }}.lot
            - shell: test {{ inventory_hostname }}{{ item }} != b2 -o -e fixed && echo item{{ item }} >> {{ inventory_hostname }}
              loop: [1, 2, 3]
            - name: last
              shell: echo {{ first.stdout }} {{ ansible_facts.system }} >> {{ inventory_hostname }}; grep -x {{ lot }} {{ inventory_hostname }}.lot
          handlers:
            - name: restart
              shell: echo restart >> {{ inventory_hostname }}
      `,
    });
    expect((await project.play()).status).toBe(2);
    project.write({ fixed: '' });
    (await project.play(['--resume'])).succeeded();
    const last = expect.stringMatching(/^token \w+$/);
    expect(lines(project, 'a')).toEqual(['first', 'item1', 'item2', 'item3', last, 'restart']);
    expect(lines(project, 'b')).toEqual(['first', 'item1', 'item3', 'item2', last, 'restart']);
  });

  test('runs again from a step whose template was edited', async () => {
    const project = scratchProject({
      'conf.j2': 'broken\n',
      'site.yml': playbook(`
        - shell: echo before >> log
        - template: { src: conf.j2, dest: conf }
        - shell: echo after >> log
        - command: grep -q sound conf
      `),
    });
    expect((await project.play()).status).toBe(2);
    project.write({ 'conf.j2': 'sound\n' });
    const resumed = (await project.play(['--resume'])).succeeded();
    expect(resumed.stderr).toContain('"template" is new or has changed');
    expect(lines(project)).toEqual(['before', 'after', 'after']);
  });

  test('notices a variable that only a template reads, and not an added debug or a removed task', async () => {
    const tasks = (middle: string) => `
      - shell: echo {{ now().timestamp() }} >> times
      - ${middle}
      - shell: echo kept >> log
      - template: { src: conf.j2, dest: conf }
      - command: grep -q sound conf
    `;
    const project = scratchProject({ 'conf.j2': '{{ word }}\n', 'site.yml': playbook(tasks('command: echo gone')) });
    expect((await project.play(['-e', 'word=broken'])).status).toBe(2);
    project.write({ 'site.yml': playbook(tasks('debug: msg=added')) });
    (await project.play(['-e', 'word=sound', '--resume'])).succeeded();
    expect(lines(project)).toEqual(['kept']);
    expect(lines(project, 'times')).toHaveLength(1);
  });

  test('replays a rescued failure, and goes back to one whose rescue failed', async () => {
    const project = scratchProject({
      'site.yml': playbook(`
        - block: [{ shell: echo try1 >> log; exit 1 }]
          rescue: [{ shell: echo rescue1 >> log }]
        - block:
            - shell: echo step >> log
            - shell: echo try2 >> log; test -e fixed
          rescue: [{ shell: echo rollback >> log }, { fail: }]
          always: [{ shell: echo always >> log }]
      `),
    });
    expect((await project.play()).status).toBe(2);
    project.write({ fixed: '' });
    (await project.play(['--resume'])).succeeded();
    expect(lines(project).join(' ')).toBe('try1 rescue1 step try2 rollback always try2 always');
  });

  test('does not repeat a run_once step that another host ran', async () => {
    const project = scratchProject({
      inventory: TWO_HOSTS,
      'site.yml': playbook(`
        - command: test {{ inventory_hostname }} = b -o -e fixed
        - { shell: echo once >> log; echo shared, run_once: true, register: once }
        - shell: echo {{ inventory_hostname }} {{ once.stdout }} >> log
      `),
    });
    expect((await project.play()).status).toBe(2);
    project.write({ fixed: '' });
    (await project.play(['--resume'])).succeeded();
    expect(lines(project)).toEqual(['once', 'b shared', 'a shared']);
  });

  test('gives a block that ran out of tries all of them again', async () => {
    const project = scratchProject({
      'site.yml': playbook(`
        - shell: echo before >> log
        - block:
            - shell: echo {{ item }} >> log; test {{ item }} = x -o -e fixed
          loop: [x, y]
          retries: 1
          delay: 0
      `),
    });
    expect((await project.play()).status).toBe(2);
    project.write({ fixed: '' });
    (await project.play(['--resume'])).succeeded();
    expect(lines(project).join(' ')).toBe('before x y y y');
  });

  test('stores no secret, goes on where none is needed, and says so where one is', async () => {
    const project = scratchProject({ password: 'open sesame\n' });
    const vault = ['--vault-password-file', 'password'];
    const sealed = await project.runner(['vault', 'encrypt_string', ...vault, '--name', 'key', 'swordfish-42']);
    project.write({ 'secrets.yml': sealed.succeeded().stdout });
    const site = (last: string) =>
      playbook(
        `
          - { name: "say {{ key }}", shell: "echo {{ key }} | tee secret; echo run >> log", register: said }
          - { slurp: { src: secret }, register: slurped }
          - { command: echo quiet-words, register: quiet, no_log: true }
          - set_fact: { derived: '{{ quiet.stdout }}' }
          - shell: test -n {{ derived }} && echo used >> log
          - command: test -e fixed
          - debug: { msg: "${last}" }
        `,
        { vars_files: ['secrets.yml'] },
      );
    project.write({ 'site.yml': site('{{ [said.rc, quiet is changed, key | length] }}') });
    expect((await project.play(vault)).status).toBe(2);
    const stored = storedFiles(project).map((path) => readFileSync(path, 'utf8'));
    expect(stored).toHaveLength(2);
    expect(stored.join()).not.toMatch(new RegExp(`swordfish|quiet-words|${btoa('swordfish-42')}`));
    expect(storedFiles(project).map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o600]);

    project.write({ fixed: '' });
    expect((await project.play([...vault, '--resume'])).succeeded().task('debug').result).toEqual({
      msg: [0, true, 12],
    });
    project.write({ 'site.yml': site("{{ said.stdout | default('a guess') }}") });
    const needy = await project.play([...vault, '--resume']);
    expect([needy.status, needy.stderr]).toEqual([
      2,
      expect.stringContaining('was secret and so is not in the journal'),
    ]);
    expect(lines(project)).toEqual(['run', 'used']);
  });

  test('refuses without a journal, and a journal that cannot be written is a warning', async () => {
    const project = scratchProject({ 'site.yml': playbook('- shell: echo run >> log'), blocked: '' });
    (await project.play([], { env: { RUNNER_JOURNAL: 'false' } })).succeeded();
    const refused = await project.play(['--resume']);
    expect([refused.status, refused.stderr]).toEqual([1, expect.stringContaining('error[no-journal]')]);
    const unwritable = await project.play([], { env: { RUNNER_STATE_DIR: project.path('blocked/state') } });
    expect(unwritable.succeeded().stderr).toContain('warning[journal-unwritable]');
    expect(lines(project)).toEqual(['run', 'run']);
  });
});

// Each step notes its name. A step that `stops` names first ends the run, once, and so before it has noted anything.
const STEP = `#!/bin/sh
for how in fail INT KILL; do
  rm "stops/$how-$1-$2" 2>/dev/null || continue
  [ $how = fail ] || { kill -$how "$(cat pid)"; sleep 30; }
  exit 1
done
echo "$2" >> "log-$1"
echo "$2"
`;

const step = (name: string, more = '') =>
  `{ command: "./step {{ inventory_hostname }} ${name}"${more && `, ${more}`} }`;

const STOPPABLE = {
  step: STEP,
  inventory: TWO_HOSTS,
  'site.yml': dedent(`
    - hosts: all
      gather_facts: false
      serial: 1
      roles: [app]
      tasks:
        - include_tasks: more.yml
          loop: [x, y]
        - block: [${step('in-{{ item }}', 'notify: second')}]
          loop: [1, 2]
        - block: [{ fail: }]
          rescue: [${step('rescue')}]
        - ${step('after-{{ made.stdout }}')}
      handlers: [${step('second', 'name: second')}]
  `),
  'more.yml': `- ${step('more-{{ item }}')}\n`,
  'roles/app/tasks/main.yml': `- ${step('role', 'register: made, notify: first')}\n- ${step('{{ item }}', 'loop: [one, two]')}\n`,
  'roles/app/handlers/main.yml': `- ${step('first', 'name: first')}\n`,
};
const STEPS = 'role one two more-x more-y in-1 in-2 rescue after-role first second'.split(' ');

const stop = fc.tuple(fc.constantFrom('fail', 'INT', 'KILL'), fc.constantFrom('a', 'b'), fc.constantFrom(...STEPS));
const campaigns = fc.sample(
  fc.uniqueArray(stop, { minLength: 1, maxLength: 3, selector: ([, host, name]) => host + name }),
  {
    seed: 11,
    numRuns: Number(process.env.RESUME_CAMPAIGNS ?? 8),
  },
);

test.concurrent.each(campaigns.map((stops) => [stops.map((one) => one.join('-'))]))(
  'a run stopped at %j and resumed ends as an unbroken one',
  async (stops) => {
    const project = scratchProject({ ...STOPPABLE, ...Object.fromEntries(stops.map((name) => [`stops/${name}`, ''])) });
    const play = (flags: string) =>
      project.run([
        'sh',
        '-c',
        `echo $$ > pid; exec "$@" ${flags}`,
        'sh',
        ...RUNNER,
        'play',
        'site.yml',
        '-i',
        'inventory',
      ]);
    let run = await play('');
    for (let resumes = 0; run.status !== 0 && resumes < stops.length; resumes++) {
      const wasCut = run.status !== 2;
      run = await play('--resume');
      expect(run.stderr.includes('was in flight on')).toBe(wasCut);
    }
    expect(run.status).toBe(0);
    expect(readdirSync(project.path('stops'))).toEqual([]);
    for (const host of ['a', 'b']) expect(lines(project, `log-${host}`).sort()).toEqual(STEPS.toSorted());
  },
);
