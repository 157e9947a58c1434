import type { DefinedOperation } from 'playbook-runner';

/** The kinds of operation that the built-in modules define, by name. Each is loaded when a stored operation first names it. */
export const operations: Readonly<Record<string, () => Promise<DefinedOperation>>> = {
  download: async () => (await import('./network/get-url/download.ts')).download,
};
