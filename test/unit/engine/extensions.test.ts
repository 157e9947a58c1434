import { describe, expect, test } from 'vitest';
import { playbook, scratchProject } from '../../support/project.ts';

const answering = (answer: string) => `
  import { defineModule } from 'playbook-runner';
  export default defineModule({ name: 'mine', summary: '', args: {}, run: () => ({ result: { msg: '${answer}' }, show: 'fields' }) });
`;

describe.concurrent("the project's own code", () => {
  test('modules are found beside the playbook, in a role and on -M, and win over ours', async () => {
    const project = scratchProject({
      'modules/one.ts': answering('modules'),
      'library/two.js': answering('library'),
      'roles/app/library/three.ts': answering('role'),
      'elsewhere/four.ts': answering('path'),
      'elsewhere/one.ts': answering('hidden'),
      'library/five': '#!/bin/sh\necho \'{"failed": false}\'\n',
      'elsewhere/five': '#!/bin/sh\necho \'{"failed": true}\'\n',
      'modules/ping.ts': answering('own'),
      'site.yml': playbook(
        '[{ one: }, { two: }, { three: }, { four: }, { five: }, { ping: }, { ansible.builtin.ping: }]',
        {
          roles: ['app'],
        },
      ),
    });
    const run = (await project.play(['-M', 'elsewhere'])).succeeded();
    const answers = ['one', 'two', 'three', 'four', 'ping', 'ansible.builtin.ping'].map(
      (name) => run.task(name).result?.msg,
    );
    expect(answers).toEqual(['modules', 'library', 'role', 'path', 'own', undefined]);
  });

  test('arguments arrive converted, and a plan gives changed, check mode and the diff', async () => {
    const project = scratchProject({
      'modules/note.ts': `
        import { arg, defineModule, sh } from 'playbook-runner';
        export default defineModule({
          name: 'note',
          summary: '',
          args: {
            path: arg.path({ required: true, aliases: ['dest'], doc: '' }),
            sizes: arg.list(arg.int(), { default: [], doc: '' }),
            flags: arg.object({ loud: arg.bool({ default: false, doc: '' }) }, { doc: '' }),
          },
          read: async ({ path }, host) => (await host.query(sh\`cat -- \${path}\`, { ok: [0, 1] })).stdout,
          plan({ path, ...rest }, before: string) {
            const after = JSON.stringify(rest) + '\\n';
            return { changes: before === after ? [] : [{ subject: path, before, after, apply: sh\`printf %s \${after} >\${path}\` }] };
          },
        });
      `,
      'site.yml': playbook(`- note: dest="~/it's; here" sizes=1,2 flags="loud=yes"`),
    });
    const check = await project.play(['--check', '--diff']);
    expect([check.statuses(), project.exists(`${project.home}/it's; here`)]).toEqual([{ note: 'changed' }, false]);
    expect(check.stdout).toContain('+{"sizes":[1,2],"flags":{"loud":true}}');
    expect((await project.play()).statuses()).toEqual({ note: 'changed' });
    expect((await project.play()).statuses()).toEqual({ note: 'ok' });
  });

  test('a module that throws or does not parse fails its task at its own line', async () => {
    const project = scratchProject({
      'modules/throws.ts': `
        import { defineModule } from 'playbook-runner';
        export default defineModule({ name: 'throws', summary: '', args: {}, run() {
          throw new Error('out of luck');
        } });
      `,
      'modules/garbled.ts': 'const one = 1;\nconst = 2;\n',
      'site.yml': playbook('[{ throws: , ignore_errors: true }, { garbled: }]'),
    });
    const run = await project.play();
    expect(run.statuses()).toEqual({ throws: 'failed', garbled: 'failed' });
    expect(run.stderr).toMatch(/out of luck\n +--> modules\/throws.ts:3:3.*--> modules\/garbled.ts:2:1/s);
  });

  test('filters, tests and lookups are named exports', async () => {
    const project = scratchProject({
      'filter_plugins/mine.ts': `
        import { defineFilter, defineLookup, defineTest } from 'playbook-runner';
        export const scale = defineFilter(function (sizes: number[], by: number) {
          return sizes.map((size) => size * by + Number(this.options.plus ?? 0));
        });
        export const loud = defineTest((text: string) => text === text.toUpperCase());
        export const greeting = defineLookup(function (...words: string[]) {
          return words.map((word) => word + ' {{ ' + this.variable('inventory_hostname') + ' }}');
        });
      `,
      'site.yml': playbook(`
        - debug:
            msg: "{{ [[1, 2] | scale(2, plus=1), ['A', 'b'] | select('loud') | list, query('greeting', 'hi')] }}"
      `),
    });
    expect((await project.play()).task('debug').result).toEqual({ msg: [[3, 5], ['A'], ['hi {{ a }}']] });
  });

  test('what a plugin prints is a warning, with its secrets masked', async () => {
    const project = scratchProject({
      'filter_plugins/mine.ts': `
        import { defineFilter } from 'playbook-runner';
        console.log('loaded');
        export const noisy = defineFilter((text: string) => (console.log('got', text), console.error('done'), 1));`,
      'site.yml': playbook(`- debug: { msg: "{{ 'swordfish9' | register_secret | noisy }}" }`),
    });
    const { stdout, stderr } = (await project.play()).succeeded();
    expect(stderr).toMatch(/the filter "noisy" wrote: loaded\s+got \*{8}\s+done/);
    expect(stdout + stderr).not.toContain('swordfish9');
  });

  test("a plugin's values, errors and state cross from its thread", async () => {
    const project = scratchProject({
      'filter_plugins/mine.ts': `
        import { Data, defineFilter } from 'playbook-runner';
        let calls = 0;
        export const count = defineFilter(() => ++calls);
        export const exact = defineFilter((big) => [big, Data.float(1), new Map([[1, Data.fromYaml('2020-01-02')]])]);
        export const read = defineFilter(function (name: string) { return this.variable(name); });
        export const broken = defineFilter(() => { throw new Error('no luck'); });
        export const late = defineFilter(async () => { throw new Error('late'); });
        export const quit = defineFilter(() => process.exit(0));`,
      'site.yml': playbook(`
        - assert:
            that:
              - ((2 ** 70) | exact | string) == '[1180591620717411303424, 1.0, {1:' ~ ' datetime.date(2020, 1, 2)}]'
              - range(2000) | map('count') | list == range(1, 2001) | list
              - ('inner' | read) == 2001 and ('lacking' | read | default(7)) == 7
          vars: { inner: '{{ 0 | count }}', lacking: '{{ nowhere }}' }
        - { debug: { msg: '{{ [0] | map(item) | list }}' }, loop: [broken, late, quit, count], ignore_errors: true }
      `),
    });
    const { stdout } = (await project.play()).succeeded();
    for (const text of ['"broken" failed: no luck', 'it returned a promise', '"quit" failed: its thread has ended'])
      expect(stdout.replaceAll('\\', '')).toContain(text);
    expect(stdout).toContain('ok: [a] => (item=count)');
  });

  test('a cluster step runs once for all hosts, and sees those outside the limit', async () => {
    const project = scratchProject({
      inventory: ['a', 'b', 'c', 'd'].map((name) => `${name} ansible_connection=local\n`).join(''),
      'modules/census.ts': `
        import { defineModule, sh } from 'playbook-runner';
        export default defineModule({
          name: 'census', summary: '', args: {},
          async cluster({ members, playHosts, store, ask }) {
            store.set('steps', Number(store.get('steps') ?? 0) + 1);
            const answers = await ask(playHosts, async (host) => (await host.query(sh\`printf %s \${host.name}\`)).stdout);
            return [store.get('steps'), members.map(({ host }) => host).join(''), [...answers.values()].map(({ value }) => value).join('')];
          },
          run: (_args, _host, task) => ({ result: { msg: task.shared }, show: 'fields' }),
        });
      `,
      'site.yml': playbook('- census:', { serial: 2 }),
    });
    const run = (await project.play(['--limit', '!d', '--forks', '1'])).succeeded();
    expect(['a', 'b', 'c'].map((host) => run.task('census', host).result?.msg)).toEqual([
      [1, 'ab', 'abcd'],
      [1, 'ab', 'abcd'],
      [2, 'c', 'abcd'],
    ]);
  });
});
