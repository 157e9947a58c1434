import type { Catalog } from 'playbook-runner';

export const commands: Catalog = {};
