// A transport is only a way to start a program on a host and exchange bytes with it.
import type { Readable, Writable } from 'node:stream';
import type { PromptOptions } from '../../config/prompter.ts';
import type { Settings } from '../../config/settings.ts';
import type { Warn } from '../../errors/error.ts';
import type { Secrets } from '../../values/secrets.ts';
import type { Unreachable } from '../failure.ts';
import type { Route } from '../host.ts';
import type { Outdated } from '../session/outdated.ts';

/** A running program. */
export interface Channel {
  readonly input: Writable;
  readonly output: Readable;
  /** Silent on a terminal, where everything arrives on `output`. */
  readonly errors: Readable;
  /**
   * Resolves when the program is gone: with the cause, if that is because the connection was lost, or with `Outdated` if
   * it was found gone before it got any of the open requests.
   */
  readonly ended: Promise<Unreachable | Outdated | undefined>;
  /** For a transport that has to fetch output: whether a request is open. Until the first call, output is expected. */
  expectOutput?(isExpected: boolean): void;
  destroy(): void;
}

/** An established connection. */
export interface Link {
  readonly alive: boolean;
  /** The controller's process id, if the programs that it opens are its own descendants. */
  readonly starter?: number | undefined;
  /** Who has logged in, where the endpoint could not know. Nothing is run to become this user. */
  readonly user?: string | undefined;
  /** Input passes through files on its way, so no password may be typed. */
  readonly storesInput?: boolean;
  open(command: readonly string[], terminal: boolean): Promise<Channel>;
  close(): void | Promise<void>;
}

export interface Attempt {
  /** Gives the attempt up. */
  readonly signal: AbortSignal;
  /** Whether there is a terminal to ask on. */
  readonly interactive: boolean;
  /** Undefined when nobody can answer. */
  readonly ask: (question: string, options?: PromptOptions) => Promise<string | undefined>;
}

export interface Transport {
  /** How many tasks may use one account at once, as they do when many hosts delegate to one. */
  readonly maxShells: number;
  connect(attempt: Attempt): Promise<Link>;
  route(): Omit<Route, 'become'>;
}

/** What a task's connection variables come to. */
export interface Endpoint {
  /** Plain data. A host's tasks share a connection if theirs is equal. */
  readonly identity: unknown;
  /** The part of `identity` that says which machine is meant, without keys, passwords and timeouts. */
  readonly machine: string;
  /** Who logs in, unless that is left to `ssh` or a container's image. */
  readonly user: string | undefined;
  /** Who a plugin is told to log in as. */
  readonly givenUser?: string | undefined;
  create(): Transport;
}

/** The same object for a whole run. */
export interface TransportContext {
  readonly settings: Settings;
  readonly secrets: Secrets;
  readonly warn: Warn;
  /** An open ControlMaster connection of the operator's is not used. */
  readonly sharesNoLogin?: boolean | undefined;
  readonly passwords: { readonly connection?: string | undefined; readonly become?: string | undefined };
}

/** How long after a program's exit the rest of its output is waited for. Its children may hold the streams open for ever. */
export const DRAIN_TIMEOUT_MS = 500;

/** The `machine` that is the controller itself. */
export const LOCAL_MACHINE = 'local';
