import type { Readable, Writable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { RunnerError } from '../../errors/error.ts';
import { decodeUtf8 } from '../../text/stray-bytes.ts';
import type { Output } from '../host.ts';
import type { Target } from '../target.ts';

/** The most that one command may print, unless it prints into a sink. */
export const MAX_OUTPUT = 64 * 1024 * 1024;

export type StreamName = 'stdout' | 'stderr';

export interface Listeners {
  readonly sink?: Writable | undefined;
  readonly onOutput?: Target['onOutput'];
  /** Called with the id of a command's process, if it has one of its own. */
  readonly onStart?: ((pid: number) => void) | undefined;
}

/** Gathers what one command prints. */
export class Reply {
  private readonly chunks: Record<StreamName, Buffer[]> = { stdout: [], stderr: [] };
  private readonly decoders: Partial<Record<StreamName, StringDecoder>> = {};
  private size = 0;
  private readonly resume = (): void => void this.source.resume();
  private readonly sinkClosed = (): void =>
    this.fail(new RunnerError('sink-closed', "the receiver of a command's output closed early"));

  constructor(
    readonly listeners: Listeners,
    /** Paused while the sink is full. */
    private readonly source: Readable,
    private readonly fail: (error: unknown) => void,
  ) {
    listeners.sink?.on('drain', this.resume).on('error', fail).on('close', this.sinkClosed);
  }

  add(stream: StreamName, bytes: Buffer): void {
    const { sink, onOutput } = this.listeners;
    if (sink && stream === 'stdout') {
      if (!sink.writable) this.sinkClosed();
      else if (!sink.write(bytes)) this.source.pause();
      return;
    }
    this.size += bytes.length;
    if (this.size > MAX_OUTPUT) {
      const message = `the command was stopped because it printed more than ${MAX_OUTPUT / 2 ** 20} MiB`;
      this.fail(new RunnerError('output-too-large', message, { hint: 'Send its output to a file, and fetch that.' }));
      return;
    }
    this.chunks[stream].push(bytes);
    const text = onOutput && (this.decoders[stream] ??= new StringDecoder()).write(bytes);
    if (text) onOutput?.(stream, text);
  }

  /** Lets go of the sink. */
  detach(): void {
    const { sink } = this.listeners;
    if (!sink) return;
    sink.off('drain', this.resume).off('error', this.fail).off('close', this.sinkClosed);
    this.resume();
  }

  output(status: number): Output {
    const bytes = Buffer.concat(this.chunks.stdout.splice(0));
    const stderr = decodeUtf8(Buffer.concat(this.chunks.stderr.splice(0)));
    const output = { rc: status, stdout: decodeUtf8(bytes), stderr, bytes };
    return status < 0 ? { ...output, rc: 128 - status, signal: -status } : output;
  }
}
