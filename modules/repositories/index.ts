export const repositories = {
  'ansible.builtin.apt_key': () => import('./apt/apt-key.ts'),
  'ansible.builtin.apt_repository': () => import('./apt/apt-repository.ts'),
  'ansible.builtin.deb822_repository': () => import('./apt/deb822-repository.ts'),
  'ansible.builtin.debconf': () => import('./apt/debconf.ts'),
  'ansible.builtin.dpkg_selections': () => import('./apt/dpkg-selections.ts'),
  'ansible.builtin.pip': () => import('./pip/pip.ts'),
  'ansible.builtin.rpm_key': () => import('./rpm/rpm-key.ts'),
  'ansible.builtin.yum_repository': () => import('./rpm/yum-repository.ts'),
} as const;
