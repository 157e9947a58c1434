import type { Catalog } from 'playbook-runner';

export const facts: Catalog = {};
