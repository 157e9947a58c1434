// The system's `ssh`. One process logs in and stays as the master; each shell is another that goes through it.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Unreachable } from '../failure.ts';
import { TIMEOUTS_OF_SILENCE } from '../options.ts';
import { commandLine } from '../script.ts';
import { tailOf, startProcess } from '../transports/process.ts';
import { DRAIN_TIMEOUT_MS, type Attempt, type Channel, type Link } from '../transports/transport.ts';
import { atMost, onAbort } from '../waiting.ts';
import { option, type Destination } from './arguments.ts';
import { operatorAnswerer, startAskpass, type Answerer } from './askpass.ts';
import { hasOpenMaster } from './capabilities.ts';
import type { SshConfig } from './config.ts';
import { Deadline } from './deadline.ts';
import { ConnectFailed, type FailureKind } from './failure.ts';
import { keepalive, type SshRunState } from './run-state.ts';

const CONNECTED = 'runner-connected';
/** The exit code with which `ssh` reports its own failures. */
const SSH_FAILED = 255;

interface Master {
  readonly channel: Channel;
  stderr(): string;
}

export async function connectSystem(
  destination: Destination,
  config: SshConfig,
  shared: SshRunState,
  attempt: Attempt,
): Promise<Link> {
  const { executable, args, host, timeout } = destination;
  const { interval, count } = keepalive(config, timeout);
  const folder = mkdtempSync(join(tmpdir(), 'runner-ssh-'));
  const removeFolder = (): void => rmSync(folder, { recursive: true, force: true });
  const ssh = (isMaster: boolean, terminal: boolean, command: readonly string[]): string[] => [
    executable,
    ...(hasOpenMaster(config) ? [] : option('ControlPath', JSON.stringify(join(folder, 'control')))),
    ...option('ControlMaster', isMaster ? 'auto' : 'no'),
    ...option('ControlPersist', 'no'),
    ...option('EscapeChar', 'none'),
    ...option('ServerAliveInterval', interval),
    ...option('ServerAliveCountMax', count),
    ...option('NumberOfPasswordPrompts', destination.password === undefined ? undefined : 1),
    ...args,
    terminal ? '-tt' : '-T',
    host,
    commandLine(command),
  ];

  const command = ssh(true, false, ['/bin/sh', '-c', `echo ${CONNECTED}; read line`]);
  const bastion = config.get('proxycommand') ?? config.get('proxyjump');
  const master = await shared
    .limitHandshakes(config, bastion, () => startMaster(command, destination, config, shared, attempt))
    .catch((error: unknown) => {
      removeFolder();
      throw error;
    });
  let alive = true;
  void master.channel.ended.then(() => (alive = false));
  const lost = async (code: number | null): Promise<Unreachable | undefined> => {
    // `ssh` also exits with 255 when only the remote shell was killed, so wait to see whether the master ends too.
    if (code === SSH_FAILED) await atMost(DRAIN_TIMEOUT_MS, master.channel.ended);
    return alive ? undefined : new Unreachable(`the connection to ${host} was lost: ${master.stderr()}`);
  };
  return {
    get alive() {
      return alive;
    },
    open: (words, terminal) => startProcess(ssh(false, terminal, words), { lost }),
    close() {
      alive = false;
      master.channel.destroy();
      removeFolder();
    },
  };
}

async function startMaster(
  command: readonly string[],
  { password, timeout }: Destination,
  config: SshConfig,
  shared: SshRunState,
  attempt: Attempt,
): Promise<Master> {
  attempt.signal.throwIfAborted();
  let [resolve, reject] = [(): void => {}, (_error: unknown): void => {}];
  const connected = new Promise<void>((...settlers) => ([resolve, reject] = settlers));
  const deadline = new Deadline((seconds) => reject(new ConnectFailed(`ssh did not log in within ${seconds} seconds`)));
  const askOperator = operatorAnswerer(attempt.ask, shared.passphrases);
  const givePassword = passwordFor(config, password);
  const answer: Answerer = async (question) => {
    try {
      return givePassword(question) ?? (await deadline.pauseFor(askOperator(question)));
    } catch (error) {
      reject(error);
      return undefined;
    }
  };
  const askpass = password !== undefined || attempt.interactive ? await startAskpass(answer) : undefined;

  let channel: Channel | undefined;
  let stopListening: (() => void) | undefined;
  try {
    channel = await startProcess(command, { env: askpass?.env });
    const [output, stderr] = [tailOf(channel.output), tailOf(channel.errors)];
    channel.output.on('data', () => output().includes(CONNECTED) && resolve());
    void channel.ended.then(() => reject(new ConnectFailed(stderr() || output(), failureKindOf(stderr()))));
    stopListening = onAbort(attempt.signal, () => reject(attempt.signal.reason));
    deadline.restart((1 + TIMEOUTS_OF_SILENCE) * timeout);
    await connected;
    const sinceLogin = tailOf(channel.errors);
    return { channel, stderr: () => sinceLogin() || 'the host closed it' };
  } catch (error) {
    channel?.destroy();
    throw error;
  } finally {
    deadline.finish();
    stopListening?.();
    askpass?.close();
  }
}

/** Answers a password prompt once, and only the target host's: a jump host's prompts arrive through the same program. */
function passwordFor(config: SshConfig, password: string | undefined): (question: string) => string | undefined {
  const asker = `${config.user}@${config.get('hostkeyalias') ?? config.hostname}`;
  const direct = config.get('proxyjump') === undefined && config.get('proxycommand') === undefined;
  let unsent = password;
  return (question) => {
    const named = question.startsWith(`${asker}'s password`) || question.startsWith(`(${asker})`);
    if (!named && !(direct && /password[^\n]*: ?$/i.test(question) && !question.startsWith('Enter pass')))
      return undefined;
    const answer = unsent;
    unsent = undefined;
    return answer;
  };
}

function failureKindOf(stderr: string): FailureKind {
  if (/Host key verification failed|Permission denied|Too many auth/.test(stderr)) return 'refused';
  return /exchange_identification/.test(stderr) ? 'dropped' : 'unknown';
}
