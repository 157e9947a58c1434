import type { Catalog } from 'playbook-runner';

export const cluster: Catalog = {};
