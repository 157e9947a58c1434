// A shell's output is cut into replies by marks: a random token, a few words and a newline.
import { randomBytes } from 'node:crypto';

const LEAD = 0x1e;
const MAX_MARK = 512;
const NOTHING: Buffer = Buffer.alloc(0);

export class Marker {
  readonly token = randomBytes(12).toString('hex');
  readonly bytes = Buffer.from(String.fromCharCode(LEAD) + this.token);

  /** Shell code that prints a mark. The lead byte is spelt as an escape, so a listing of this code is no mark. */
  print(words: string): string {
    return `printf '\\036${this.token}%s\\n' "${words}"`;
  }
}

export interface MarkListener {
  data(bytes: Buffer): void;
  mark(words: string[]): void;
}

/** Splits one stream into data and marks, wherever its chunks happen to end. */
export class MarkReader {
  private held = NOTHING;

  constructor(
    private readonly marker: Marker,
    private readonly listener: MarkListener,
  ) {}

  push(chunk: Buffer): void {
    const { bytes } = this.marker;
    let rest = this.held.length > 0 ? Buffer.concat([this.held, chunk]) : chunk;
    while (rest.length > 0) {
      const found = rest.indexOf(bytes);
      const start = found >= 0 ? found : this.startOfPartialMark(rest);
      if (start > 0) this.listener.data(rest.subarray(0, start));
      rest = rest.subarray(start);
      const newline = rest.subarray(0, MAX_MARK).indexOf('\n');
      if (newline < 0 && rest.length < MAX_MARK) break;
      const end = newline < 0 ? MAX_MARK : newline;
      this.listener.mark(rest.toString('latin1', bytes.length, end).split(' '));
      rest = rest.subarray(end + 1);
    }
    this.held = rest.length > 0 ? Buffer.from(rest) : NOTHING;
  }

  private startOfPartialMark(data: Buffer): number {
    const { bytes } = this.marker;
    const tail = data.subarray(-bytes.length);
    const lead = tail.lastIndexOf(LEAD);
    const length = tail.length - lead;
    return lead >= 0 && tail.subarray(lead).equals(bytes.subarray(0, length)) ? data.length - length : data.length;
  }
}
