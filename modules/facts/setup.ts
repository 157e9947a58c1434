import { defineModule } from 'playbook-runner';
import { gather, gatherArgs } from './gather.ts';

export default defineModule({
  name: 'setup',
  summary: 'Gather facts about a host, in one round trip.',
  args: gatherArgs,
  returns: { ansible_facts: 'The facts, each with the prefix ansible_.' },
  notes: [
    'Needs no Python. The python facts exist only where Python does, and take it to be CPython with SSL. The shims of pyenv and its kin come last.',
    'Not gathered: facter, ohai, the features of interfaces, and the controller (host) of a disk.',
    'Without ip, addresses come from /proc and have no broadcast address or label. Ansible has none at all there.',
    'On a Mac or BSD only the commonly read facts are gathered. This was tested on sample output, and on no such machine.',
  ],
  example: `- setup:
    gather_subset: ['!all', network]
    filter: ansible_default_ipv4`,
  runsInCheckMode: true,
  readOnly: true,
  run: gather,
});
