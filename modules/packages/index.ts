export const packages = {
  'ansible.builtin.apt': () => import('./apt/apt.ts'),
  'ansible.builtin.dnf': () => import('./dnf/dnf.ts'),
  'ansible.builtin.dnf5': () => import('./dnf/dnf.ts'),
  'ansible.builtin.package': () => import('./package.ts'),
  'ansible.builtin.package_facts': { load: () => import('./package-facts.ts'), sets: 'facts' },
  'ansible.builtin.yum': () => import('./dnf/dnf.ts'),
  'community.general.pacman': { load: () => import('./pacman/pacman.ts'), partial: true },
  'community.general.zypper': { load: () => import('./zypper/zypper.ts'), partial: true },
} as const;
