import type { Catalog } from 'playbook-runner';

export const commands: Catalog = {
  'ansible.builtin.async_status': () => import('./async-status.ts'),
  'ansible.builtin.command': () => import('./command.ts'),
  'ansible.builtin.ping': () => import('./ping.ts'),
  'ansible.builtin.raw': () => import('./raw.ts'),
  'ansible.builtin.script': () => import('./script.ts'),
  'ansible.builtin.shell': () => import('./shell.ts'),
};
