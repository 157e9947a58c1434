import type { Emit } from '../engine/events.ts';
import { messageOf, type Problem, type Warn } from '../errors/error.ts';
import type { Display } from './display.ts';
import { gitReader } from './history/git.ts';
import { Outline } from './history/outline.ts';
import { Recorder } from './history/recorder.ts';
import { AdHocPrinter } from './plain/ad-hoc.ts';
import { LogFile } from './plain/log-file.ts';
import { PlaybookPrinter } from './plain/playbook.ts';
import { ProblemPrinter } from './plain/problems.ts';
import type { Listener } from './safe/events.ts';
import { Gate } from './safe/gate.ts';
import { Masker } from './safe/masker.ts';
import { SlowestTasks } from './slowest.ts';
import { NO_COLOURS, wantsColour } from './terminal/palette.ts';
import { StandardStreams } from './terminal/screen.ts';
import { displayOf, DOCUMENTS, openView, pluginView, styleOf, takesAdvice, type ReportingOptions } from './views.ts';

export interface Reporting {
  readonly emit: Emit;
  readonly display: Display;
  /** Adds a listener before the run starts. One that `isStored` has secrets masked even under `--show-secrets`. */
  readonly attach: (listener: Listener, isStored?: boolean) => void;
  /** Prints text that is not part of a document. */
  readonly printMessage: (text: string) => void;
  /** The same for advice, which only a person at a terminal gets. */
  readonly advise: (text: string) => void;
  /** The same for a plugin's text, which is masked. Its escapes are kept, since ansible-runner reads events from them. */
  readonly printForPlugin: (text: string, stream: 'out' | 'error') => void;
  /** Whether the plugin of `stdout_callback` is to print the run. */
  readonly leavesOutputToPlugin: boolean;
  /** Whether anyone listens to `output` events. */
  readonly wantsOutput: boolean;
  /** Leaves the terminal to `work`, such as a prompt. */
  readonly suspend: <T>(work: () => Promise<T>) => Promise<T>;
  /** Whether a program may be waiting for a document: JSON, NDJSON, Markdown, a page or a JUnit file. */
  readonly hasDocument: boolean;
  /** For a process that is exiting and cannot wait: ends each document with this error, unless the run has ended. */
  readonly abandon: (problem: Problem) => void;
  /** Throws if the output or a report could not be written. */
  readonly close: () => Promise<void>;
}

export async function startReporting(options: ReportingOptions): Promise<Reporting> {
  const { settings, secrets, slowest } = options;
  const style = styleOf(options);
  const masker = new Masker(secrets);
  // What a listener has to say comes after the event that it is busy with.
  const warn: Warn = (problem) => queueMicrotask(() => emit({ type: 'warning', problem }));
  const display = await displayOf(options, style);
  const reports = await reportListeners(options, display, warn);
  const readGit = gitReader();
  const recorders = settings.get('RUNNER_JOURNAL')
    ? [new Recorder(settings, options.history, masker, warn, readGit)]
    : [];
  const outline = recorders.length > 0 && !settings.get('RUNNER_HISTORY_DETAILS') ? new Outline() : undefined;
  const stored = outline ? reports : [...reports, ...recorders];
  const streams = new StandardStreams();
  const attached: Listener[] = [];
  const inTurn = (work: () => void): void => {
    const background = attached.find((listener) => 'inTurn' in listener);
    return background ? background.inTurn!(work) : work();
  };
  const { listeners, printMessage, suspend } =
    style === 'plugin'
      ? pluginView(streams, inTurn, display.verbosity, wantsColour(process.stderr, settings))
      : await openView(style, options, display, streams, masker, readGit);
  if (slowest) listeners.push(new SlowestTasks(printMessage, { count: slowest, ...display, live: style === 'live' }));

  const context = settings.get('DIFF_CONTEXT');
  const shownMasker = settings.get('RUNNER_SHOW_SECRETS') ? new Masker() : masker;
  // Without `--show-secrets` one gate serves both kinds of listener.
  const shown = shownMasker === masker ? [...listeners, ...stored] : [...listeners];
  const kept = shownMasker === masker ? shown : [...stored];
  const gates = [new Gate(shownMasker, shown, context), ...(kept === shown ? [] : [new Gate(masker, kept, context)])];
  let hasEnded = false;
  const outlineGate = new Gate(masker, recorders, context);
  const emit: Emit = (event) => {
    hasEnded ||= event.type === 'run-end' || event.type === 'error';
    for (const gate of gates) gate.pass(event);
    const outlined = outline?.of(event);
    if (outlined) outlineGate.pass(outlined);
    // A command that only lists things writes to standard output itself, after its notices.
    if (event.type === 'notice' && event.verbosity <= display.verbosity) streams.flush();
  };
  return {
    emit,
    display,
    attach(listener, isStored) {
      attached.push(listener);
      (isStored ? kept : shown).push(listener);
    },
    printMessage: style === 'plugin' ? (text) => inTurn(() => printMessage(text)) : printMessage,
    advise: takesAdvice(options, style) ? printMessage : () => {},
    printForPlugin: (text, stream) =>
      stream === 'error' && style !== 'live'
        ? streams.error(shownMasker.mask(text))
        : printMessage(shownMasker.mask(text)),
    leavesOutputToPlugin: style === 'plugin',
    wantsOutput: display.stream || style === 'live',
    async suspend(work) {
      for (const listener of attached) await listener.caughtUp?.();
      streams.flush();
      return suspend ? suspend(work) : work();
    },
    hasDocument: DOCUMENTS.includes(style) || options.junit !== undefined,
    abandon(problem) {
      streams.block();
      // There is no time left to wait for a plugin's lines.
      attached.length = 0;
      if (!hasEnded) emit({ type: 'error', problem });
      for (const listener of [...listeners, ...recorders, ...reports]) void listener.close?.();
      streams.flush();
    },
    async close() {
      try {
        const closings = await Promise.allSettled(attached.map(async (listener) => listener.close?.()));
        for (const listener of [...recorders, ...reports]) await listener.close?.();
        for (const closing of closings) if (closing.status === 'rejected') throw closing.reason;
      } finally {
        for (const listener of listeners) await listener.close?.();
        await streams.close();
      }
      if (streams.loss) throw streams.loss;
    },
  };
}

/** Those that write the files that the operator asked for. Their secrets are always masked. */
async function reportListeners(
  { settings, junit, tree, adHoc }: ReportingOptions,
  display: Display,
  warn: Warn,
): Promise<Listener[]> {
  const listeners: Listener[] = [];
  const logPath = settings.get('DEFAULT_LOG_PATH');
  if (logPath !== undefined) {
    const log = new LogFile(logPath, (error) =>
      warn({ code: 'log-unwritable', message: `cannot write the log: ${messageOf(error)}` }),
    );
    const printer = new (adHoc ? AdHocPrinter : PlaybookPrinter)(log, { ...display, palette: NO_COLOURS, columns: 80 });
    listeners.push(printer, new ProblemPrinter(log, false), { handle() {}, close: () => log.close() });
  }
  if (junit !== undefined) listeners.push(new (await import('./formats/junit.ts')).JunitFile(junit));
  if (tree !== undefined) listeners.push(new (await import('./formats/tree.ts')).ResultTree(tree));
  return listeners;
}
