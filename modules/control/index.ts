export const control = {
  'ansible.builtin.add_host': {
    load: () => import('./add-host.ts'),
    addsToInventory: ['name', 'host', 'hostname', 'groups', 'group', 'groupname'],
    definesHost: true,
  },
  'ansible.builtin.assert': () => import('./assert.ts'),
  'ansible.builtin.debug': { load: () => import('./debug.ts'), printsAs: 'message' },
  'ansible.builtin.fail': () => import('./fail.ts'),
  'ansible.builtin.group_by': { load: () => import('./group-by.ts'), addsToInventory: ['key', 'parents'] },
  'ansible.builtin.include_vars': {
    load: () => import('./include-vars.ts'),
    sets: 'files',
    readsLocalFile: { kind: 'vars', args: ['file', 'free_form', 'dir'] },
  },
  'ansible.builtin.pause': () => import('./pause.ts'),
  'ansible.builtin.set_fact': { load: () => import('./set-fact.ts'), sets: 'arguments' },
  'ansible.builtin.set_stats': () => import('./set-stats.ts'),
  'ansible.builtin.validate_argument_spec': {
    load: () => import('./validate-argument-spec.ts'),
    declaresVariablesIn: 'argument_spec',
  },
} as const;
