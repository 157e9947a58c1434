import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { dedent, playbook, scratchProject, type ProjectFolder } from '../../../support/project.ts';
import { failAndFix, journalsOf, logOf, playWithPid, TWO_HOSTS } from './support.ts';

const lines = (project: ProjectFolder, name = 'log') => project.read(name).trim().split('\n');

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

  test('writes a mended template again, if nothing has changed the host since', async () => {
    const project = scratchProject({
      'conf.j2': 'broken\n',
      'site.yml': playbook(`
        - shell: echo before >> log
        - template: { src: conf.j2, dest: conf }
        - stat: { path: conf }
        - command: grep -q sound conf
      `),
    });
    await failAndFix(project);
    project.write({ 'conf.j2': 'sound\n' });
    (await project.play(['--resume'])).succeeded();
    expect(logOf(project)).toBe('before');
  });

  test.for([
    ['a template that later changes relied on', { 'conf.j2': 'other' }, 'has been edited'],
    ['a variable that only a template reads', { 'group_vars/all.yml': 'word: other' }, 'other values in its template'],
    ['a change that is now skipped', { 'group_vars/all.yml': '{ word: one, wanted: false }' }, 'no longer part of'],
  ] as const)('refuses after an edit to %s', async ([, edit, reason]) => {
    const project = scratchProject({
      'conf.j2': '{{ word }}',
      'group_vars/all.yml': 'word: one',
      'site.yml': playbook(`
        - { template: { src: conf.j2, dest: conf }, when: wanted | default(true) }
        - shell: echo after >> log
        - shell: test -e fixed && echo last >> log
      `),
    });
    await failAndFix(project);
    project.write(edit);
    const refused = await project.play(['--resume']);
    expect([refused.status, project.read('conf'), logOf(project)]).toEqual([2, 'one', 'after']);
    expect(refused.stderr).toContain(reason);
  });

  test('goes on past the clock, chance, and edits that change no host', async () => {
    const tasks = (middle: string, name: string) => `
      - set_fact: { began: '{{ now() }}', ratio: '{{ 1.0 }}', lot: '{{ 1000000 | random }}' }
      - shell: echo {{ now().timestamp() }} >> times
      - ${middle}
      - { name: ${name}, shell: "echo {{ began.year > 2000 }} {{ began }} {{ ratio }} {{ lot }} | tee -a log > first" }
      - shell: test -e fixed && echo {{ began.year > 2000 }} {{ began }} {{ ratio }} {{ lot }} | cmp - first
    `;
    const project = scratchProject({ 'site.yml': playbook(tasks('stat: path=.', 'one')) });
    await failAndFix(project);
    project.write({ 'site.yml': playbook(tasks('debug: msg=added', 'two')) });
    (await project.play(['--resume'])).succeeded();
    expect([lines(project).length, lines(project, 'times').length]).toEqual([1, 1]);
  });

  test('runs a mended check again on a host that had passed it', async () => {
    const site = (check: string) =>
      playbook(`- { command: "${check}", changed_when: false }\n- shell: echo {{ inventory_hostname }} >> log`);
    const project = scratchProject({ inventory: TWO_HOSTS, 'site.yml': site('test {{ inventory_hostname }} = a') });
    await failAndFix(project);
    project.write({ 'site.yml': site('test -e fixed') });
    (await project.play(['--resume'])).succeeded();
    expect(logOf(project)).toBe('a b');
  });

  test('counts a replayed host among the members of a cluster step', async () => {
    const project = scratchProject({
      inventory: TWO_HOSTS,
      'modules/elect.ts': `
        import { defineModule, sh } from 'playbook-runner';
        export default defineModule({
          name: 'elect', summary: '', args: {},
          cluster: async ({ members }) => members[0].host,
          read() {},
          plan: (_args, _before, { hostName, shared }) => ({
            changes: [{ subject: hostName, apply: sh\`test \${hostName} = a -o -e fixed && echo \${shared} >> log\` }],
          }),
        });`,
      'site.yml': playbook('- elect:'),
    });
    await failAndFix(project);
    (await project.play(['--resume'])).succeeded();
    expect(logOf(project)).toBe('a a');
  });

  test('keeps no output that is huge, and stops without a rescue where that is needed', async () => {
    const site = (last: string) =>
      playbook(`
        - { command: head -c 20000000 /dev/zero, register: big }
        - shell: test -e fixed && touch done
        - block: [{ debug: { msg: "{{ ${last} }}" } }]
          rescue: [{ shell: echo rollback >> log }]
      `);
    const project = scratchProject({ 'site.yml': site('big.stdout | length') });
    await failAndFix(project);
    const refused = await project.play(['--resume']);
    expect([refused.status, logOf(project)]).toEqual([2, '']);
    expect(refused.stderr).toContain('larger than 16 MiB');
    project.write({ 'site.yml': site('big.rc') });
    (await project.play(['--resume'])).succeeded();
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

  test('goes on past no_log and vault values, which it keeps sealed and masked', async () => {
    const project = scratchProject({ password: 'open sesame\n', 'secrets.yml': 'key: swordfish-42\nuser: home\n' });
    const vault = ['--vault-password-file', 'password'];
    (await project.runner(['vault', 'encrypt', ...vault, 'secrets.yml'])).succeeded();
    const tasks = `
      - { shell: "echo {{ key }}; echo run >> log", register: said }
      - { command: echo quiet-words, register: quiet, no_log: true }
      - set_fact: { made: "{{ lookup('password', '/dev/null') }}" }
      - block: [{ shell: "echo {{ quiet.stdout }} {{ ansible_facts.env.HOME | basename }} >> log", when: quiet.rc == 0 }]
        rescue: [{ shell: echo rollback >> log }]
      - command: test -e fixed
      - shell: echo {{ said.stdout }} {{ quiet.stdout }} >> log; echo {{ made }} > made
      - debug: { msg: "{{ said.stdout }} {{ made }}" }
    `;
    project.write({
      'site.yml': playbook(tasks, { vars_files: ['secrets.yml'], gather_facts: true, gather_subset: ['min'] }),
    });
    await failAndFix(project, vault);
    const sealed = readFileSync(journalsOf(project)[0]!, 'utf8');
    const decoded = sealed.split('\n').map((line) => Buffer.from(line, 'base64').toString());
    expect(sealed + decoded.join()).not.toMatch(/swordfish|quiet-words|stdout/);
    const resumed = (await project.play([...vault, '--resume'])).succeeded();
    expect(logOf(project)).toBe('run quiet-words home swordfish-42 quiet-words');
    expect(resumed.task('debug').result).toEqual({ msg: '******** ********' });
  });
});

// Each step notes its name. A step that `stops` names first ends the run, once, and so before it has noted anything.
const STEP = `#!/bin/sh
for how in fail INT KILL; do
  rm "stops/$how-$1-$2" 2>/dev/null || continue
  [ $how = fail ] || { kill -$how "$(cat pid)"; sleep 0.3; }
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
    numRuns: 8,
  },
);

test.concurrent.each(campaigns.map((stops) => [stops.map((one) => one.join('-'))]))(
  'a run stopped at %j and resumed ends as an unbroken one',
  async (stops) => {
    const project = scratchProject({ ...STOPPABLE, ...Object.fromEntries(stops.map((name) => [`stops/${name}`, ''])) });
    let run = await playWithPid(project);
    for (let resumes = 0; run.status !== 0 && resumes < stops.length; resumes++) {
      const wasKilled = run.status === null;
      run = await playWithPid(project, '--resume');
      expect(run.stderr.includes('was in flight on')).toBe(wasKilled);
    }
    expect(run.status).toBe(0);
    expect(readdirSync(project.path('stops'))).toEqual([]);
    for (const host of ['a', 'b']) expect(lines(project, `log-${host}`).sort()).toEqual(STEPS.toSorted());
  },
);
