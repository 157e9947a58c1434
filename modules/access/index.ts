export const access = {
  'ansible.posix.acl': { load: () => import('./acl/acl.ts'), partial: true },
  'ansible.posix.seboolean': { load: () => import('./selinux/seboolean.ts'), partial: true },
  'ansible.posix.selinux': { load: () => import('./selinux/selinux.ts'), partial: true },
  'community.general.capabilities': { load: () => import('./capabilities.ts'), partial: true },
  'community.general.pam_limits': { load: () => import('./pam-limits.ts'), partial: true },
  'community.general.sefcontext': { load: () => import('./selinux/sefcontext.ts'), partial: true },
  'community.general.ufw': { load: () => import('./ufw/ufw.ts'), partial: true },
} as const;
