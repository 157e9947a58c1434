import { compareText } from '../../values/compare.ts';
import { toText } from '../../values/print.ts';
import { remember } from '../../values/remember.ts';
import type { Dict } from '../../values/value.ts';
import type { Display } from '../display.ts';
import { printJson } from '../print-json.ts';
import { isFailure, type Listener, type Result, type RunEnd, type SafeEvent, type Task } from '../safe/events.ts';
import { harmlessLine } from '../terminal/harmless.ts';
import type { Screen } from '../terminal/screen.ts';
import { foldHosts } from '../wording.ts';
import { banner, paintDiff, printedFields, recapLines, streamedLines } from './parts.ts';
import { resultText } from './result-text.ts';

/** Prints what ansible-playbook prints. */
export class PlaybookPrinter implements Listener {
  private readonly open = new Set<number>();
  /** By open task, the hosts whose result came from the journal. */
  private readonly replayed = new Map<number, string[]>();
  /** The key of the task whose banner is the last on the screen. */
  private announced: string | undefined;

  constructor(
    private readonly screen: Screen,
    private readonly display: Display,
  ) {}

  handle(event: SafeEvent): void {
    const { palette, verbosity, showOk, showSkipped, stream } = this.display;
    switch (event.type) {
      case 'play-start':
        this.banner(event.play.name.trim() === '' ? 'PLAY' : `PLAY [${event.play.name.trim()}]`);
        if (event.hosts.length === 0) this.line(palette.skipped('skipping: no hosts matched'));
        return;
      case 'no-hosts-left':
        return this.banner('NO MORE HOSTS LEFT');
      case 'task-start':
        // While tasks overlap, or results are hidden, a banner waits for a line to stand above.
        if (this.open.size === 0) this.announced = undefined;
        if (this.open.size === 0 && showOk && showSkipped) this.announce(event.task);
        this.open.add(event.task.id);
        return;
      case 'task-end':
        this.open.delete(event.task.id);
        return this.nameReplayed(event.task);
      case 'output':
        if (!stream) return;
        this.announce(event.task);
        return this.screen.out(streamedLines(event, palette));
      case 'retry': {
        const { task, retriesLeft } = event;
        this.announce(task);
        return this.line(
          palette.faint(`FAILED - RETRYING: [${whereOf(event)}]: ${task.name} (${retriesLeft} retries left).`),
        );
      }
      case 'item-result':
      case 'host-result':
        return this.result(event);
      case 'included': {
        if (this.display.showIncluded === false) return;
        const item = event.label === undefined ? '' : ` => (item=${event.label})`;
        return this.line(palette.note(`included: ${event.source} for ${event.hosts.join(', ')}${item}`));
      }
      case 'notice':
        if (verbosity >= event.verbosity) this.line(event.text);
        return;
      case 'run-end':
        return this.recap(event);
    }
  }

  private result(event: Result): void {
    const { palette, showOk, showSkipped } = this.display;
    const { status, task, diff } = event;
    if (diff !== '') {
      this.announce(task);
      this.screen.out(paintDiff(diff, palette));
    }
    if ((status === 'ok' && !showOk) || (status === 'skipped' && !showSkipped)) return;
    this.announce(task);
    if (event.type === 'host-result' && event.replayed && !event.silent) {
      remember(this.replayed, task.id, () => []).push(event.host);
    }
    if (hasLine(event)) this.line(palette[status](headOf(event) + this.tailOf(event)));
    if (event.type === 'host-result' && event.ignored) this.line(palette.skipped('...ignoring'));
  }

  /** On a line of its own, since scripts read the result lines. */
  private nameReplayed(task: Task): void {
    const hosts = this.replayed.get(task.id);
    if (!hosts) return;
    this.replayed.delete(task.id);
    this.announce(task);
    this.line(this.display.palette.faint(`...replayed for ${foldHosts(hosts)}`));
  }

  private tailOf(event: Result): string {
    const { verbosity } = this.display;
    if (event.status === 'unknown') return ` => ${event.prediction?.unknown?.reason}`;
    if (!event.shown && verbosity === 0 && !isFailure(event.status)) return '';
    return ` => ${resultText(printedFields(event, verbosity), event.shown !== undefined || verbosity > 2, this.display)}`;
  }

  private recap({ recap, stats }: RunEnd): void {
    this.banner('PLAY RECAP');
    this.line(recapLines(recap, this.display.palette));
    if (!this.display.showStats || stats.size === 0) return;
    this.banner('CUSTOM STATS:');
    this.line(customStats(stats));
  }

  private announce({ key, name, handler, place }: Task): void {
    if (this.announced === key) return;
    this.banner(`${handler ? 'RUNNING HANDLER' : 'TASK'} [${name.trim()}]`);
    this.announced = key;
    const { verbosity, palette } = this.display;
    if (verbosity >= 2 && place) this.line(palette.faint(`task path: ${place.path}:${place.line}`));
  }

  private banner(title: string): void {
    this.announced = undefined;
    this.screen.out(banner(title, this.display.columns));
  }

  private line(text: string): void {
    this.screen.out(`${text}\n`);
  }
}

/** A loop's items speak for it, except where Ansible sums it up too. */
function hasLine(event: Result): boolean {
  if (event.type === 'item-result') return true;
  if (event.silent) return false;
  if (!event.looped || event.status === 'skipped' || event.status === 'unreachable') return true;
  return event.status === 'failed' && event.task.printsAs === 'message';
}

function whereOf({ host, delegate }: Pick<Result, 'host' | 'delegate'>): string {
  return delegate === undefined || delegate === host ? host : `${host} -> ${delegate}`;
}

function headOf(event: Result): string {
  const { host, status } = event;
  const who = status === 'skipped' ? host : whereOf(event);
  if (event.type === 'item-result') {
    if (isFailure(status)) return `failed: [${who}] (item=${event.label})`;
    if (status === 'skipped') return `skipping: [${who}] => (item=${event.label}) `;
    return `${status}: [${who}] => (item=${event.label})`;
  }
  if (isFailure(status)) return `fatal: [${who}]: ${status.toUpperCase()}!`;
  return `${status === 'skipped' ? 'skipping' : status}: [${who}]`;
}

function customStats(stats: Dict): string {
  const row = (title: string, key: string): string => {
    const json = printJson(stats.get(key) ?? null, true);
    return `\t${title}: ${json.replace(/\n( *)/g, (_, indent: string) => ' '.repeat(indent.length / 4))}\n`;
  };
  const hosts = stats
    .keys()
    .map(toText)
    .filter((key) => key !== '_run');
  const rows = hosts.sort(compareText).map((host) => row(harmlessLine(host), host));
  return rows.join('') + (stats.has('_run') ? `\n${row('RUN', '_run')}` : '');
}
