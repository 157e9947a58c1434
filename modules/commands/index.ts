import type { Catalog } from '../shared/catalog.ts';

export const commands: Catalog = {
  'ansible.builtin.command': () => import('./command.ts'),
  'ansible.builtin.ping': () => import('./ping.ts'),
  'ansible.builtin.raw': () => import('./raw.ts'),
  'ansible.builtin.script': () => import('./script.ts'),
  'ansible.builtin.shell': () => import('./shell.ts'),
};
