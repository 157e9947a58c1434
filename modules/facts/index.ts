import type { Catalog } from 'playbook-runner';

export const facts: Catalog = {
  'ansible.builtin.gather_facts': () => import('./gather-facts.ts'),
  'ansible.builtin.setup': () => import('./setup.ts'),
};
