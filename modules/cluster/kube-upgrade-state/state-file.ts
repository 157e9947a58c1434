// The state file on its host.
import { posix } from 'node:path';
import { decodeText, defineStage, encodeText, fail, inspectFile, planFile, planRemoval } from 'playbook-runner';
import type { Change, OutputOf, Plan, RemoteFile, Stage } from 'playbook-runner';
import { FORMAT, parseList, type NodeList } from './list-format.ts';

export class StateFile {
  readonly text: string | undefined;

  constructor(private readonly file: RemoteFile) {
    const { path, exists, kind, content, parent } = file;
    if (exists && kind !== 'file') fail(`${path} is a ${kind}, not a file`);
    if (exists ? !content : parent.closed) fail(`${path} cannot be read. Does the task need "become"?`);
    this.text = exists && content ? decodeText(content) : undefined;
  }

  get path(): string {
    return this.file.path;
  }

  /** Undefined if there is no file. */
  list(): NodeList | undefined {
    const list = this.text === undefined ? undefined : parseList(this.text);
    if (list?.format === undefined || list.format === FORMAT) return list;
    return fail(`${this.path} is in format ${list.format}, which needs a later runner. Set "force" to discard it`);
  }

  write(text: string): Change[] {
    if (!this.file.parent.exists) fail(`The directory ${posix.dirname(this.path)} does not exist`);
    // A validator runs on the temporary file between the check of its size and the rename, which is where to flush it.
    return planFile(this.file, { content: encodeText(text), mode: '0644', validate: 'sync %s' });
  }

  remove(): Change[] {
    return planRemoval(this.file);
  }
}

/** A stage of its own, so that the cluster is not asked again if another host changes the file meanwhile. */
export function stateFileStage(path: string, plan: (file: StateFile, outputOf: OutputOf) => Plan): Stage {
  return defineStage({
    read: async (host, outputOf) => ({
      file: await inspectFile(host, path, { content: true, follow: true }),
      outputOf,
    }),
    plan: ({ file, outputOf }) => plan(new StateFile(file), outputOf),
  });
}
