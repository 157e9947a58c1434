import type { Catalog } from 'playbook-runner';

export const network: Catalog = {
  'ansible.builtin.get_url': () => import('./get-url.ts'),
  'ansible.builtin.git': () => import('./git/git.ts'),
  'ansible.builtin.uri': () => import('./uri.ts'),
};
