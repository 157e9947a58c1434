import { fail, type RemoteFile } from 'playbook-runner';

export function isNullDevice({ kind, realPath }: RemoteFile): boolean {
  return kind === 'character' && realPath === '/dev/null';
}

/** Takes a file that was inspected with its content. One that is masked, by a link to /dev/null, reads as empty. */
export function requireEditable(file: RemoteFile): RemoteFile {
  if (isNullDevice(file)) return { ...file, content: Buffer.alloc(0) };
  if (file.exists && !file.content && !file.link?.dangling) fail(`${file.path} is a ${file.kind}, not a regular file`);
  return file;
}
