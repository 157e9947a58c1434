// From a connection to a shell that is ready for requests: past login scripts, through `become`.
import { RunnerError } from '../../errors/error.ts';
import { decodeUtf8 } from '../../text/stray-bytes.ts';
import { becomeCommand, BecomeDialogue, NeedsTerminal, type Become, type Dialogue } from '../become.ts';
import { Unreachable } from '../failure.ts';
import { PluginDialogue } from '../plugin-dialogue.ts';
import { commandLine } from '../script.ts';
import type { Channel, Link } from '../transports/transport.ts';
import { onAbort } from '../waiting.ts';
import { FRAMED, frameReader } from './frames.ts';
import { parseGreeting, type Greeting } from './greeting.ts';
import { Marker } from './marks.ts';
import { loginCode, type ScratchPlan, type ShellSetup } from './protocol.ts';

const MAX_LOGIN_OUTPUT = 4 * 1024 * 1024;

export interface LoginOptions {
  readonly executable: string;
  readonly become: Become | undefined;
  /** The login is that of the user to become, so the method is not run. */
  readonly isUserAlready?: boolean;
  readonly terminal: boolean;
  readonly scratch: ScratchPlan;
  readonly specialFilesystems: readonly string[];
  /** How many seconds the whole of it may take. */
  readonly timeoutSeconds: number;
  readonly signal: AbortSignal;
}

interface LoginReply extends Greeting {
  /** Whether its output comes in frames. */
  readonly framed: boolean;
}

export interface Shell extends ShellSetup, LoginReply {
  readonly channel: Channel;
}

export async function logIn(link: Link, options: LoginOptions): Promise<Shell> {
  const { executable, become, terminal } = options;
  const setup = { marker: new Marker(), executable, terminal, starter: link.starter };
  // Unlike the marker, this word shows in the host's list of processes.
  const started = `runner-started-${new Marker().token}`;
  const code = terminal
    ? `stty raw -echo -iexten; echo ${started}; exec ${executable} +i 2>/dev/null`
    : `echo ${started}; exec ${executable}`;
  const { command, dialogue } = await withBecome(code, options);
  const channel = await link.open(command, terminal);
  const type = (line: string): void => {
    if (link.storesInput) {
      throw new RunnerError(
        'become-failed',
        `${become!.method} wants a password, and this connection could carry it only in a file`,
        {
          hint: 'Let the login user become without a password.',
        },
      );
    }
    channel.input.write(line);
  };
  try {
    return { ...setup, channel, ...(await converse(channel, started, setup, options, { dialogue, type })) };
  } catch (error) {
    channel.destroy();
    if (error instanceof NeedsTerminal && !terminal) return logIn(link, { ...options, terminal: true });
    throw error;
  }
}

type Type = (line: string) => void;

interface Start {
  readonly command: readonly string[];
  readonly dialogue?: ((type: Type) => Dialogue) | undefined;
}

/** A plugin's program may put the shell on a terminal of its own, as machinectl does. `refusalOf` knows these words. */
const REFUSE_TERMINAL = '[ ! -t 0 ] || { echo tty is required; exit; }';

async function withBecome(code: string, options: LoginOptions): Promise<Start> {
  const { executable, become, isUserAlready, terminal, signal } = options;
  const command = [executable, '-c', code];
  if (!become || isUserAlready) return { command };
  if (!('wrap' in become))
    return { command: becomeCommand(become, command), dialogue: (type) => new BecomeDialogue(become, type) };
  const inner = commandLine([executable, '-c', terminal ? code : `${REFUSE_TERMINAL}; ${code}`]);
  const wrapped = await become.wrap({ command: inner, executable, user: become.user, signal });
  return { command: [executable, '-c', wrapped.text], dialogue: (type) => new PluginDialogue(become, wrapped, type) };
}

function converse(
  channel: Channel,
  started: string,
  setup: ShellSetup,
  options: LoginOptions,
  prompts: Pick<Start, 'dialogue'> & { readonly type: Type },
): Promise<LoginReply> {
  const { become, scratch, timeoutSeconds, signal } = options;
  // A plugin takes time to recognise a prompt, and a shell that has started meanwhile would run the password.
  const dialogue = prompts.dialogue?.((line) => running || prompts.type(line));
  const mark = (word: string): string => `${setup.marker.bytes.toString()}${word}\n`;
  const startedLine = new RegExp(`${started}\r*\n`);
  const heard = { output: '', errors: '' };
  let running = false;

  const outputTail = (): string =>
    Buffer.from(`${heard.output}\n${heard.errors}`, 'latin1').toString().trim().slice(-1000);
  const advance = (fail: (error: unknown) => void): LoginReply | undefined => {
    if (heard.output.length + heard.errors.length > MAX_LOGIN_OUTPUT) {
      throw new Unreachable(`the host printed more than ${MAX_LOGIN_OUTPUT / 2 ** 20} MiB while logging in`);
    }
    if (!running && startedLine.test(heard.output)) {
      running = true;
      channel.input.write(loginCode(setup, scratch, become));
    }
    if (!running)
      dialogue?.onOutput(setup.terminal ? heard.output : heard.errors)?.catch((error) => running || fail(error));
    const [, frames] = heard.output.split(mark(FRAMED));
    const framed = frames !== undefined;
    const { output, errors } = framed ? unframe(setup.marker, frames) : heard;
    const end = output.indexOf(mark('welcome'));
    // A terminal has no second stream without frames, and a shell with no scratch folder cannot start them.
    if (end < 0 || !(errors.includes(mark('welcome')) || (setup.terminal && !framed))) return undefined;
    const fields = output.slice(output.indexOf(mark('hello')) + mark('hello').length, end);
    return {
      ...parseGreeting(decodeUtf8(Buffer.from(fields, 'latin1')), scratch.name, options.specialFilesystems),
      framed,
    };
  };
  const refusal = async (): Promise<RunnerError> =>
    dialogue && !running
      ? dialogue.refusal(outputTail())
      : new Unreachable(`the host did not start ${setup.executable}: ${outputTail() || 'it gave no reason'}`);
  const silence = (): RunnerError =>
    dialogue && !running
      ? new RunnerError(
          'become-failed',
          `Timeout (${timeoutSeconds}s) waiting for privilege escalation prompt: ${outputTail()}`.trim(),
        )
      : new Unreachable(`the host's shell did not answer within ${timeoutSeconds} seconds. ${outputTail()}`.trim());

  const cleanups: (() => void)[] = [];
  return new Promise<LoginReply>((resolve, reject) => {
    for (const name of ['output', 'errors'] as const) {
      const listener = (chunk: Buffer): void => {
        heard[name] += chunk.toString('latin1');
        try {
          const greeting = advance(reject);
          if (greeting) resolve(greeting);
        } catch (error) {
          reject(error);
        }
      };
      channel[name].on('data', listener);
      cleanups.push(() => channel[name].off('data', listener));
    }
    const timer = setTimeout(() => reject(silence()), timeoutSeconds * 1000);
    cleanups.push(
      () => clearTimeout(timer),
      onAbort(signal, () => reject(signal.reason)),
    );
    channel.ended.then(async (lost) => cleanups.length > 0 && reject(lost ?? (await refusal()))).catch(reject);
  }).finally(() => {
    for (const cleanup of cleanups.splice(0)) cleanup();
    heard.output = heard.errors = '';
  });
}

/** The two streams in a framed shell's output. All are text with a character for each byte. */
function unframe(marker: Marker, frames: string): { output: string; errors: string } {
  const streams = { stdout: '', stderr: '' };
  frameReader(marker, {
    data: (stream, bytes) => (streams[stream] += bytes.toString('latin1')),
    damaged() {
      throw new Unreachable("the host's shell sent something that is no reply");
    },
  })(Buffer.from(frames, 'latin1'));
  return { output: streams.stdout, errors: streams.stderr };
}
