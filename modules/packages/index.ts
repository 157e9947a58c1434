import type { Catalog } from '../shared/catalog.ts';

export const packages: Catalog = {
  'ansible.builtin.apt': () => import('./apt/apt.ts'),
  'ansible.builtin.dnf': () => import('./dnf/dnf.ts'),
  'ansible.builtin.dnf5': () => import('./dnf/dnf.ts'),
  'ansible.builtin.package': () => import('./package.ts'),
  'ansible.builtin.package_facts': () => import('./package-facts.ts'),
  'ansible.builtin.yum': () => import('./dnf/dnf.ts'),
};
