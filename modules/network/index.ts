import type { Catalog } from 'playbook-runner';

export const network: Catalog = {};
