import type { Catalog } from '../shared/catalog.ts';

export const facts: Catalog = {
  'ansible.builtin.gather_facts': () => import('./gather-facts.ts'),
  'ansible.builtin.setup': () => import('./setup.ts'),
};
