import { expect, test } from 'vitest';
import { playbook, scratchProject } from '../../support/project.ts';

test('a password variable is masked though no connection uses it', async () => {
  const project = scratchProject({
    inventory: 'a ansible_connection=local ansible_become_pass=from-inventory\n',
    'site.yml': playbook('- debug: { msg: "{{ ansible_password }} {{ hostvars.a.ansible_become_pass }}" }'),
  });
  const run = await project.play(['-e', 'ansible_password=from-the-flag']);
  expect(run.task('debug').result).toEqual({ msg: '******** ********' });
});
