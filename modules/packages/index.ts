import type { Catalog } from 'playbook-runner';

export const packages: Catalog = {};
