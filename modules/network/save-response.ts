// Saving the body of an HTTP response as a file.
import { posix } from 'node:path';
import { unescape } from 'node:querystring';
import { inspectFile, planFile, withoutLogin, type ArgsOf, type fileArgs } from 'playbook-runner';
import type { Change, HttpResponse, Reader, RemoteFile, Task, WantedFile } from 'playbook-runner';
import { usedBy } from '../files/shared/arguments.ts';
import { fileFields } from '../files/shared/fields.ts';
import { planOwnAttributes } from '../files/shared/unfollowed.ts';

type Attributes = ArgsOf<typeof fileArgs>;

export interface Destination {
  /** If the path is a link, the file that it leads to. */
  readonly file: RemoteFile;
  /** What new content replaces. As in Ansible, that is the link itself. */
  readonly replaced: RemoteFile;
}

export async function inspectDest(host: Reader, path: string, args: Attributes, task: Task): Promise<Destination> {
  const [file, own] = await Promise.all([
    inspectFile(host, path, {
      ...args,
      follow: true,
      checksum: true,
      content: task.diff && 'for-diff',
      uses: usedBy(args, 'content'),
    }),
    inspectFile(host, path, { ...args, checksum: false, uses: usedBy(args) }),
  ]);
  return { file, replaced: file.link ? own : file };
}

export function inspectBody(host: Reader, { file }: HttpResponse, task: Task): Promise<RemoteFile> {
  return inspectFile(host, file, { checksum: true, content: task.diff && 'for-diff' });
}

/** The last part of a URL's path, which is empty if that ends in a slash. */
export function fileNameInUrl(url: string): string {
  const name = /^[^/]*\/\/[^?#]*\/([^/?#]*)/.exec(withoutLogin(url.trim()))?.[1] ?? '';
  return name.replace(/[^!-~]+/g, encodeURIComponent);
}

/** The file in `folder` with the name that the server suggests, or else the URL's. Neither can lead out of the folder. */
export function fileIn(folder: string, { headers, url }: HttpResponse): string {
  const disposition = headers.get('content-disposition') ?? '';
  const extended = /\bfilename\*=[^']*'[^']*'([^;\s]+)/i.exec(disposition)?.[1];
  const plain = /\bfilename=(?:"([^"]*)"|([^;\s]+))/i.exec(disposition);
  const name = posix.basename((plain?.[1] ?? plain?.[2] ?? (extended && unescape(extended))) || fileNameInUrl(url));
  return posix.join(folder, /^\.{0,2}$/.test(name) ? 'index.html' : name);
}

/** Without `content`, only the attributes are settled. */
export function planSave({ file, replaced }: Destination, args: Attributes, content?: RemoteFile): Change[] {
  const report: WantedFile['report'] = ({ stat, backup }) => ({ ...fileFields(stat), backup_file: backup });
  return content && content.checksum !== file.checksum
    ? planFile(replaced, { ...args, content, overwrite: true, report })
    : planOwnAttributes(file, { ...args, report });
}
