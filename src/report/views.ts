// Chooses and opens what the operator sees of a run.
import type { Settings } from '../config/settings.ts';
import { startedAs } from '../config/shims.ts';
import type { Secrets } from '../values/secrets.ts';
import type { Display } from './display.ts';
import { eventLines } from './formats/ndjson.ts';
import type { GitReader } from './history/git.ts';
import { storedCommandLine, type HistoryOptions } from './history/recorder.ts';
import { AdHocPrinter } from './plain/ad-hoc.ts';
import { streamedLines } from './plain/parts.ts';
import { PlaybookPrinter } from './plain/playbook.ts';
import { ProblemPrinter } from './plain/problems.ts';
import type { ReviewForm } from './plan/view.ts';
import type { Listener } from './safe/events.ts';
import type { Masker } from './safe/masker.ts';
import { isTerminal, loadPalette, NO_COLOURS, wantsColour } from './terminal/palette.ts';
import type { StandardStreams } from './terminal/screen.ts';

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

type Style = 'none' | 'plugin' | 'live' | 'playbook' | 'ad-hoc' | 'json' | 'ndjson' | ReviewForm;

export const DOCUMENTS: readonly Style[] = ['json', 'ndjson', 'markdown', 'html'];

/** What the operator sees while the run goes on. */
interface View {
  readonly listeners: Listener[];
  /** For text that is not part of a document. */
  readonly printMessage: (text: string) => void;
  readonly suspend?: <T>(work: () => Promise<T>) => Promise<T>;
}

export function styleOf({ format, adHoc, oneLine, review, settings, stdoutPlugin }: ReportingOptions): Style {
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

/** Whether a person reads the run on a terminal, and has asked for no format that a program could be reading. */
export function takesAdvice({ format }: ReportingOptions, style: Style): boolean {
  const isText = style === 'live' || style === 'playbook';
  return isText && format === 'auto' && startedAs() === undefined && canRedraw(process.stdout);
}

/** A CI job may have a terminal, but its log cannot be redrawn. */
function canRedraw(stream: NodeJS.WriteStream): boolean {
  return isTerminal(stream) && ['', 'false', '0'].includes(process.env.CI ?? '');
}

export async function displayOf({ settings, stream, oneLine }: ReportingOptions, style: Style): Promise<Display> {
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
export function pluginView(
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

export async function openView(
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
