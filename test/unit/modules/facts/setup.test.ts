import fs from 'node:fs';
import os from 'node:os';
import { expect, test, vi } from 'vitest';
import { gather } from '../../../../modules/facts/gather.ts';
import { runProgram } from '../../../support/process.ts';
import type { Run } from '../../../support/run.ts';
import { playbook, scratchProject } from '../../../support/project.ts';

const factsOf = (run: Run, task: string) => run.task(task).result?.ansible_facts as Record<string, unknown>;

test('a play gathers facts, in check mode too, and sees its environment in them', async () => {
  const tasks = `
    - name: show
      debug:
        msg: ['{{ ansible_facts.kernel }}', '{{ ansible_user_id }}', '{{ ansible_env.MARK }}', '{{ ansible_env.LC_ALL }}']
  `;
  const project = scratchProject({
    'site.yml': playbook(tasks, { gather_facts: true, environment: { MARK: "a=b\n'c" } }),
  });
  const run = (await project.play(['--check'])).succeeded();
  expect(run.task('show').result?.msg).toEqual([os.release(), os.userInfo().username, "a=b\n'c", 'C.UTF-8']);
});

test('gather_subset chooses as Ansible does', async () => {
  const markers = ['env', 'kernel', 'distribution', 'processor_vcpus', 'interfaces', 'virtualization_type'];
  const expected = {
    all: markers,
    '!all': ['env', 'kernel', 'distribution'],
    '!hardware': ['env', 'kernel', 'distribution'],
    '!all,!min': [],
    '!all,!env,!unknown': ['kernel', 'distribution'],
    network: ['env', 'kernel', 'distribution', 'interfaces'],
    '!all,!min,mounts': ['kernel', 'processor_vcpus'],
    '!all,!min,pkg_mgr': ['distribution'],
    '!all,!min,virtual,!virtual': ['virtualization_type'],
    'all,!mounts,!network,!platform': markers.filter((name) => name !== 'interfaces'),
  };
  const subsets = Object.keys(expected);
  const tasks = subsets.map((subset) => `- { name: '${subset}', setup: { gather_subset: '${subset}' } }\n`);
  const run = (await scratchProject({ 'site.yml': playbook(tasks.join('')) }).play(['-v'])).succeeded();
  const found = subsets.map((subset) => [subset, markers.filter((name) => `ansible_${name}` in factsOf(run, subset))]);
  expect(Object.fromEntries(found)).toEqual(expected);
});

test('an unknown subset fails, and filter takes patterns with or without the prefix', async () => {
  const tasks = `
    - { name: bad, setup: { gather_subset: hardwear }, ignore_errors: true }
    - { name: some, gather_facts: { filter: [system, 'ansible_user_?id'] } }
  `;
  const run = await scratchProject({ 'site.yml': playbook(tasks) }).play(['-v']);
  expect(run.task('bad').result?.msg).toContain("Bad subset 'hardwear'");
  expect(Object.keys(factsOf(run, 'some')).toSorted()).toEqual([
    '_ansible_facts_gathered',
    'ansible_system',
    'ansible_user_gid',
    'ansible_user_uid',
  ]);
});

test('fact_path holds JSON, INI and programs, and a broken one is a warning', async () => {
  const project = scratchProject({
    "it's here/json.fact": '\uFEFF{"port": 80}',
    "it's here/ini.fact": '[Web]\r\n# note\r\nPort = 80\r\n',
    "it's here/program.fact": '#!/bin/sh\ncat; echo "[true]"',
    "it's here/failing.fact": '#!/bin/sh\necho "{}"; exit 3',
    "it's here/data.fact": 'touch ran',
    "it's here/other.txt": '{}',
    'site.yml': playbook(`- { name: local, setup: { fact_path: "{{ playbook_dir }}/it's here", filter: local } }`),
  });
  fs.chmodSync(project.path("it's here/data.fact"), 0o755);
  const run = (await project.play(['-v'])).succeeded();
  expect(factsOf(run, 'local').ansible_local).toEqual({
    json: { port: 80 },
    ini: { Web: { port: '80' } },
    program: [true],
    data: expect.stringContaining('Exec format error'),
    failing: expect.stringContaining('rc: 3'),
  });
  expect(run.stderr).toContain('failing.fact');
});

test('all facts take one query', async () => {
  const query = vi.fn(({ text }) => runProgram(['sh', '-c', text]));
  const host = { name: 'a', query, account: async () => ({ user: os.userInfo().username, env: new Map() }) };
  const args = { gather_subset: ['all'], gather_timeout: 10, filter: [], fact_path: '/absent' };
  const { effects } = await gather(
    args,
    host as never,
    { warn() {}, rendering: (work) => work(), connectionVariable() {}, setting() {} } as never,
  );
  expect(effects).toMatchObject([{ facts: { ansible_kernel: { value: os.release() } } }]);
  expect(query).toHaveBeenCalledOnce();
});

test("gather_facts marks the host as gathered, and heeds setup's module_defaults", async () => {
  const tasks = '- { name: plain, setup: }\n- { name: own, gather_facts: { filter: kernel } }';
  const keywords = { gather_facts: true, module_defaults: { 'ansible.builtin.setup': { filter: 'system' } } };
  const run = await scratchProject({
    'site.yml': playbook(`${tasks}\n- { name: implied, gather_facts: }`, keywords),
  }).play(['-v']);
  expect(['plain', 'own', 'implied'].map((task) => Object.keys(factsOf(run, task)).sort())).toEqual([
    ['ansible_system'],
    ['_ansible_facts_gathered', 'ansible_kernel'],
    ['_ansible_facts_gathered', 'ansible_system'],
  ]);
});

test("a delegated setup asks the delegate's Python", async () => {
  const project = scratchProject({
    inventory: `a ansible_connection=local ansible_python_interpreter=/nowhere
      b ansible_connection=local ansible_python_interpreter="{{ playbook_dir }}/python"`,
    python: '#!/bin/sh\necho Python 3.99.1',
    'site.yml': playbook('- { name: ask, setup: { filter: python_version }, delegate_to: b }', { hosts: 'a' }),
  });
  expect(factsOf(await project.play(['-v']), 'ask')).toEqual({ ansible_python_version: '3.99.1' });
});

test('the setting interpreter_python chooses the Python that the facts describe', async () => {
  const project = scratchProject({
    inventory: 'a ansible_connection=local',
    python: '#!/bin/sh\necho Python 3.99.1',
    'site.yml': playbook('- { name: ask, setup: { filter: python_version } }'),
  });
  const run = await project.play(['-v'], { env: { ANSIBLE_PYTHON_INTERPRETER: project.path('python') } });
  expect(factsOf(run, 'ask')).toEqual({ ansible_python_version: '3.99.1' });
});

test("lvm has each group's volumes, for root alone", async () => {
  const project = scratchProject({
    'bin/id': '#!/bin/sh\n[ "$*" = -u ] && exec cat "${0%/*}/uid"\nexec /usr/bin/id "$@"\n',
    'bin/uid': '0\n',
    'bin/vgs': '#!/bin/sh\necho "  data,20.00,5.00,1,1"\n',
    'bin/lvs': '#!/bin/sh\necho "  home,15.00,data"\n',
    'bin/pvs': '#!/bin/sh\necho "  /dev/sdb,20.00,5.00,data"\n',
    'site.yml': playbook(`
      - name: facts
        setup: { gather_subset: hardware, filter: ansible_lvm }
        environment: { PATH: '{{ playbook_dir }}/bin:/usr/bin:/bin' }
    `),
  });
  const sizes = { size_g: '20.00', free_g: '5.00' };
  expect(factsOf(await project.play(['-v']), 'facts').ansible_lvm).toEqual({
    lvs: { home: { size_g: '15.00', vg: 'data' } },
    vgs: { data: { ...sizes, num_lvs: '1', num_pvs: '1', lvs: { home: { size_g: '15.00' } } } },
    pvs: { '/dev/sdb': { ...sizes, vg: 'data' } },
  });
  project.write({ 'bin/uid': '1000\n' });
  expect(factsOf(await project.play(['-v']), 'facts').ansible_lvm).toBe('N/A');
});
