import type { Catalog } from 'playbook-runner';

export const control: Catalog = {};
