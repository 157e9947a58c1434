import type { DefinedOperation } from './operation.ts';

/** Kinds of operation by name, each loaded when a stored operation first names it. */
export type OperationCatalog = Readonly<Record<string, () => Promise<DefinedOperation>>>;

/** Those of the SDK. `modules/shared/operations.ts` has the rest. */
export const KINDS: OperationCatalog = {
  command: async () => (await import('./command.ts')).command,
  'file.attributes': async () => (await import('./files/attributes.ts')).setAttributes,
  'file.folder': async () => (await import('./files/folder.ts')).makeFolder,
  'file.link': async () => (await import('./files/link.ts')).link,
  'file.remove': async () => (await import('./files/remove.ts')).remove,
  'file.tree': async () => (await import('./files/tree.ts')).treeMember,
  'file.write': async () => (await import('./files/write.ts')).write,
};
