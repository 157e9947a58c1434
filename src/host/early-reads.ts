// Answers to queries that were sent ahead of their tasks. Each is used once, and none outlives a change.
import { remember } from '../values/remember.ts';
import type { Output } from './host.ts';

/** As `newMarker` makes them. They differ between two queries that are otherwise the same. */
const MARKER = /@[\da-f]{4}-[\da-f]{12}@/g;

interface Answer {
  readonly query: string;
  readonly output: Output;
}

export class EarlyReads {
  /** By host, and then by shell and query. */
  private answers = new Map<string, Map<string, Answer[]>>();
  private readonly delays = new Map<string, number>();

  open(host: string): void {
    this.answers.set(host, new Map());
  }

  /** Call it before the query is sent. The function that it gives keeps the answer, unless something has changed since. */
  expect(host: string, query: string): (output: Output) => void {
    const kept = this.answers.get(host);
    return (output) => kept && remember(kept, withoutMarkers(query), () => []).push({ query, output });
  }

  take(host: string, query: string): Output | undefined {
    const answer = this.answers.get(host)?.get(withoutMarkers(query))?.shift();
    if (!answer) return undefined;
    const [before, now] = [answer.query, query].map((text) => text.match(MARKER) ?? []);
    const markers = new Map(before!.map((marker, index) => [marker, now![index]!]));
    const renew = (text: string): string => text.replace(MARKER, (marker) => markers.get(marker) ?? marker);
    const { rc, stdout, stderr, bytes } = answer.output;
    return {
      rc,
      stdout: renew(stdout),
      stderr: renew(stderr),
      bytes: Buffer.from(renew(bytes.toString('latin1')), 'latin1'),
    };
  }

  has(host: string): boolean {
    return this.answers.has(host);
  }

  /** Without a host it drops all, since several hosts may be one machine. */
  drop(host?: string): void {
    if (host !== undefined) this.answers.delete(host);
    else if (this.answers.size > 0) this.answers = new Map();
  }

  noteDelay(host: string, milliseconds: number): void {
    this.delays.set(host, Math.min(milliseconds, this.delays.get(host) ?? Infinity));
  }

  isFartherThan(milliseconds: number, host: string): boolean {
    return (this.delays.get(host) ?? -1) >= milliseconds;
  }
}

function withoutMarkers(query: string): string {
  return query.replace(MARKER, '@');
}
