export const facts = {
  'ansible.builtin.gather_facts': () => import('./gather-facts.ts'),
  'ansible.builtin.setup': () => import('./setup.ts'),
};
