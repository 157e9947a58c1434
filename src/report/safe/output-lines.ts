import { harmless, withoutEscapes } from '../terminal/harmless.ts';
import type { Masker } from './masker.ts';

/** A line longer than this is passed on in pieces. */
const LONGEST_LINE = 64 * 1024;

/** Turns one stream's chunks, cut anywhere, into safe lines. It holds back whatever may still turn out to be a secret. */
export class OutputLines {
  private held = '';
  private afterReturn = false;

  constructor(private readonly masker: Masker) {}

  push(chunk: string): string[] {
    if (chunk === '') return [];
    // A lone carriage return redraws a progress bar: here it ends a line.
    const text = (this.afterReturn ? chunk.replace(/^\n/, '') : chunk).replace(/\r\n?/g, '\n');
    this.afterReturn = chunk.endsWith('\r');
    this.held += text;
    const overlong = this.held.length > LONGEST_LINE + 2 * this.masker.longest;
    if (!overlong && !text.includes('\n')) return [];

    const held = withoutEscapes(this.held);
    const whole = held.slice(0, held.lastIndexOf('\n') + 1);
    let end = this.masker.unfinishedSecret(whole) ?? whole.length;
    const secrets = this.masker.find(held);
    // Step back to the start of a line that no secret runs into.
    for (let next = secrets.length - 1; ;) {
      end = end === 0 ? 0 : held.lastIndexOf('\n', end - 1) + 1;
      while (next >= 0 && secrets[next]![0] >= end) next--;
      if (next < 0 || secrets[next]![1] <= end) break;
      end = secrets[next]![0];
    }
    if (end === 0 && overlong) {
      const cut = Math.max(0, held.length - this.masker.longest);
      end = secrets.find(([from, to]) => from < cut && cut < to)?.[0] ?? cut;
    }
    this.held = held.slice(end);
    return this.linesOf(held.slice(0, end));
  }

  /** What is left when the command has ended. */
  end(): string[] {
    return this.linesOf(withoutEscapes(this.held));
  }

  private linesOf(text: string): string[] {
    return text === '' ? [] : harmless(this.masker.maskByLine(text)).replace(/\n$/, '').split('\n');
  }
}
