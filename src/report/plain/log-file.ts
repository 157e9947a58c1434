import { timestamp } from '../../text/timing.ts';
import { WriteBuffer } from '../write-buffer.ts';
import type { Screen } from '../terminal/screen.ts';
import { writePrivately } from '../write-report.ts';

/** Ansible's `log_path`: the plain output, appended to a file with the time before each message. */
export class LogFile implements Screen {
  private readonly buffer: WriteBuffer;
  private readonly writer = `p=${process.pid} u=${process.env.USER ?? process.getuid?.()} n=ansible`;

  constructor(path: string, onError: (error: unknown) => void) {
    this.buffer = new WriteBuffer((text) => {
      try {
        writePrivately(path, text, 'a');
      } catch (error) {
        onError(error);
      }
    });
  }

  out(text: string): void {
    this.write('INFO', text);
  }

  error(text: string): void {
    this.write(text.startsWith('warning') ? 'WARNING' : 'ERROR', text);
  }

  close(): void {
    this.buffer.close();
  }

  private write(level: string, text: string): void {
    const stamp = `${timestamp(new Date()).slice(0, 23).replace('.', ',')} ${this.writer} ${level}| `;
    const messages = text.trim().split(/\n(?=\S+ +: ok=)/);
    for (const message of messages) if (message !== '') this.buffer.write(`${stamp}${message}\n`);
  }
}
