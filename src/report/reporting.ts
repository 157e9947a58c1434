import type { Settings } from '../config/settings.ts';
import { startedAs } from '../config/shims.ts';
import type { Emit } from '../engine/events.ts';
import { messageOf, type Problem, type Warn } from '../errors/error.ts';
import type { Secrets } from '../values/secrets.ts';
import type { Display } from './display.ts';
import { eventLines } from './formats/ndjson.ts';
import { gitReader, type GitReader } from './history/git.ts';
import { Outline } from './history/outline.ts';
import { Recorder, storedCommandLine, type HistoryOptions } from './history/recorder.ts';
import { AdHocPrinter } from './plain/ad-hoc.ts';
import { LogFile } from './plain/log-file.ts';
import { streamedLines } from './plain/parts.ts';
import { PlaybookPrinter } from './plain/playbook.ts';
import { ProblemPrinter } from './plain/problems.ts';
import type { ReviewForm } from './plan/view.ts';
import type { Listener } from './safe/events.ts';
import { Gate } from './safe/gate.ts';
import { Masker } from './safe/masker.ts';
import { SlowestTasks } from './slowest.ts';
import { isTerminal, loadPalette, NO_COLOURS, wantsColour } from './terminal/palette.ts';
import { StandardStreams } from './terminal/screen.ts';

export interface ReportingOptions {
  /** `auto` is the live view on a terminal, and plain text elsewhere. */
  readonly format: 'auto' | 'plain' | 'json' | 'ndjson' | 'markdown' | 'html' | 'none';
  /** For a plan, `auto` is its review, which `full` leaves unshortened. */
  readonly review?: { readonly full: boolean; readonly probes: boolean } | undefined;
  readonly settings: Settings;
  readonly secrets: Secrets;
  /** Print as the `ansible` command does. */
  readonly adHoc?: boolean | undefined;
  readonly oneLine?: boolean | undefined;
  readonly tree?: string | undefined;
  /** `stdout_callback` names a plugin in Python. */
  readonly stdoutPlugin?: boolean | undefined;
  readonly stream?: boolean | undefined;
  /** How many of the slowest tasks to name after the recap. */
  readonly slowest?: number | undefined;
  readonly junit?: string | undefined;
  readonly history: HistoryOptions;
}

export interface Reporting {
  readonly emit: Emit;
  readonly display: Display;
  /** Adds a listener before the run starts. One that `isStored` has secrets masked even under `--show-secrets`. */
  readonly attach: (listener: Listener, isStored?: boolean) => void;
  /** Prints text that is not part of a document. */
  readonly printMessage: (text: string) => void;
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

type Style = 'none' | 'plugin' | 'live' | 'playbook' | 'ad-hoc' | 'json' | 'ndjson' | ReviewForm;

const DOCUMENTS: readonly Style[] = ['json', 'ndjson', 'markdown', 'html'];

/** What the operator sees while the run goes on. */
interface View {
  readonly listeners: Listener[];
  /** For text that is not part of a document. */
  readonly printMessage: (text: string) => void;
  readonly suspend?: Reporting['suspend'];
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

function styleOf({ format, adHoc, oneLine, review, settings, stdoutPlugin }: ReportingOptions): Style {
  if (format !== 'auto' && format !== 'plain') return format;
  if (format === 'plain') return adHoc ? 'ad-hoc' : 'playbook';
  if (oneLine || (adHoc && !settings.get('DEFAULT_LOAD_CALLBACK_PLUGINS'))) return 'ad-hoc';
  if (stdoutPlugin && !review) return 'plugin';
  const callback = settings.get('DEFAULT_STDOUT_CALLBACK');
  if (callback === 'json' || callback === 'ansible.posix.json') return 'json';
  if (review) return 'terminal';
  if (callback === 'minimal' || callback === 'ansible.builtin.minimal') return 'ad-hoc';
  // Whoever asks for these wants Ansible's lines.
  const wantsLines = adHoc || startedAs() !== undefined || resultsOf(settings).format === 'yaml';
  return canRedraw(process.stdout) && !wantsLines ? 'live' : 'playbook';
}

/** A CI job may have a terminal, but its log cannot be redrawn. */
function canRedraw(stream: NodeJS.WriteStream): boolean {
  return isTerminal(stream) && ['', 'false', '0'].includes(process.env.CI ?? '');
}

async function displayOf({ settings, stream, oneLine }: ReportingOptions, style: Style): Promise<Display> {
  return {
    palette: await loadPalette(!DOCUMENTS.includes(style) && wantsColour(process.stdout, settings)),
    verbosity: settings.get('DEFAULT_VERBOSITY'),
    showOk: settings.get('DISPLAY_OK_HOSTS'),
    showSkipped: settings.get('DISPLAY_SKIPPED_HOSTS'),
    showIncluded: settings.get('DISPLAY_INCLUDED_HOSTS'),
    showStats: settings.get('SHOW_CUSTOM_STATS'),
    stream: stream ?? false,
    columns: Math.max(80, process.stdout.columns ?? 0),
    results: resultsOf(settings),
    oneLine,
  };
}

function resultsOf(settings: Settings): Display['results'] {
  const pretty = settings.get('CALLBACK_FORMAT_PRETTY');
  if (/^(?:community\.general\.)?yaml$/.test(settings.get('DEFAULT_STDOUT_CALLBACK')))
    return { format: 'yaml', pretty, indent: 2 };
  return { format: settings.get('CALLBACK_RESULT_FORMAT'), pretty, indent: 4 };
}

/** A stdout callback prints the results. runner's own lines keep their place among them, or AWX files them under other events. */
function pluginView(
  streams: StandardStreams,
  inTurn: (work: () => void) => void,
  verbosity: number,
  colour: boolean,
): View {
  const print = (text: string): void => inTurn(() => streams.error(text));
  const problems = new ProblemPrinter({ out: print, error: print }, colour);
  const ownLines: Listener = {
    handle(event) {
      if (event.type === 'notice' && verbosity >= event.verbosity) print(`${event.text}\n`);
      else if (event.type === 'output') print(streamedLines(event, NO_COLOURS));
      else if (!('status' in event)) problems.handle(event);
    },
  };
  return { listeners: [ownLines], printMessage: (text) => streams.out(text) };
}

async function openView(
  style: Exclude<Style, 'plugin'>,
  { settings, history, review }: ReportingOptions,
  display: Display,
  streams: StandardStreams,
  masker: Masker,
  readGit: GitReader,
): Promise<View> {
  if (style === 'none') return { listeners: [], printMessage() {} };
  if (style === 'live') {
    const { LiveView } = await import('./live/view.ts');
    const view = new LiveView(streams, display);
    const { screen } = view;
    return { listeners: [view], printMessage: (text) => screen.out(text), suspend: (work) => screen.suspend(work) };
  }
  const problems = new ProblemPrinter(streams, wantsColour(process.stderr, settings));
  if (style === 'playbook' || style === 'ad-hoc') {
    const printer = new (style === 'ad-hoc' ? AdHocPrinter : PlaybookPrinter)(streams, display);
    return { listeners: [printer, problems], printMessage: (text) => streams.out(text) };
  }
  const printMessage = (text: string): void => streams.error(text);
  const commentary: Listener = {
    handle(event) {
      if (event.type === 'notice' && display.verbosity >= event.verbosity) printMessage(`${event.text}\n`);
      if (event.type === 'output' && style !== 'ndjson') printMessage(streamedLines(event, NO_COLOURS));
    },
  };
  if (style !== 'json' && style !== 'ndjson') {
    const [{ PlanView }, { PlanProgress }] = await Promise.all([
      import('./plan/view.ts'),
      import('./plan/progress.ts'),
    ]);
    const commandLine = (): string[] => storedCommandLine(history.commandLine, masker);
    const { full = false, probes = false } = review ?? {};
    const view = new PlanView(streams, commentary, {
      form: style,
      full,
      probes,
      palette: display.palette,
      settings,
      id: history.id,
      readGit,
      commandLine,
    });
    // The review has each failure with its place.
    const others: Listener = { handle: (event) => ('status' in event ? undefined : problems.handle(event)) };
    const listeners = [others, view];
    if (!canRedraw(process.stderr) || display.stream) return { listeners, printMessage };
    const progress = new PlanProgress();
    return { listeners: [progress, ...listeners], printMessage, suspend: (work) => progress.suspend(work) };
  }
  const document =
    style === 'json'
      ? new (await import('./formats/json.ts')).JsonDocument(streams)
      : eventLines(streams, { id: history.id, slice: history.slice });
  return { listeners: [document, commentary, problems], printMessage };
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
