// The program of a thread that runs the project's filters, tests and lookups.
import { existsSync, readlinkSync } from 'node:fs';
import { basename } from 'node:path';
import { workerData } from 'node:worker_threads';
import { RunnerError } from '../../errors/error.ts';
import { toValue, type Plain } from '../../sdk/data.ts';
import { UserPlugin } from '../../sdk/plugin.ts';
import { remember } from '../../values/remember.ts';
import { importUserCode } from '../user-code.ts';
import { failureOf, pack, receive, send, type Answer, type Link, type Request } from './messages.ts';

/** Calls come in runs, and the event loop is slower to wake than a thread that waits in place. */
const LINGER_MS = 5;

const { port, requests, replies, task } = workerData as Link;
const files = new Map<string, Readonly<Record<string, unknown>>>();
let printed = '';

function answer({ path, call }: Request): unknown {
  const exported = remember(files, path, () => importUserCode(path));
  if (!call)
    return Object.entries(exported).flatMap(([name, one]) => (one instanceof UserPlugin ? [[name, one.kind]] : []));
  const plugin = exported[call.name] as UserPlugin;
  const result = plugin.call.apply({ options: call.options, variable }, call.args as never[]);
  if (!(result instanceof Promise)) return pack(toValue(result));
  result.catch(() => {});
  throw new Error('it returned a promise, but templates are rendered synchronously');
}

function serve(request: Request): void {
  const reply = (outcome: Answer): void => {
    send(port, replies, { printed, ...outcome });
    if (request.call) printed = '';
  };
  try {
    reply({ value: answer(request) });
  } catch (error) {
    reply({ failure: failureOf(error) });
  }
}

/** The variable's own template may call a plugin in its turn. */
function variable(name: string): Plain | undefined {
  send(port, replies, { variable: name });
  for (;;) {
    const message = receive(port, requests, Infinity) as Request | Answer | undefined;
    if (!message) continue;
    if ('value' in message) return message.value as Plain | undefined;
    if ('failure' in message) throw new RunnerError(message.failure.code!, message.failure.message);
    serve(message);
  }
}

// Node would pass a thread's output on late or never, unmasked, and into the middle of a JSON report.
process.stdout.write = process.stderr.write = (chunk: string | Uint8Array): boolean => {
  printed += Buffer.from(chunk).toString();
  return true;
};
if (existsSync('/proc/thread-self')) task[0] = Number(basename(readlinkSync('/proc/thread-self')));
process.on('exit', () => (Atomics.store(task, 0, -1), Atomics.notify(replies, 0)));
port.on('message', (first: Request) => {
  for (let request: unknown = first; request; request = receive(port, requests, LINGER_MS)) serve(request as Request);
});
