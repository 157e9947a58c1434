import { join } from 'node:path';
import { printedFields } from '../plain/parts.ts';
import { printJson } from '../print-json.ts';
import type { Listener, SafeEvent } from '../safe/events.ts';
import { writeReport } from '../write-report.ts';

/** For `--tree`: a file of JSON for each host's result. */
export class ResultTree implements Listener {
  private readonly results = new Map<string, string>();

  constructor(private readonly folder: string) {}

  handle(event: SafeEvent): void {
    if (event.type === 'host-result' && !event.silent && event.status !== 'skipped')
      this.results.set(event.host, printJson(printedFields(event, 0)));
  }

  close(): void {
    // A chroot's host name is a path, which must not lead out of the folder.
    for (const [host, json] of this.results) writeReport(join(this.folder, host.replaceAll('/', '%2F')), json);
  }
}
