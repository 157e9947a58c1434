import { once } from 'node:events';
import { expect, test, vi } from 'vitest';
import { isRunning } from '../../unit/host/support.ts';
import { playbook, scratchProject } from '../support/lab.ts';
import { printed, withAnsible } from './support.ts';

const inventory = 'a ansible_connection=local\nb ansible_connection=local\n';

const MEET = `
import os, subprocess, time

def meet(place, host):
    """Returns only once both hosts have come to the place."""
    with open('calls', 'a') as calls:
        calls.write(f'{place} {host}\\n')
    open(f'{place}.{host}', 'w').close()
    for _ in range(1200):
        if os.path.exists(f'{place}.a') and os.path.exists(f'{place}.b'):
            return True
        time.sleep(0.05)
    raise RuntimeError('the other host never came')
`;

const PLUGINS = {
  'filter_plugins/own.py': `${MEET}
def count(_):
    with open('counted', 'a') as counted:
        counted.write('.')
        return counted.tell()

def hang(_):
    subprocess.run('echo $$ >draft; mv draft pid; exec sleep 600', shell=True)

class FilterModule:
    def filters(self):
        return {'meet': meet, 'tally': count, 'hang': hang}
`,
  'test_plugins/own.py': `${MEET}
class TestModule:
    def tests(self):
        return {'met': meet}
`,
  'lookup_plugins/meet.py': `${MEET}
from ansible.plugins.lookup import LookupBase

class LookupModule(LookupBase):
    def run(self, terms, variables):
        return [[meet(terms[0], variables['inventory_hostname']), variables['inner']]]
`,
};

test("hosts' plugins run side by side, and each call is made once", async () => {
  const project = scratchProject({
    inventory,
    ...PLUGINS,
    'site.yml': playbook(`
      - name: met
        debug: { msg: "{{ ['filter' | meet(inventory_hostname), lookup('meet', 'lookup')] }}" }
        when: "'test' is met(inventory_hostname)"
        vars: { inner: "{{ 'inner' | meet(inventory_hostname) }} {{ lookup('pipe', 'echo piped') }}" }
      - name: counted
        assert: { that: "range(2000) | map('string') | map('tally') | list == range(1, 2001) | list" }
        run_once: true
    `),
  });
  const run = (await project.play([], withAnsible('2.20'))).succeeded();
  expect(printed(run, 'b').met).toEqual([true, [true, 'True piped']]);
  expect(project.read('calls').trim().split('\n').sort()).toEqual(
    ['filter', 'inner', 'lookup', 'test'].flatMap((place) => [`${place} a`, `${place} b`]),
  );
  expect(project.read('counted')).toHaveLength(2000);
});

test('a signal ends a plugin, and the command that it runs', async () => {
  const project = scratchProject({ ...PLUGINS, 'site.yml': playbook("- debug: { msg: '{{ 0 | hang }}' }") });
  Object.assign(project.env, withAnsible('2.20').env);
  const child = project.start(['play', 'site.yml', '-i', 'inventory']);
  const pid = await vi.waitFor(() => project.read('pid').trim(), 60_000);
  child.kill('SIGINT');
  expect(await once(child, 'exit')).toEqual([99, null]);
  await vi.waitFor(() => expect(isRunning(pid)).toBe(false), 20_000);
});
