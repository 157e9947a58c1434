const COMMAND_LINE = { performs: 'command-line', printsAs: 'output', needsCommand: true } as const;

export const commands = {
  'ansible.builtin.command': { load: () => import('./command.ts'), ...COMMAND_LINE },
  'ansible.builtin.ping': () => import('./ping.ts'),
  'ansible.builtin.raw': { load: () => import('./raw.ts'), ...COMMAND_LINE },
  'ansible.builtin.script': {
    load: () => import('./script.ts'),
    needsCommand: true,
    readsLocalFile: { kind: 'files', args: ['free_form', 'cmd'], isCommand: true },
  },
  'ansible.builtin.shell': { load: () => import('./shell.ts'), ...COMMAND_LINE },
} as const;
