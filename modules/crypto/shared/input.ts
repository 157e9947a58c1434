// Reading a key, a request or a certificate from a file, as it is or as a plan would leave it.
import { contentPath, decodeText, fail, inspectFile } from 'playbook-runner';
import type { InspectOptions, Reader, RemoteFile } from 'playbook-runner';
import { plannedValue } from './planned.ts';
import type { Source } from './program.ts';

export interface Format<Value> {
  /** What was planned under one name is not known under another. */
  readonly name: string;
  /** Undefined if the content is not of this format. */
  read(host: Reader, source: Source): Promise<Value | undefined>;
}

export interface Input<Value> {
  readonly exists: boolean;
  /** Undefined if it is missing, of another format, or not known. */
  readonly value?: Value | undefined;
  readonly source?: Source | undefined;
  /** In a plan, the task that would write it. Without a `value`, nothing is known of it. */
  readonly plannedBy?: string | undefined;
}

export interface FileInput<Value> extends Input<Value> {
  /** A link is followed. */
  readonly file: RemoteFile;
}

export async function readFile<Value>(
  host: Reader,
  path: string,
  format: Format<Value> | undefined,
  options: InspectOptions = { uses: ['kind'] },
): Promise<FileInput<Value>> {
  const file = await inspectFile(host, path, { ...options, follow: true });
  const { exists, unknown } = file;
  const plannedBy = unknown?.kind ?? unknown?.content;
  if (plannedBy) return { file, exists, plannedBy, value: format && plannedValue(host, file, format.name) };
  if (exists && file.kind !== 'file') fail(`${path} is a ${file.kind}, not a file`);
  if (file.parent.closed || (exists && format && !file.readable))
    fail(`${path}: Permission denied`, {}, 'Does the task need "become: true"?');
  if (!exists || !format) return { file, exists };
  const source = await sourceOf(host, path);
  return { file, exists, source, value: await format.read(host, source) };
}

/** For a pair of arguments such as `csr_path` and `csr_content`. Undefined if neither is given. */
export async function readInput<Value>(
  host: Reader,
  path: string | undefined,
  text: string | undefined,
  format: Format<Value>,
): Promise<Input<Value> | undefined> {
  if (text === undefined) return path === undefined ? undefined : readFile(host, path, format);
  return { exists: true, source: { text }, value: await format.read(host, { text }) };
}

/** Content is read into the controller only if a plan has it from there. */
async function sourceOf(host: Reader, path: string): Promise<Source> {
  const real = await contentPath(host, path);
  if (real !== undefined) return { path: real };
  const { content } = await inspectFile(host, path, { content: true, follow: true, uses: ['content'] });
  return { text: decodeText(content!).replaceAll('\0', '') };
}

/** The task after which nothing is known of one of these. */
export function unknownAfter(inputs: readonly (Input<unknown> | undefined)[]): string | undefined {
  return inputs.find((input) => input?.plannedBy && input.value === undefined)?.plannedBy;
}
