import type { Catalog } from 'playbook-runner';

export const files: Catalog = {};
