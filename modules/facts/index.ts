export const facts = {
  'ansible.builtin.gather_facts': { load: () => import('./gather-facts.ts'), sets: 'usual-facts' },
  'ansible.builtin.setup': { load: () => import('./setup.ts'), sets: 'usual-facts' },
} as const;
