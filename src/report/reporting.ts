import type { Settings } from '../config/settings.ts';
import type { Emit } from '../engine/events.ts';
import type { Secrets } from '../values/secrets.ts';
import { AdHocPrinter } from './plain/ad-hoc.ts';
import { PlaybookPrinter, type Display } from './plain/playbook.ts';
import { ProblemPrinter } from './plain/problems.ts';
import { Gate } from './safe/gate.ts';
import { Masker } from './safe/masker.ts';
import { loadPalette, wantsColour } from './terminal/palette.ts';
import { StandardStreams } from './terminal/screen.ts';

export interface ReportingOptions {
  /** `auto` is the live view on a terminal, and plain text elsewhere. */
  readonly format: 'auto' | 'plain' | 'json' | 'ndjson';
  readonly settings: Settings;
  readonly secrets: Secrets;
  /** Print as the `ansible` command does. */
  readonly adHoc?: boolean | undefined;
  readonly stream?: boolean | undefined;
  /** How many of the slowest tasks to name after the recap. */
  readonly slowest?: number | undefined;
  readonly junit?: string | undefined;
  readonly history?: { id: string; commandLine: string[]; slice?: { index: number; count: number } } | undefined;
}

export interface Reporting {
  readonly emit: Emit;
  /** Whether anyone listens to `output` events. */
  readonly wantsOutput: boolean;
  /** Leaves the terminal to `work`, such as a prompt. */
  readonly suspend: <T>(work: () => Promise<T>) => Promise<T>;
  readonly close: () => Promise<void>;
}

export async function startReporting(options: ReportingOptions): Promise<Reporting> {
  const { settings, secrets } = options;
  const streams = new StandardStreams();
  const display: Display = {
    palette: await loadPalette(wantsColour(process.stdout, settings)),
    verbosity: settings.get('DEFAULT_VERBOSITY'),
    showOk: settings.get('DISPLAY_OK_HOSTS'),
    showSkipped: settings.get('DISPLAY_SKIPPED_HOSTS'),
    showStats: settings.get('SHOW_CUSTOM_STATS'),
    stream: options.stream ?? false,
    columns: Math.max(80, process.stdout.columns ?? 0),
  };
  const listeners = [
    new (options.adHoc ? AdHocPrinter : PlaybookPrinter)(streams, display),
    new ProblemPrinter(streams, { colour: wantsColour(process.stderr, settings), failures: true }),
  ];
  const masker = new Masker(settings.get('RUNNER_SHOW_SECRETS') ? undefined : secrets);
  const gate = new Gate(masker, listeners, settings.get('DIFF_CONTEXT'));
  return {
    emit: (event) => gate.pass(event),
    wantsOutput: display.stream,
    suspend: (work) => {
      streams.flush();
      return work();
    },
    close: () => streams.close(),
  };
}
