// Keeping an answer as a file.
import { posix } from 'node:path';
import { unescape } from 'node:querystring';
import { applyChanges, checksumOf, inspectFile, planFile, type ArgsOf, type fileArgs } from 'playbook-runner';
import type { Change, Fields, Host, RemoteFile, Task, WantedFile } from 'playbook-runner';
import { fileFields } from '../../files/shared/fields.ts';
import { planOwnAttributes } from '../../files/shared/unfollowed.ts';
import type { Response } from './client.ts';
import { headerOf } from './exchange.ts';

type Attributes = ArgsOf<typeof fileArgs>;

/** Through a link, it is the file that it leads to. */
export async function inspectDest(host: Host, path: string, args: Attributes, task: Task): Promise<RemoteFile> {
  return inspectFile(host, path, { ...args, follow: true, checksum: true, content: task.diff && 'for-diff' });
}

/** The name that the server suggests, or else the URL's. Neither can lead out of the folder. */
export function fileNameOf(response: Response): string {
  const disposition = headerOf(response, 'content-disposition') ?? '';
  const extended = /\bfilename\*=[^']*'[^']*'([^;\s]+)/i.exec(disposition)?.[1];
  const plain = /\bfilename=(?:"([^"]*)"|([^;\s]+))/i.exec(disposition);
  const path = response.address.target.replace(/\?.*/s, '');
  const suggested = plain?.[1] ?? plain?.[2] ?? (extended && unescape(extended));
  const name = posix.basename(suggested || (path.endsWith('/') ? '' : path));
  return /^\.{0,2}$/.test(name) ? 'index.html' : name;
}

interface Saved {
  readonly fields: Fields;
  readonly differences: readonly Change[];
}

export async function save(
  host: Host,
  task: Task,
  before: RemoteFile,
  wanted: Attributes & Pick<WantedFile, 'content'>,
): Promise<Saved> {
  const isNew = wanted.content !== undefined && checksumOf(wanted.content) !== before.checksum;
  // As in Ansible, new content takes the place of a link.
  const place = isNew && before.link ? await inspectFile(host, before.path, { ...wanted, content: false }) : before;
  const report: WantedFile['report'] = ({ stat, backup }) => ({ ...fileFields(stat), backup_file: backup });
  const changes = isNew
    ? planFile(place, { ...wanted, overwrite: true, report })
    : planOwnAttributes(before, { ...wanted, report });
  const applied = task.check ? {} : await applyChanges(changes, host);
  return {
    fields: { changed: changes.length > 0, ...fileFields(before.link?.stat ?? before.stat), ...applied },
    differences: changes,
  };
}
