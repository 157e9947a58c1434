// Packer is the real one. Vagrant and Semaphore are stand-ins that start Ansible as their sources do.
import { expect, test } from 'vitest';
import { example } from '../../support/manual.ts';
import { installShims } from '../../support/shims.ts';
import { bootHost, LAB_KEY, playbook, scratchProject } from '../support/lab.ts';

// Ansible itself could not provision this host.
const host = await bootHost({ image: 'no-python' });

const marking = (name: string, content: string) =>
  playbook(`- copy: { content: "${content}", dest: /etc/${name} }`, { become: true, gather_facts: true });

test.each([true, false])('Packer provisions a host, with use_proxy = %s', async (use_proxy) => {
  const name = `packer-${use_proxy}`;
  const login = { ssh_host: host.address, ssh_username: 'deploy', ssh_private_key_file: LAB_KEY };
  const provisioner = { ...JSON.parse(example('docs/tools.md', 'playbook_file')), use_proxy, user: 'deploy' };
  const project = scratchProject({
    'site.yml': marking(name, '{{ packer_builder_type }} {{ ansible_facts.distribution }}'),
    'image.json': JSON.stringify({ builders: [{ type: 'null', ...login }], provisioners: [provisioner] }),
  });
  const shims = await installShims(project);
  const env = { CHECKPOINT_DISABLE: '1', PATH: process.env.PATH };
  const run = await project.run(['packer', 'build', '-color=false', '-var', `shims=${shims}`, 'image.json'], { env });
  expect(run.succeeded().stdout).toMatch(/default +: ok=2 +changed=1 /);
  expect(await host.sh(`cat /etc/${name}`)).toBe('null Debian');
});

test("Vagrant's command line and environment", async () => {
  const project = scratchProject({
    'inventory/vagrant_ansible_inventory': `default ansible_host=${host.address} ansible_port=22 ansible_user='deploy' ansible_ssh_private_key_file='${LAB_KEY}'`,
    'site.yml': marking('vagrant', '{{ word }}'),
  });
  await installShims(project);
  expect((await project.run(['ansible', '--version'])).stdout).toMatch(/^ansible\s+\[core 2\.\d+\.\d+\]\n/);
  const env = {
    ANSIBLE_FORCE_COLOR: 'true',
    ANSIBLE_HOST_KEY_CHECKING: 'false',
    ANSIBLE_SSH_ARGS:
      '-o UserKnownHostsFile=/dev/null -o IdentitiesOnly=yes -o ControlMaster=auto -o ControlPersist=60s',
  };
  const flags =
    '--connection=ssh --timeout=30 --limit=default --inventory-file=inventory --extra-vars={"word":"up"} -v';
  (await project.run(['ansible-playbook', ...flags.split(' '), 'site.yml'], { env })).succeeded();
  expect(await host.sh('cat /etc/vagrant')).toBe('up');
});

/** Output goes to pipes. Only the controlling terminal is watched for questions, and each read must start with one. */
const SEMAPHORE = `
  import os, pty, sys
  answers = {b'SSH password:': b'one', b'BECOME password': b'two', b'Vault password (prod):': b'three'}
  out, err, given = os.dup(1), os.dup(2), os.dup(0)
  pid, terminal = pty.fork()
  if pid == 0:
      # While nobody has the terminal open, reading it fails.
      keep = os.open('/dev/tty', os.O_RDWR); os.set_inheritable(keep, True)
      os.dup2(out, 1); os.dup2(err, 2)
      if sys.argv[1] == 'piped': os.dup2(given, 0)
      os.execvp(sys.argv[2], sys.argv[2:])
  try:
      while seen := os.read(terminal, 100):
          for question, answer in answers.items():
              if seen.strip().startswith(question): os.write(terminal, answer + b'\\n')
  except OSError:
      pass
  sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
`;

test("Semaphore's terminal is asked for passwords, also while standard input is a pipe", async () => {
  const project = scratchProject({
    'semaphore.py': SEMAPHORE,
    'site.yml': playbook(`- assert: { that: "word == 'swordfish'" }`),
  });
  await installShims(project);
  const start = (input: string, line: string) =>
    project.run(['/usr/bin/python3', 'semaphore.py', input ? 'piped' : 'terminal', ...line.split(' ')], { input });
  project.write({ password: 'three' });
  const { stdout } = await start('word: swordfish', 'ansible-vault encrypt --vault-id=prod@password');
  expect((await start(stdout, 'ansible-vault decrypt --vault-id=prod@prompt')).stdout).toBe('word: swordfish');
  project.write({ 'group_vars/all.yml': stdout });
  const run = await start(
    '',
    'ansible-playbook -i inventory --ask-pass --ask-become-pass --vault-id=prod@prompt site.yml',
  );
  expect([run.succeeded().recap.a.ok, run.stderr]).toEqual([1, '']);
});

test("on a terminal, ansible-playbook prints Ansible's lines and no live view", async () => {
  const project = scratchProject({ 'site.yml': playbook('- { name: greet, debug: }') });
  await installShims(project);
  const onTerminal = ['/usr/bin/python3', '-c', 'import pty, sys; pty.spawn(sys.argv[1:])'];
  const env = { TERM: 'xterm' };
  const { stdout } = await project.run([...onTerminal, 'ansible-playbook', 'site.yml', '-i', 'inventory'], { env });
  expect(stdout).toMatch(/^TASK \[greet\] \*+\r\n\x1b\[32mok: \[a\]/m);
});
