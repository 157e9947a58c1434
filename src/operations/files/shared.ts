import { CommandFailed } from '../../host/failure.ts';
import { fail } from '../failure.ts';
// What the kinds of file operation have in common.
import type { Adjustment, Attributes } from '../../host/files/attributes.ts';
import type { RemoteFile } from '../../host/files/inspect.ts';
import type { Difference, Fields } from '../change.ts';

export interface FileChange<Wanted = Attributes> {
  readonly found: RemoteFile;
  readonly wanted: Wanted;
}

export function fileResources({ found }: { readonly found: RemoteFile }): string[] {
  return [`file:${found.realPath}`];
}

export function difference(
  path: string,
  changes: readonly (Omit<Adjustment, 'name'> & { name: string })[],
): Difference {
  const side = (which: 'before' | 'after'): Fields => ({
    path,
    ...Object.fromEntries(changes.map((change) => [change.name, change[which]])),
  });
  return { subject: path, before: side('before'), after: side('after') };
}

/** For `catch`: puts the phrase by which playbooks know this failure before the words of the host's program. */
export function failingWith(phrase: string, path: string): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof CommandFailed)) throw error;
    const { rc, stdout, stderr } = error.output;
    fail(`${phrase}: ${error.message}`, { path, rc, stdout, stderr });
  };
}
