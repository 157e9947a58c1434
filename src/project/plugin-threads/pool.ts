// The threads that run the project's plugins, so that a slow one holds up neither other hosts nor Ctrl-C. There is one,
// and more only while calls are slow.
import { readFileSync } from 'node:fs';
import { MessageChannel, SHARE_ENV, Worker } from 'node:worker_threads';
import { RunnerError } from '../../errors/error.ts';
import { killTree } from '../../waiting/kill.ts';
import { mayWait, Pending, pollUntil, takeSlot, tryCall, whenOver } from '../../waiting/replay.ts';
import { failureOf, receive, send, type Answer, type Link, type Question, type Request } from './messages.ts';

/** Other calls wait this many milliseconds for a busy thread, which is about what starting a new one takes. */
const SLOW_CALL = 500;
/** Most calls are answered within this many milliseconds. */
const QUICK_CALL = 0.2;

/** How far one request has come. It lasts from one pass of a render to the next. */
export class Exchange {
  readonly since = performance.now();
  thread: PluginThread | undefined;
  /** The exchange whose question it was made for. */
  outer: Exchange | undefined;
  question: Question | undefined;
  /** The variables that the plugin has been given, and the errors that reading them gave. */
  readonly reads: string[] = [];
  readonly errors: RunnerError[] = [];
  answer: Answer | undefined;
}

class PluginThread {
  busyWith: Exchange | undefined;
  busySince = 0;
  private received = 0;
  private readonly worker: Worker;
  private readonly link: Link;

  constructor() {
    const { port1, port2 } = new MessageChannel();
    const shared = (): Int32Array => new Int32Array(new SharedArrayBuffer(4));
    this.link = { port: port1, requests: shared(), replies: shared(), task: shared() };
    this.worker = new Worker(new URL('plugin-worker.cjs', import.meta.url), {
      workerData: { ...this.link, port: port2 },
      transferList: [port2],
      env: SHARE_ENV,
    });
    this.worker.on('error', () => this.stop()).unref();
  }

  get hasEnded(): boolean {
    return Atomics.load(this.link.task, 0) < 0;
  }

  send(message: Request | Answer): void {
    send(this.link.port, this.link.requests, message);
  }

  receive(): Answer | Question {
    const { port, replies } = this.link;
    let reply = receive(port, replies, QUICK_CALL);
    // The test takes nothing from the port, since the render that it is for may be given up or run again.
    if (!reply) pollUntil(() => this.hasEnded || Atomics.load(replies, 0) > this.received);
    reply ??= receive(port, replies, 0);
    this.received++;
    return (reply as Answer | Question | undefined) ?? { failure: { message: 'its thread has ended' } };
  }

  /** A thread that waits for a program cannot end before that does. */
  stop(): void {
    const task = Atomics.exchange(this.link.task, 0, -1);
    void this.worker.terminate();
    try {
      for (const pid of readFileSync(`/proc/self/task/${task}/children`, 'utf8').match(/\d+/g) ?? []) killTree(+pid);
    } catch {
      // The thread has ended, or this is not Linux.
    }
  }
}

export class PluginThreads {
  private threads: PluginThread[] = [];
  private lastStart = 0;
  /** The exchange whose question is being answered. A plugin that the answer needs runs in the same thread. */
  private asking: Exchange | undefined;

  /** The request is made once, however many passes it takes. Each pass repeats the reads, to retrace their own calls. */
  ask(exchange: Exchange, request: Request, read: (variable: string) => unknown): Answer {
    for (const variable of exchange.reads) tryCall(() => read(variable));
    if (exchange.answer) return exchange.answer;
    const thread = (exchange.thread ??= this.begin(exchange, request));
    try {
      while (!exchange.answer) {
        const reply = exchange.question ?? thread.receive();
        if ('variable' in reply) this.reply(exchange, reply, read);
        else exchange.answer = reply;
      }
    } catch (error) {
      if (!(error instanceof Pending)) thread.stop();
      throw error;
    }
    thread.busyWith = exchange.outer;
    return exchange.answer;
  }

  private reply(exchange: Exchange, question: Question, read: (variable: string) => unknown): void {
    const [outer, thread] = [this.asking, exchange.thread!];
    exchange.question = question;
    this.asking = exchange;
    try {
      const outcome = tryCall(() => read(question.variable));
      if ('error' in outcome) exchange.errors.push(outcome.error as RunnerError);
      // An inner call was left unfinished, because variables changed between two passes. Its answer must not pass for ours.
      if (thread.busyWith !== exchange)
        throw new RunnerError('plugin-failed', `${question.variable} changed while a plugin read it`);
      thread.send('error' in outcome ? { failure: failureOf(outcome.error) } : outcome);
    } finally {
      this.asking = outer;
    }
    exchange.reads.push(question.variable);
    exchange.question = undefined;
  }

  private begin(exchange: Exchange, request: Request): PluginThread {
    const { asking } = this;
    const thread = asking && asking.thread!.busyWith === asking ? asking.thread! : this.freeThread(exchange);
    exchange.outer = thread.busyWith;
    thread.busyWith = exchange;
    thread.busySince = performance.now();
    whenOver(() => exchange.answer ?? thread.stop());
    thread.send(request);
    return thread;
  }

  /** The first idle thread, or a new one if a call is slow or the queue is. The slots of `withWaits` limit their number. */
  private freeThread({ since }: Exchange): PluginThread {
    const idle = (): PluginThread | undefined => this.threads.find((one) => !one.busyWith && !one.hasEnded);
    const isSlow = ({ busySince }: PluginThread): boolean => performance.now() - busySince > SLOW_CALL;
    const isOverdue = (): boolean => performance.now() - Math.max(since, this.lastStart) > SLOW_CALL;
    // A blocking call must not wait for a thread, because no other call can finish meanwhile.
    if (!idle() && mayWait()) {
      takeSlot();
      pollUntil(() => idle() !== undefined || isOverdue() || this.threads.some((one) => one.hasEnded || isSlow(one)));
    }
    return idle() ?? this.start();
  }

  private start(): PluginThread {
    if (this.threads.length === 0)
      process.once('exit', () => this.threads.forEach((one) => one.busyWith && one.stop()));
    this.lastStart = performance.now();
    const thread = new PluginThread();
    this.threads = [...this.threads.filter(({ hasEnded }) => !hasEnded), thread];
    return thread;
  }
}
