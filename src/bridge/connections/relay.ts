// A link for a plugin that can only run a command to its end, such as aws_ssm. The shells run on the host by themselves,
// and each of the plugin's commands brings them input and fetches their output. `relay-code.ts` is the host's side.
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { RunnerError } from '../../errors/error.ts';
import { Unreachable } from '../../host/failure.ts';
import { commandLine, quote } from '../../host/script.ts';
import { Outdated } from '../../host/session/outdated.ts';
import { onHostTerminal } from '../../host/transports/local.ts';
import type { Channel, Link } from '../../host/transports/transport.ts';
import { Dict } from '../../values/value.ts';
import { shellCommand, wordsOf, type PluginProcess, type Printed } from './process.ts';
import { MAX_INPUT, RelayChannel } from './relay-channel.ts';
import { ANSWER, folderCode, RELAY_SCRIPT, SILENCE_SECONDS } from './relay-code.ts';

/** After this long without news of a shell, a request is sent only once the shell is known to be there. */
const TRUSTED_MS = 500;

export class RelayLink implements Link {
  private readonly channels = new Set<RelayChannel>();
  /** The shells whose folders are still to be removed. */
  private readonly finished: number[] = [];
  private count = 0;
  private isWorking = false;
  private isHeartbeatDue = false;
  private isLost = false;
  private readonly heartbeat = setInterval(
    () => {
      this.isHeartbeatDue = true;
      this.wake();
    },
    (SILENCE_SECONDS * 1000) / 5,
  ).unref();

  /** Without `hasStdin`, input travels as Ansible's modules would, by the plugin's `put_file`. A command line never holds it. */
  private constructor(
    private readonly python: PluginProcess,
    readonly user: string | undefined,
    private readonly folder: string,
    private readonly hasStdin: boolean,
  ) {}

  static async open(python: PluginProcess, user: string | undefined, hasStdin: boolean): Promise<RelayLink> {
    const name = `runner-relay-${randomBytes(8).toString('hex')}`;
    const made = await python.execute(folderCode(name), { sudoable: false });
    const folder = new RegExp(`folder=(/.*${name})\\s`).exec(`${made.stdout}\n`)?.[1];
    if (folder === undefined) throw new Unreachable(`${python.failure}: no folder could be made: ${wordsOf(made)}`);
    const script = `${folder}/relay`;
    const removal = `sh ${quote(script)} remove then || rm -rf ${quote(folder)}`;
    await python.call(Dict.of({ do: 'at-end', command: shellCommand(removal) }));
    const stdin = Buffer.from(RELAY_SCRIPT);
    await (hasStdin ? python.execute(`cat >${quote(script)}`, { stdin }) : python.put(stdin, script));
    return new RelayLink(python, user, folder, hasStdin);
  }

  get alive(): boolean {
    return this.python.alive && !this.isLost;
  }

  get storesInput(): boolean {
    return !this.hasStdin;
  }

  async open(command: readonly string[], terminal: boolean): Promise<Channel> {
    const channel = new RelayChannel(this.count++, () => this.wake());
    const start = this.script(['start', channel.number, ...(terminal ? onHostTerminal(command) : command)]);
    try {
      this.linesOf(await this.python.execute(start));
    } catch (error) {
      this.lose(error);
      throw error;
    }
    this.channels.add(channel);
    this.wake();
    return channel;
  }

  close(): Promise<void> {
    this.lose(new Unreachable('the connection was closed'));
    return this.python.close();
  }

  private script(words: readonly (string | number)[]): string {
    return commandLine(['sh', `${this.folder}/relay`, ...words.map(String)]);
  }

  private wake(): void {
    if (this.isWorking) return;
    this.isWorking = true;
    void this.work().catch((error: unknown) => this.lose(error));
  }

  private async work(): Promise<void> {
    for (await this.inputSettled(); this.alive; await this.inputSettled()) {
      for (const channel of this.channels) if (channel.isDropped) this.forget(channel);
      const channels = [...this.channels];
      const sending = channels.find(({ hasInput }) => hasInput);
      const awaited = channels.filter(({ wantsOutput }) => wantsOutput);
      if (sending?.isBetweenRequests && performance.now() - sending.confirmedAt > TRUSTED_MS)
        await this.confirm(sending);
      else if (sending || awaited.length > 0 || this.isHeartbeatDue) await this.exchange(sending, awaited);
      else return void (this.isWorking = false);
    }
    this.lose(new Unreachable(`${this.python.failure}: the plugin's process has ended`));
  }

  /** A file is written in many pieces, and each exchange costs a command. */
  private async inputSettled(): Promise<void> {
    const size = (): number => Math.max(0, ...Array.from(this.channels, ({ unsentSize }) => unsentSize));
    for (let before = -1; size() > before && size() < MAX_INPUT; await sleep(before > 2 ** 15 ? 10 : 1))
      before = size();
  }

  /** The host may have restarted since its last task, in which case the request goes to a new shell. */
  private async confirm(channel: RelayChannel): Promise<void> {
    this.take(await this.python.execute(this.script(['report', placeOf(channel), 'then'])));
  }

  private async exchange(sending: RelayChannel | undefined, awaited: readonly RelayChannel[]): Promise<void> {
    const { python, folder, hasStdin } = this;
    this.isHeartbeatDue = false;
    const input = sending?.takeInput();
    const hasMoreToSend =
      (input?.bytes.length ?? 0) >= MAX_INPUT || [...this.channels].some(({ hasInput }) => hasInput);
    const places = awaited.map(placeOf);
    const script = this.script([
      ...(this.finished.length > 0 ? ['drop', ...this.finished.splice(0), 'then'] : []),
      ...(input ? ['deliver', sending!.number, input.number, input.bytes.length, 'then'] : []),
      ...(hasMoreToSend || places.length === 0 ? [] : ['await', ...places, 'then']),
      'report',
      ...places,
      'then',
    ]);
    const stdin = input?.bytes;
    if (!stdin?.length) return this.take(await python.execute(script));
    if (hasStdin) return this.take(await python.execute(`cat >${quote(`${folder}/input`)} && ${script}`, { stdin }));
    await python.put(stdin, `${folder}/input`);
    return this.take(await python.execute(script));
  }

  /** The lines of an answer, each with the text that follows it. */
  private linesOf(printed: Printed): { readonly words: string[]; readonly body: string }[] {
    const [, ...parts] = printed.stdout.split(`${ANSWER} `);
    if (!parts.at(-1)?.startsWith('end')) throw new Unreachable(`${this.python.failure}: ${wordsOf(printed)}`);
    return parts.slice(0, -1).map((part) => {
      const lineEnd = part.indexOf('\n');
      return { words: part.slice(0, lineEnd).trim().split(' '), body: part.slice(lineEnd).replace(/\s+/g, '') };
    });
  }

  private take(printed: Printed): void {
    for (const { words, body } of this.linesOf(printed)) {
      const [what, number, ...rest] = words;
      const channel = [...this.channels].find((one) => one.number === Number(number) && !one.isDropped);
      if (channel && what === 'state') this.takeState(channel, rest[0]);
      else if (channel) {
        const [stream, next, encoding, size] = rest;
        const bytes = Buffer.from(body, encoding === 'hex' ? 'hex' : 'base64');
        if (bytes.length !== Number(size)) throw new Unreachable(`${this.python.failure}: its output arrived damaged`);
        channel.wanted[Number(stream) - 1] = Number(next);
        (stream === '1' ? channel.output : channel.errors).write(bytes);
      }
    }
  }

  private takeState(channel: RelayChannel, state: string | undefined): void {
    channel.confirmedAt = performance.now();
    if (state === 'running') return;
    this.forget(channel);
    const cause =
      'the shell on the host has gone. Either the host has restarted, or no process outlives a command there';
    const loss = state === 'lost' ? new Unreachable(`${this.python.failure}: ${cause}`) : undefined;
    channel.end(channel.isBetweenRequests ? new Outdated() : loss);
  }

  private forget(channel: RelayChannel): void {
    this.channels.delete(channel);
    this.finished.push(channel.number);
    // A shell that was given up must lose its input soon, and not when the next task comes.
    if (channel.isDropped) this.isHeartbeatDue = true;
  }

  private lose(error: unknown): void {
    if (!(error instanceof RunnerError)) throw error;
    this.isLost = true;
    clearInterval(this.heartbeat);
    for (const channel of this.channels) channel.end(channel.isBetweenRequests ? new Outdated() : error);
    this.channels.clear();
  }
}

function placeOf({ number, wanted }: RelayChannel): string {
  return [number, ...wanted].join('.');
}
