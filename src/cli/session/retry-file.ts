import { dirname, join, parse, resolve } from 'node:path';
import { makeLocalFolder } from '../../config/folders.ts';
import type { HostCounts } from '../../engine/events.ts';
import { messageOf } from '../../errors/error.ts';
import { writePrivately } from '../../report/write-report.ts';
import type { CommandContext } from '../context.ts';

/** `retry_files_enabled`: the hosts that did not get through, in a file for `--limit @site.retry`. */
export function saveRetryFile(
  recap: ReadonlyMap<string, HostCounts>,
  playbook: string | undefined,
  { settings, warn }: CommandContext,
): void {
  const hosts = [...recap]
    .filter(([, { failed, unreachable }]) => failed + unreachable > 0)
    .map(([host]) => `${host}\n`);
  if (hosts.length === 0 || playbook === undefined) return;
  const folder = settings.get('RETRY_FILES_SAVE_PATH') ?? dirname(resolve(playbook));
  try {
    makeLocalFolder(folder);
    writePrivately(join(folder, `${parse(playbook).name}.retry`), hosts.sort().join(''), 'w');
  } catch (error) {
    warn({ code: 'retry-file-unwritable', message: `the retry file cannot be written: ${messageOf(error)}` });
  }
}
