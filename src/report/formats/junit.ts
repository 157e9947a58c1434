import { hostname } from 'node:os';
import { summaryOf, type TaskSummary, type Summary } from '../history/summary.ts';
import { Timelines, type Cell } from '../history/timelines.ts';
import { recordedBodies } from '../history/trim.ts';
import { escapeMarkup } from '../html/escape.ts';
import type { Listener, SafeEvent } from '../safe/events.ts';
import { writeReport } from '../write-report.ts';
import type { Entry } from './entries.ts';

interface Case {
  readonly name: string;
  readonly classname: string;
  readonly seconds: number;
  readonly verdict?: { tag: 'failure' | 'error' | 'skipped'; type: string; text: string } | undefined;
}

/** Writes a JUnit file, in Ant's format, when the run ends: a suite for each play, and a case for each task and host. */
export class JunitFile implements Listener {
  private readonly entries: Entry[] = [];

  constructor(private readonly path: string) {
    // A path that cannot be written stops the run before it starts, and an earlier run's file cannot pass for this one's.
    writeReport(path, '');
  }

  handle(event: SafeEvent): void {
    const run = event.type === 'run-start' ? { folder: process.cwd() } : {};
    for (const body of recordedBodies(event, run)) this.entries.push({ ...body, time: Date.now() });
  }

  close(): void {
    writeReport(this.path, junitOf(summaryOf([new Timelines(this.entries)])));
  }
}

function junitOf({ plays, runs }: Summary): string {
  const suites = plays.map(({ name, steps }) => ({ name, cases: steps.flatMap(casesOf) }));
  const { start, error, end } = runs[0]!;
  if (error || !end || end.interrupted) {
    const text = error?.message ?? 'The run was interrupted.';
    const verdict = { tag: 'error', type: error?.code ?? 'interrupted', text } as const;
    suites.push({
      name: 'runner',
      cases: [{ name: 'The run reaches its end', classname: 'runner', seconds: 0, verdict }],
    });
  }
  const body = suites.map(({ name, cases }, id) =>
    suiteOf(name.trim() || 'play', cases, id, start?.time ?? Date.now()),
  );
  return `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites>\n${body.join('')}</testsuites>\n`;
}

function casesOf({ name, place, cells }: TaskSummary): Case[] {
  return Array.from(cells, ([host, cell]) => ({
    name: `[${host}] ${name}`,
    classname: place ?? 'runner',
    seconds: cell.milliseconds / 1000,
    verdict: verdictOf(cell),
  }));
}

function verdictOf({ ending, notes }: Cell): Case['verdict'] {
  const text = notes
    .filter(({ kind }) => kind === 'failure')
    .map((note) => (note.label === undefined ? note.text : `(item=${note.label}) ${note.text}`))
    .join('\n\n');
  if (ending === 'failed') return { tag: 'failure', type: ending, text };
  if (ending === 'unreachable' || ending === 'unfinished') return { tag: 'error', type: ending, text };
  return ending === 'skipped' || ending === 'unknown' ? { tag: 'skipped', type: ending, text } : undefined;
}

function suiteOf(name: string, cases: readonly Case[], id: number, started: number): string {
  const count = (tag: string): number => cases.filter(({ verdict }) => verdict?.tag === tag).length;
  const head = attributes({
    id,
    name,
    package: name,
    hostname: hostname(),
    timestamp: new Date(started).toISOString().slice(0, 19),
    tests: cases.length,
    failures: count('failure'),
    errors: count('error'),
    skipped: count('skipped'),
    time: cases.reduce((sum, { seconds }) => sum + seconds, 0).toFixed(3),
  });
  const children = ['<properties/>', ...cases.map(caseOf), '<system-out/>', '<system-err/>'];
  return `  <testsuite${head}>\n${children.map((child) => `    ${child}\n`).join('')}  </testsuite>\n`;
}

function caseOf({ name, classname, seconds, verdict }: Case): string {
  const head = attributes({ name, classname, time: seconds.toFixed(3) });
  if (!verdict) return `<testcase${head}/>`;
  const { tag, type, text } = verdict;
  if (tag === 'skipped') return `<testcase${head}><skipped/></testcase>`;
  const about = attributes({ type, message: text.split('\n', 1)[0]! });
  return `<testcase${head}><${tag}${about}>${escapeXml(text)}</${tag}></testcase>`;
}

export function attributes(values: Record<string, string | number>): string {
  const quoted = (value: string | number): string => escapeXml(String(value)).replaceAll('\n', '&#10;');
  return Object.entries(values)
    .map(([name, value]) => ` ${name}="${quoted(value)}"`)
    .join('');
}

/** XML cannot hold U+FFFE and U+FFFF at all. Nor control characters, but none gets this far. */
export function escapeXml(text: string): string {
  return escapeMarkup(text).replace(/[\ufffe\uffff]/g, '\ufffd');
}
