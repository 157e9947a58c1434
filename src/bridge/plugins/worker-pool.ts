// The Python processes that call plugins. One starts when a task is seen to need it, and more only while calls are slow.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Settings } from '../../config/settings.ts';
import { RunnerError } from '../../errors/error.ts';
import { ANSIBLE_CORE, installHint } from '../../project/modules/missing.ts';
import { Bytes } from '../../values/bytes.ts';
import type { Secrets } from '../../values/secrets.ts';
import { Dict, type Value } from '../../values/value.ts';
import type { Keyring } from '../../vault/keyring.ts';
import { mayWait, once, Pending, pollUntil, takeSlot, whenOver, withoutWaits } from '../../waiting/replay.ts';
import type { PluginPaths } from '../names/plugin-paths.ts';
import { PythonCall, type Caller } from './python-call.ts';
import { PythonProcess } from './process.ts';
import { ExchangeLog, type Worker } from './exchange-log.ts';

export interface WorkerPoolOptions {
  readonly settings: Settings;
  readonly keyring: Keyring;
  readonly secrets: Secrets;
  /** Prints an informational message if the verbosity is at least this high. */
  readonly notice: (text: string, verbosity: number) => void;
}

type Request = Readonly<Record<string, Value>>;

/** The worker that a call was given, and the setup requests that the worker needs first. */
interface Assignment {
  readonly exchangeLog: ExchangeLog;
  readonly setup: readonly Request[];
  readonly version: number;
}

const SEARCHED = ['action', 'filter', 'test', 'lookup', 'inventory', 'vars', 'connection', 'become', 'cache'] as const;

/** Other calls wait this many milliseconds for a busy worker, which is about what starting a new one takes. */
const SLOW_CALL = 300;

export class WorkerPool {
  private workers: Worker[] = [];
  /** The call whose request from Python is being answered. A plugin that the answer needs runs in the same process. */
  private asking: ExchangeLog | undefined;
  private scratch: string | undefined;

  constructor(
    private readonly pluginPaths: PluginPaths,
    private readonly options: WorkerPoolOptions,
  ) {}

  /** A private folder for pipes, logs and sockets. When runner exits, the processes are ended and the folder is removed. */
  get folder(): string {
    if (this.scratch !== undefined) return this.scratch;
    const folder = (this.scratch = mkdtempSync(join(tmpdir(), 'runner-')));
    process.once('exit', () => {
      for (const { python, busyWith } of this.workers) python[busyWith ? 'interrupt' : 'end']();
      rmSync(folder, { recursive: true, force: true, maxRetries: 2 });
    });
    return folder;
  }

  get hasStarted(): boolean {
    return this.workers.length > 0;
  }

  /** Without ansible-core it does nothing, and the call itself will fail. */
  startEarly(subject: string): void {
    if (this.pluginPaths.ansible) this.start({ subject });
  }

  call(request: Request, caller: Caller): Value {
    return this.watchedCall(request, caller).result;
  }

  /** A call that a later render pass will not repeat. Inside another call it blocks, so that it always finishes. */
  cachedCall(request: Request, caller: Caller): Value {
    return this.asking ? withoutWaits(() => this.call(request, caller)) : this.call(request, caller);
  }

  /** Makes a call. `printed` returns what the process and its children have printed since the call began. */
  watchedCall(request: Request, caller: Caller): { result: Value; printed: () => string } {
    const pythonCall = this.pythonCall(caller);
    const first = pythonCall.codec.write(Dict.of(request));
    const { exchangeLog, setup, version } = once(first, () => this.assign(caller));
    const { worker, printed } = exchangeLog;
    let position = 0;
    const roundTrip = (opening: string): Dict => {
      for (let line = opening; ;) {
        const answer = exchangeLog.exchange(position++, line);
        if (answer === undefined) throw pythonCall.crashError(printed());
        const message = pythonCall.codec.read(answer);
        if (!message.has('do')) return message;
        line = this.reply(exchangeLog, () => pythonCall.reply(message));
      }
    };
    let last: Dict;
    try {
      for (const part of setup) pythonCall.resultOf(roundTrip(pythonCall.codec.write(Dict.of(part))));
      if (worker.pathsVersion === undefined) worker.busySince = performance.now();
      worker.pathsVersion = Math.max(version, worker.pathsVersion ?? version);
      last = roundTrip(first);
    } catch (error) {
      if (!(error instanceof Pending)) exchangeLog.abandon();
      throw error;
    }
    exchangeLog.finish();
    return { result: pythonCall.resultOf(last), printed };
  }

  pythonCall(caller: Caller): PythonCall {
    return new PythonCall(
      caller,
      (text) => once(`say ${text}`, () => this.options.notice(text, 0)),
      this.options.secrets,
    );
  }

  private reply(exchangeLog: ExchangeLog, answer: () => string): string {
    const outer = this.asking;
    this.asking = exchangeLog;
    try {
      return answer();
    } finally {
      this.asking = outer;
    }
  }

  private assign(caller: Caller): Assignment {
    takeSlot();
    const { pluginPaths, asking } = this;
    const worker = asking && asking.worker.busyWith === asking ? asking.worker : this.freeWorker(caller);
    const exchangeLog = new ExchangeLog(worker);
    whenOver(() => exchangeLog.abandon());
    const setup: Request[] = [];
    if (worker.pathsVersion === undefined) {
      const { settings, keyring } = this.options;
      const vaults = keyring.keys.map(({ label, password }) => [label, new Bytes(password)]);
      setup.push({ do: 'start', vaults, verbosity: BigInt(settings.get('DEFAULT_VERBOSITY')) });
    } else worker.busySince = performance.now();
    if (worker.pathsVersion !== pluginPaths.version) {
      const folders = new Dict(SEARCHED.map((type) => [type, pluginPaths.ownFolders(type)]));
      setup.push({ do: 'search', playbook_folders: pluginPaths.ownCollectionRoots.map(dirname), folders });
    }
    return { exchangeLog, setup, version: pluginPaths.version };
  }

  /** An idle worker, or a new one if all are slow. The slots of `withWaits` limit the number of workers. */
  private freeWorker(caller: Caller): Worker {
    const alive = (): Worker[] => (this.workers = this.workers.filter(({ python }) => !python.ended));
    const isIdle = ({ busyWith }: Worker): boolean => !busyWith;
    const isSlow = ({ busySince }: Worker): boolean => performance.now() - busySince > SLOW_CALL;
    // A blocking call must not wait for a worker, because no other call can finish meanwhile.
    if (mayWait()) pollUntil(() => alive().length === 0 || this.workers.some((one) => isIdle(one) || isSlow(one)));
    return alive().find(isIdle) ?? this.start(caller);
  }

  private start(caller: Pick<Caller, 'subject'>): Worker {
    const { settings, notice } = this.options;
    const { ansible } = this.pluginPaths;
    if (!ansible) {
      const hint = installHint([ANSIBLE_CORE]);
      throw new RunnerError('missing-plugin', `${caller.subject} is written in Python for Ansible`, { hint });
    }
    const verbosity = this.workers.length === 0 ? 1 : 3;
    notice(`Starting ${ansible.python} with ansible-core ${ansible.version}, for ${caller.subject}`, verbosity);
    const folder = mkdtempSync(join(this.folder, 'p'));
    const python = new PythonProcess(ansible.python, folder, settings.get('RUNNER_BRIDGE_TIMEOUT'), {
      ANSIBLE_COLLECTIONS_PATH: settings.get('COLLECTIONS_PATHS').join(':'),
    });
    const worker = { python, busyWith: undefined, busySince: Infinity, pathsVersion: undefined };
    this.workers.push(worker);
    return worker;
  }
}
