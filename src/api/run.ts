// `playbook-runner/run`: runs a playbook from a program. The run has a process of its own, as on the command line, so
// it shares no signal handlers, working folder or output with the caller.
import { spawn } from 'node:child_process';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import type { Entry } from '../report/formats/entries.ts';
import { toPlain, type Plain } from '../sdk/data.ts';
import { parseJson } from '../values/json.ts';
import type { Dict } from '../values/value.ts';

type Parsed<Field> = Field extends Dict ? Record<string, Plain> : Field;
type Line<Fields> = Fields extends { event: infer Name }
  ? Name extends string
    ? { readonly v: 1; readonly event: Name } & {
        readonly [Key in keyof Fields as Exclude<Key, 'event'>]: Parsed<Fields[Key]>;
      }
    : never
  : never;

/** A line of `--output ndjson`. Later releases may add events and fields. */
export type RunEvent = Line<Entry>;

export interface PlayOptions {
  /** Each as for `-i`. */
  readonly inventory?: string | readonly string[] | undefined;
  /** As for `-e`, so text in them is a template: do not pass a stranger's. They appear on no command line. */
  readonly extraVars?: Readonly<Record<string, unknown>> | undefined;
  readonly limit?: string | undefined;
  readonly tags?: readonly string[] | undefined;
  readonly check?: boolean | undefined;
  readonly diff?: boolean | undefined;
  /** Any other flags of `runner play`. */
  readonly flags?: readonly string[] | undefined;
  readonly cwd?: string | undefined;
  /** On top of this process's environment. */
  readonly env?: Readonly<Record<string, string | undefined>> | undefined;
  /** Stops the run as the first Ctrl-C does: running changes end first. So does leaving the loop. */
  readonly signal?: AbortSignal | undefined;
  /** Stops the run as the second Ctrl-C does: running commands are killed. */
  readonly killSignal?: AbortSignal | undefined;
}

const EVENT_START = '{"v":1,"time":';
const KEPT_ERROR_CHARACTERS = 8192;

/**
 * Yields a run's events, with secrets masked. The last is `run-end`, or else `error` if the run could not start or go
 * on. It throws only if there is neither, as for an unknown flag. A signal that fires before the run has started
 * throws its reason. The run is a Node process with no terminal, so nothing can prompt.
 */
export async function* runPlaybook(playbook: string, options: PlayOptions = {}): AsyncGenerator<RunEvent, void> {
  const scratch = options.extraVars && (await mkdtemp(join(tmpdir(), 'runner-')));
  try {
    const varsFile = scratch && join(scratch, 'extra-vars.json');
    if (varsFile) await writeFile(varsFile, JSON.stringify(options.extraVars), { mode: 0o600 });
    yield* eventsOf(['play', ...flagsOf(options, varsFile), '--output=ndjson', '--', playbook], options);
  } finally {
    if (scratch) await rm(scratch, { recursive: true, force: true });
  }
}

function flagsOf(
  { inventory = [], limit, tags, check, diff, flags = [] }: PlayOptions,
  varsFile: string | undefined,
): string[] {
  // An empty choice would be taken for none at all, and run everything everywhere.
  if (limit === '' || tags?.length === 0) throw new RangeError('"limit" and "tags" must not be empty');
  return [
    ...[inventory].flat().map((source) => `--inventory=${source}`),
    ...(varsFile ? [`--extra-vars=@${varsFile}`] : []),
    ...(limit ? [`--limit=${limit}`] : []),
    ...(tags ? [`--tags=${tags.join(',')}`] : []),
    ...(check ? ['--check'] : []),
    ...(diff ? ['--diff'] : []),
    ...flags,
  ];
}

async function* eventsOf(args: readonly string[], options: PlayOptions): AsyncGenerator<RunEvent, void> {
  const { cwd, env, signal, killSignal } = options;
  signal?.throwIfAborted();
  killSignal?.throwIfAborted();
  // The bundle puts the command beside this file.
  const command = fileURLToPath(new URL('runner.js', import.meta.url));
  const child = spawn(process.execPath, [command, ...args], {
    cwd,
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let complaint = '';
  child.on('error', (error) => (complaint = error.message));
  child.stderr
    .setEncoding('utf8')
    .on('data', (text: string) => (complaint = (complaint + text).slice(-KEPT_ERROR_CHARACTERS)));
  const closed = new Promise((resolve) => child.on('close', (code, killer) => resolve(code ?? killer)));
  let [hasStarted, hasEnded] = [false, false];
  // A late signal would cut short the run's own cleaning up.
  const send = (name: NodeJS.Signals) => (): void => {
    if (!hasEnded) child.kill(name);
  };
  // Unlike SIGTERM, SIGHUP does not count as a second Ctrl-C where the terminal's has reached the run too.
  const [stop, kill] = [send('SIGHUP'), send('SIGQUIT')];
  signal?.addEventListener('abort', stop);
  killSignal?.addEventListener('abort', kill);
  try {
    for await (const line of linesOf(child.stdout)) {
      // What a module prints by itself shares the stream.
      const start = line.indexOf(EVENT_START);
      if (start === -1) continue;
      const event = parseEvent(line.slice(start));
      hasStarted ||= event.event === 'run-start';
      // A signal during loading gives its own reason, and not the command's report of an interruption.
      if (event.event === 'error' && !hasStarted) for (const one of [signal, killSignal]) one?.throwIfAborted();
      hasEnded ||= event.event === 'run-end' || event.event === 'error';
      yield event;
    }
    const status = await closed;
    if (hasEnded) return;
    signal?.throwIfAborted();
    killSignal?.throwIfAborted();
    throw new Error(`runner ended with ${String(status)} before the run did: ${complaint.trim()}`);
  } finally {
    signal?.removeEventListener('abort', stop);
    stop();
    child.stdout.resume();
    await closed;
    killSignal?.removeEventListener('abort', kill);
  }
}

/** Not `readline`: in newer Node it also breaks lines at U+2028, which JSON may hold. */
async function* linesOf(stream: Readable): AsyncGenerator<string> {
  let unfinished = '';
  for await (const chunk of stream.setEncoding('utf8').iterator({ destroyOnReturn: false })) {
    const lines = (chunk as string).split('\n');
    lines[0] = unfinished + lines[0]!;
    unfinished = lines.pop()!;
    yield* lines;
  }
}

/** `JSON.parse` is faster, but rounds an integer of 16 digits or more. */
function parseEvent(line: string): RunEvent {
  return (/\d{16}/.test(line) ? toPlain(parseJson(line)) : JSON.parse(line)) as RunEvent;
}
