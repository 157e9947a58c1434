export const network = {
  'ansible.builtin.get_url': () => import('./get-url/get-url.ts'),
  'ansible.builtin.git': () => import('./git/git.ts'),
  'ansible.builtin.reboot': () => import('./wait/reboot.ts'),
  'ansible.builtin.uri': { load: () => import('./uri/uri.ts'), performs: 'http-request' },
  'ansible.builtin.wait_for': () => import('./wait/wait-for.ts'),
  'ansible.builtin.wait_for_connection': () => import('./wait/wait-for-connection.ts'),
} as const;
