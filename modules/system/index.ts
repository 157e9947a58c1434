import type { Catalog } from 'playbook-runner';

export const system: Catalog = {};
