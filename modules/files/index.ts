const LOCAL_SOURCE = { flag: 'remote_src', is: false, default: false };

export const files = {
  'ansible.builtin.assemble': {
    load: () => import('./assemble.ts'),
    readsLocalFile: { kind: 'files', args: ['src'], localIf: [{ flag: 'remote_src', is: false, default: true }] },
  },
  'ansible.builtin.blockinfile': () => import('./blockinfile.ts'),
  'ansible.builtin.copy': {
    load: () => import('./copy.ts'),
    readsLocalFile: { kind: 'files', args: ['src'], localIf: [LOCAL_SOURCE] },
  },
  'ansible.builtin.fetch': { load: () => import('./fetch.ts'), writesLocalFiles: true },
  'ansible.builtin.file': () => import('./file.ts'),
  'ansible.builtin.find': () => import('./find.ts'),
  'ansible.builtin.lineinfile': () => import('./lineinfile.ts'),
  'ansible.builtin.replace': () => import('./replace.ts'),
  'ansible.builtin.slurp': () => import('./slurp.ts'),
  'ansible.builtin.stat': () => import('./stat.ts'),
  'ansible.builtin.tempfile': () => import('./tempfile.ts'),
  'ansible.builtin.template': {
    load: () => import('./template.ts'),
    readsLocalFile: { kind: 'templates', args: ['src'] },
  },
  'ansible.builtin.unarchive': {
    load: () => import('./unarchive.ts'),
    readsLocalFile: {
      kind: 'files',
      args: ['src'],
      localIf: [LOCAL_SOURCE, { flag: 'copy', is: true, default: true }],
    },
  },
  'ansible.posix.synchronize': () => import('./synchronize.ts'),
  'community.general.archive': () => import('./archive.ts'),
  'community.general.ini_file': () => import('./ini-file.ts'),
} as const;
