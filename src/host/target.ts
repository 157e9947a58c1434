import type { Value } from '../values/value.ts';
import type { Forecast } from './forecast.ts';
import type { Account } from './host.ts';

/** The keywords of a task that bear on its connection, already rendered. A host's variables beat them. */
export interface ConnectionKeywords {
  readonly connection?: string | undefined;
  readonly remoteUser?: string | undefined;
  readonly port?: number | undefined;
  readonly become?: boolean | undefined;
  readonly becomeUser?: string | undefined;
  readonly becomeMethod?: string | undefined;
  readonly becomeFlags?: string | undefined;
  readonly becomeExe?: string | undefined;
}

/** Shared by all that one step does. It has begun once a command that may change a host has been sent. */
export interface ChangeState {
  begun: boolean;
}

/** Is told how a task uses its host. */
export interface HostObserver {
  /** `destination` says which machine and user the task's variables and keywords come to. */
  onDestination(destination: string): void;
  /** A request is about to go to a shell of this account. It may throw to stop that. */
  using(host: string, account: Account): void;
  started(host: string, account: Account, pid: number): void;
}

/** Where one task is to run, and how. */
export interface Target {
  readonly name: string;
  /** The task is another host's. */
  readonly isDelegate?: boolean | undefined;
  /** A connection variable such as `ansible_host`, rendered. */
  variable(name: string): Value | undefined;
  readonly keywords: ConnectionKeywords;
  /** Runs work that reads variables. If a lookup in one has to wait, so does the result, and the work is run again. */
  rendering<T>(work: () => T): T | Promise<T>;
  /** Stay the login user, whatever variables, keywords and settings say. */
  readonly unprivileged?: boolean | undefined;
  /** Become this user, whatever they say. */
  readonly becomes?: string | undefined;
  /** Use a shell that no other task waits for, because this one goes on in the background. */
  readonly background?: boolean | undefined;
  /** It reads ahead of its task's turn, and so may neither log in nor change anything. */
  readonly isEarly?: boolean | undefined;
  /** An open shell of `become` is used even if a new one would differ. */
  readonly keepsLogin?: boolean | undefined;
  /** Targets with the same key share a shell while their calls overlap, as the items of a loop do. */
  readonly shellKey?: object | undefined;
  /** Where a local shell starts: the playbook's folder. */
  readonly localFolder: string;
  /** The task's `environment`. */
  readonly env: Readonly<Record<string, string>>;
  /** Ends the running command's process group; the call then rejects with the signal's reason. */
  readonly signal: AbortSignal;
  /** Takes the place of `signal` once the `change` has begun, so that a change can be left to end. */
  readonly killSignal?: AbortSignal | undefined;
  /** Absent where nothing is changed. */
  readonly change?: ChangeState | undefined;
  readonly forecast?: Forecast | undefined;
  readonly observer?: HostObserver | undefined;
  /** Receives what `live` commands print while they run. Absent when nobody watches. */
  readonly onOutput?: ((stream: 'stdout' | 'stderr', text: string) => void) | undefined;
}
