// The file that a module keeps: reading it, and planning to keep, replace or remove it.
import { posix } from 'node:path';
import { arg, decodeText, defineStage, fail, fileArgs, inspectFile, planFile, planRemoval } from 'playbook-runner';
import { Unsupported } from 'playbook-runner';
import type { ArgsOf, Change, Fields, Plan, Reader, RemoteFile, WantedFile } from 'playbook-runner';
import { attributesOf, backupArg, usedBy } from '../../files/shared/arguments.ts';
import { readFile, unknownAfter, type FileInput, type Format, type Input } from './input.ts';
import { notePlanned, unlessPlanned } from './planned.ts';
import { printedBy, type PrivateScript } from './program.ts';

export const outputArgs = {
  path: arg.path({ required: true, doc: 'The file. Its folder must exist.' }),
  state: arg.choice(['present', 'absent'], { default: 'present', doc: 'Whether it should exist.' }),
  force: arg.bool({ default: false, doc: 'Make a new one on every run.' }),
  ...fileArgs,
};

export const pemArgs = {
  ...outputArgs,
  backup: backupArg,
  return_content: arg.bool({ default: false, doc: "Return the file's text." }),
  select_crypto_backend: arg.choice(['auto', 'cryptography'], { default: 'auto', doc: 'Both give the same result.' }),
};

export type OutputArgs = ArgsOf<typeof outputArgs> & { readonly backup?: boolean; readonly return_content?: boolean };

export interface OutputFile<Value> extends FileInput<Value> {
  /** What changes go to. As in Ansible, a link is read through but is itself replaced. */
  readonly own: RemoteFile;
  /** Only with `return_content`. */
  readonly text: string | undefined;
  readonly scratch: string;
}

/** Without a `format` its content is not looked at. */
export async function readOutput<Value>(
  host: Reader,
  args: OutputArgs,
  format: Format<Value> | undefined,
): Promise<OutputFile<Value>> {
  const { path, owner, group, attributes } = args;
  const content = args.return_content && args.state === 'present';
  const options = { owner, group, attributes, content, checksum: true, uses: usedBy(args) };
  const input = await readFile(host, path, format, options);
  const { file } = input;
  if (args.backup && args.state === 'absent' && file.exists) throw new Unsupported('backup with state=absent');
  const own = file.link ? await inspectFile(host, path, options) : file;
  return { ...input, own, text: file.content && decodeText(file.content), scratch: (await host.account()).scratch };
}

export function requireFolder({ file }: OutputFile<unknown>): void {
  const name = posix.dirname(file.path);
  if (!file.parent.exists && !file.unknown?.kind) fail(`The directory ${name} does not exist`, { name });
}

/**
 * Whether a plan knows too little of the file or of what it is made from. The step is then unknown, unless the file is
 * written in any case.
 */
export function isGuesswork(
  { forecast }: Reader,
  output: OutputFile<unknown>,
  isForced: boolean,
  inputs: readonly (Input<unknown> | undefined)[] = [],
): boolean {
  const task = unknownAfter([...inputs, output]);
  if (task === undefined) return false;
  const reason = `it is not known what "${task}" writes`;
  if (output.exists && !isForced) forecast!.doubt(reason, task);
  else forecast!.approximate(reason, task);
  return true;
}

export function planKept(args: OutputArgs, { own }: OutputFile<unknown>): Change[] {
  return args.state === 'absent' ? planRemoval(own) : planFile(own, attributesOf(args));
}

export interface Rewrite {
  /** Prints the new content, on the host. */
  readonly script: PrivateScript;
  readonly mode?: string | undefined;
  /** The diff shows these in place of the content. */
  readonly before: Fields | undefined;
  readonly after: Fields;
}

export function planWrite(args: Partial<OutputArgs>, file: RemoteFile, rewrite: Rewrite, more?: WantedFile): Change[] {
  const { script, mode = args.mode, after, before = file.exists ? { content: '(unreadable)' } : {} } = rewrite;
  const changes = planFile(file, { ...args, ...more, mode, content: printedBy(script) });
  return changes.map((change) => ({ ...change, before, after, note: undefined }));
}

export interface Replacement<Value> extends Rewrite {
  readonly format: Format<Value>;
  /** What later steps of a plan find there, if that is known. */
  readonly leaves: Value | undefined;
  readonly fields: (output: OutputFile<Value>) => Fields;
}

/** Writes the file, and reads it again for the result. Check mode gives the fields of the old one. */
export function planReplacement<Value>(args: OutputArgs, old: OutputFile<Value>, wanted: Replacement<Value>): Plan {
  const { format, leaves, fields } = wanted;
  const next = defineStage({
    async read(host) {
      if (old.plannedBy) host.forecast!.approximate('it replaces a file that is yet to be made', old.plannedBy);
      if (leaves) await notePlanned(host, args.path, format.name, leaves);
      return readOutput(host, args, format);
    },
    plan: (made) => ({ changes: [], result: fields(made) }),
  });
  return { changes: planWrite(args, old.own, wanted), result: fields(old), next, preview: {} };
}

/** The result's field for `return_content`. */
export function contentField(args: OutputArgs, { text, plannedBy }: OutputFile<unknown>): Fields[string] {
  if (!args.return_content) return undefined;
  return args.state === 'absent' ? null : unlessPlanned(plannedBy, text || null);
}
