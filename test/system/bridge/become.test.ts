import { beforeAll, expect, test } from 'vitest';
import { addUser } from '../host/support.ts';
import { bootHost, playbook, scratchProject, type LabHost } from '../support/lab.ts';
import { VERSIONS, withAnsible } from './support.ts';

const PASSWORD = `it's a "$ecret" é`;
let lab: LabHost;

beforeAll(async () => {
  lab = await bootHost({ image: 'no-python', packages: ['dbus', 'systemd-container'] });
  await lab.sh(`set -e; ${addUser('asked')}; ${addUser('app')}; echo 'asked ALL=(ALL) ALL' >/etc/sudoers.d/test
    sed -i 's/pam_unix.so/& nodelay/' /etc/pam.d/common-auth; systemctl start dbus`);
  await lab.sh('chpasswd -c SHA256', { input: `asked:${PASSWORD}\napp:${PASSWORD}\n` });
});

/** A project's plugin in the usual manner: one of Ansible's with a change. It knows its prompt by code of its own. */
const OWN_SU = `
from ansible.plugins.become import su

DOCUMENTATION = su.DOCUMENTATION.replace('name: su', 'name: own_su').replace('ansible_su_', 'ansible_own_su_')

class BecomeModule(su.BecomeModule):
    name = 'own_su'

    def build_become_command(self, cmd, shell):
        return super().build_become_command('export OWN=yes; ' + cmd, shell)
`;

test.for(VERSIONS)('become plugins of Ansible %s, with and without passwords', async (version) => {
  const sudosu = { ansible_become_method: 'community.general.sudosu', ansible_become_user: 'app' };
  const hosts = {
    plain: { ...sudosu, ansible_user: 'deploy' },
    asked: { ...sudosu, ansible_user: 'asked', ansible_become_password: PASSWORD },
    wrong: { ...sudosu, ansible_user: 'asked', ansible_become_password: 'not the password' },
    missing: { ...sudosu, ansible_user: 'asked' },
    machinectl: { ansible_user: 'root', ansible_become_method: 'machinectl', ansible_machinectl_user: 'app' },
    own: {
      ansible_user: 'deploy',
      ansible_become_method: 'own_su',
      ansible_own_su_user: 'app',
      ansible_own_su_pass: PASSWORD,
    },
  };
  const project = scratchProject({
    inventory: JSON.stringify({ all: { hosts, vars: { ansible_host: lab.address } } }),
    'become_plugins/own_su.py': OWN_SU,
    'site.yml': playbook(`- { name: who, shell: "echo $(id -un) $OWN; cat", args: { stdin: "in\\rput" } }`, {
      become: true,
    }),
  });
  const run = await project.play(['-vvv'], withAnsible(version));
  const outcomes = Object.keys(hosts).map((host) => run.task('who', host).result!);
  expect(outcomes.map(({ stdout, msg }) => stdout ?? msg)).toEqual([
    'app\nin\rput',
    'app\nin\rput',
    'Incorrect community.general.sudosu password',
    'Missing community.general.sudosu password',
    'app\nin\rput',
    'app yes\nin\rput',
  ]);
  expect(run.stdout + run.stderr).not.toContain('$ecret');
});

test('a plan, its apply and an undo go through the plugin, and synchronize says that it cannot', async () => {
  const project = scratchProject({
    inventory: `${lab.inventoryLine('deploy').trim()} ansible_become_method=community.general.sudosu ansible_become=true`,
    'site.yml': playbook(`
      - copy: { content: root, dest: /etc/by-plugin }
      - { copy: { content: app, dest: /home/app/by-plugin }, become_user: app }`),
    'sync.yml': playbook('- synchronize: { src: site.yml, dest: /tmp/synced }'),
  });
  Object.assign(project.env, withAnsible('2.20').env);
  const owners = async () => (await lab.attempt('stat -c %U /etc/by-plugin /home/app/by-plugin')).stdout;
  expect((await project.runner(['plan', 'site.yml', '-i', 'inventory', '--out', 'saved.plan'])).status).toBe(3);
  (await project.runner(['apply', 'saved.plan'])).succeeded();
  expect(await owners()).toBe('root\napp\n');
  (await project.runner(['undo'])).succeeded();
  expect(await owners()).toBe('');
  const run = await project.runner(['play', 'sync.yml', '-i', 'inventory']);
  expect([run.status, run.stdout]).toEqual([2, expect.stringContaining('cannot go before another program')]);
});
