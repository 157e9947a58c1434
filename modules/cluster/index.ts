import type { Catalog } from 'playbook-runner';

export const cluster: Catalog = {
  'runner.cluster.audit': () => import('./audit/audit.ts'),
  'runner.cluster.packages': () => import('./packages/packages.ts'),
};
