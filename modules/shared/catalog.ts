import type { Module } from 'playbook-runner';

/** A folder's modules by fully qualified name, each loaded when a playbook first names it. */
export type Catalog = Readonly<Record<string, () => Promise<{ default: Module }>>>;
