// Runs an action plugin in a fork of a Python worker, so that hosts run in parallel and a crash affects only one.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { RunnerError } from '../../errors/error.ts';
import { ignoringErrors } from '../../errors/ignore.ts';
import { toOutcome } from '../../sdk/answer.ts';
import type { Outcome } from '../../sdk/module.ts';
import type { Task } from '../../sdk/task.ts';
import { builtinName } from '../../text/plugin-name.ts';
import { truthy } from '../../values/compare.ts';
import { toText } from '../../values/print.ts';
import { Dict, type Value } from '../../values/value.ts';
import type { Invocation } from '../modules/runner.ts';
import { ActionServices, type ModuleAccess } from './action-services.ts';
import { textOf, type Caller } from './python-call.ts';
import type { WorkerPool } from './worker-pool.ts';

/** `name` is the task's module, and `invocation.module` the plugin that does its work. */
export async function runAction(
  name: string,
  invocation: Invocation,
  pool: WorkerPool,
  modules: ModuleAccess,
): Promise<Outcome> {
  const { module, task } = invocation;
  const caller: Caller = {
    subject: `the action plugin "${name}"`,
    warn: (text) => task.warn(text),
    scope: () => ({ variables: task.internals.variables(), base: task.playbookFolder }),
  };
  const services = new ActionServices(invocation, modules);
  const pythonCall = pool.pythonCall(caller);
  const first = await task.rendering(() => pythonCall.codec.write(describe(name, invocation)));
  const address = join(pool.folder, randomUUID().slice(0, 8));
  const server = createServer().listen(address);
  let [pid, socket]: [number?, Socket?] = [];
  const kill = (): void => {
    socket?.destroy();
    // The process may have exited already.
    if (pid !== undefined) ignoringErrors(() => process.kill(-pid!, 'SIGKILL'));
  };
  // The whole plugin counts as a change in progress, since we cannot tell whether it is changing something.
  const signal = task.beginChange();
  signal.addEventListener('abort', kill);
  try {
    await once(server, 'listening');
    // The child may connect before its parent's answer is heard.
    const connected = once(server, 'connection', { signal }).then(([one]) => (socket = one as Socket));
    connected.catch(() => {});
    const request = { do: 'fork', name: module.name, address };
    const { result: child, printed } = await task.rendering(() => pool.watchedCall(request, caller));
    pid = Number(child);
    socket = await connected;
    // Socket errors are ignored, because the end of the input shows that the process has died.
    socket.on('error', () => {}).write(first);
    const lines = createInterface({ input: socket });
    socket.on('close', () => lines.close());
    for await (const line of lines) {
      const message = pythonCall.codec.read(line);
      if (!message.has('do')) return finish(pythonCall.resultOf(message), caller, services, task);
      const serve = services.handlers[textOf(message, 'do')];
      const write = (result: Value): string => pythonCall.codec.write(Dict.of({ result }));
      socket.write(
        serve
          ? await serve(message).then(write, (error: unknown) => pythonCall.errorReply(error))
          : await task.rendering(() => task.internals.collecting(() => pythonCall.reply(message))),
      );
    }
    throw pythonCall.crashError(printed());
  } catch (error) {
    kill();
    signal.throwIfAborted();
    throw error;
  } finally {
    signal.removeEventListener('abort', kill);
    socket?.destroy();
    server.close();
  }
}

function finish(result: Value, { subject }: Caller, services: ActionServices, task: Task): Outcome {
  if (!(result instanceof Dict)) throw new RunnerError('plugin-failed', `${subject} did not return a dictionary`);
  const has = (flag: string): boolean => truthy(result.get(flag) ?? false);
  if ((has('add_host') || has('add_group')) && !has('failed') && !has('skipped')) {
    // As in Ansible, the inventory then says whether the task has changed anything.
    result.set('changed', false);
    services.editInventory(result);
  }
  const { effects } = services;
  const outcome = { ...toOutcome(result, task), hidden: has('_ansible_no_log') };
  return effects.length > 0 ? { ...outcome, effects: [...effects, ...(outcome.effects ?? [])] } : outcome;
}

/** The request to run it, with the attributes of Ansible's task and play context that plugins read. */
function describe(name: string, { module, args, host, task }: Invocation): Dict {
  const { internals } = task;
  const variable = (key: string): Value | undefined => task.connectionVariable(`ansible_${key}`)?.value;
  const written = internals.keywords();
  const keywords = Dict.of({
    action: name,
    args,
    check_mode: task.check,
    diff: task.diff,
    no_log: internals.hidden,
    collections: [...internals.collections],
  });
  const transport = variable('connection') ?? written.get('connection') ?? task.setting('DEFAULT_TRANSPORT')?.value;
  const connection = Dict.of({
    connection: builtinName(toText(transport ?? 'ssh')),
    remote_addr: variable('host') ?? host.name,
    remote_user: variable('user') ?? written.get('remote_user'),
    port: variable('port'),
    become: variable('become') ?? written.get('become'),
    become_user: variable('become_user') ?? written.get('become_user'),
  });
  return Dict.of({
    do: 'run',
    name: module.name,
    keywords: new Dict([...written, ...keywords]),
    connection,
    search_path: [...internals.searchPath],
  });
}
