export const software = {
  'community.general.apache2_module': { load: () => import('./apache2-module.ts'), partial: true },
  'community.general.git_config': { load: () => import('./git-config.ts'), partial: true },
  'community.general.npm': { load: () => import('./npm/npm.ts'), partial: true },
} as const;
