import { toText } from '../../values/print.ts';
import type { Display } from '../display.ts';
import type { HostResult, Listener, SafeEvent } from '../safe/events.ts';
import { harmlessOutput } from '../terminal/harmless.ts';
import type { Screen } from '../terminal/screen.ts';
import { oneLine } from './one-line.ts';
import { paintDiff, printedFields, streamedLines } from './parts.ts';
import { resultText } from './result-text.ts';

const WORDS = {
  ok: 'SUCCESS',
  changed: 'CHANGED',
  failed: 'FAILED!',
  unreachable: 'UNREACHABLE!',
  skipped: 'SKIPPED',
  unknown: 'UNKNOWN',
};

/** Prints what the `ansible` command prints: a result for each host, with no banners and no recap. */
export class AdHocPrinter implements Listener {
  constructor(
    private readonly screen: Screen,
    private readonly display: Display,
  ) {}

  handle(event: SafeEvent): void {
    const { palette, stream, verbosity } = this.display;
    if (event.type === 'output' && stream) this.screen.out(streamedLines(event, palette));
    if (event.type === 'notice' && verbosity >= event.verbosity) this.screen.out(`${event.text}\n`);
    if (event.type === 'item-result' || event.type === 'host-result') this.screen.out(paintDiff(event.diff, palette));
    if (event.type === 'host-result' && !event.silent) {
      this.screen.out(`${palette[event.status](describe(event, this.display))}\n`);
    }
  }
}

function describe(event: HostResult, display: Display): string {
  const { host, status } = event;
  if (display.oneLine) return oneLine(event, WORDS[status], display);
  if (status === 'skipped') return `${host} | ${WORDS.skipped}`;
  const result = event.result();
  if (status === 'unreachable' || event.task.printsAs !== 'output' || result.has('ansible_job_id')) {
    return `${host} | ${WORDS[status]} => ${resultText(printedFields(event, display.verbosity), true, display)}`;
  }
  const field = (name: string): string => toText(result.get(name) ?? '');
  const printed = [field('stdout') + field('stderr'), field('msg')].filter(Boolean).join('\n');
  const code = toText(result.get('rc') ?? -1n);
  return harmlessOutput(`${host} | ${WORDS[status].replace('!', '')} | rc=${code} >>\n${printed}`);
}
