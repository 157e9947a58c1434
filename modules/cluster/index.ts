export const cluster = {
  'runner.cluster.agnosticd_odcr': () => import('./agnosticd-odcr/agnosticd-odcr.ts'),
  'runner.cluster.audit': () => import('./audit/audit.ts'),
  'runner.cluster.kube_upgrade_state': () => import('./kube-upgrade-state/kube-upgrade-state.ts'),
  'runner.cluster.packages': () => import('./packages/packages.ts'),
} as const;
