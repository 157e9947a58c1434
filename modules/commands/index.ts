export const commands = {
  'ansible.builtin.command': { load: () => import('./command.ts'), printsAs: 'output', needsCommand: true },
  'ansible.builtin.ping': () => import('./ping.ts'),
  'ansible.builtin.raw': { load: () => import('./raw.ts'), printsAs: 'output', needsCommand: true },
  'ansible.builtin.script': {
    load: () => import('./script.ts'),
    needsCommand: true,
    readsLocalFile: { kind: 'files', args: ['free_form', 'cmd'], isCommand: true },
  },
  'ansible.builtin.shell': { load: () => import('./shell.ts'), printsAs: 'output', needsCommand: true },
} as const;
