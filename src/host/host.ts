// A host as modules see it. Nothing connects until a method is called, so a module may never touch its host at all.
import type { Readable, Writable } from 'node:stream';
import type { Forecast } from './forecast.ts';
import type { Script } from './script.ts';

/** Who and where the shell is. It is learnt while logging in, and costs no round trip. */
export interface Account {
  readonly user: string;
  readonly uid: number;
  readonly gid: number;
  readonly home: string;
  readonly cwd: string;
  readonly umask: number;
  /** The shell's own, without the task's `environment`. */
  readonly env: ReadonlyMap<string, string>;
  /** Whose `stat`, `sed` and kin the host has. */
  readonly tools: 'gnu' | 'uutils' | 'busybox' | 'bsd';
  /** A private folder for temporary files, removed when the run ends. It may be mounted `noexec`. */
  readonly scratch: string;
  /** @internal They tell a machine that was built anew, and one that has restarted. Empty where the system has none. */
  readonly machineId: string;
  /** @internal */
  readonly bootId: string;
  /** @internal The types of file system on which SELinux labels are left alone. */
  readonly specialFilesystems: readonly string[];
}

export interface CommandOptions {
  /** The exit codes that are no failure. The default is `[0]`; any other fails the task with the command's output. */
  readonly ok?: readonly number[] | 'any' | undefined;
  /** Secrets go here or in `env`, never in the command. A stream must yield exactly `size` bytes. */
  readonly stdin?: string | Uint8Array | { readonly stream: Readable; readonly size: number } | undefined;
  /** For `query`: the resources that its answer depends on. In a plan, the step is unknown if one would have changed. By default it is any. */
  readonly reads?: readonly string[] | undefined;
  /** On top of the task's `environment`. */
  readonly env?: Readonly<Record<string, string>> | undefined;
  /** Receives standard output, of any size, in place of `stdout` and `bytes`. It is not ended. */
  readonly sink?: Writable | undefined;
  /** For `run`: the output is meant for people, so `--stream` and the live view show it as it arrives. */
  readonly live?: boolean | undefined;
  /**
   * For `run`: it is never killed, as a package manager must not be. After a timeout, a second Ctrl-C or a lost
   * connection the call fails, and the command runs to its end on the host.
   */
  readonly uninterruptible?: boolean | undefined;
  /** @internal For `run`: it starts nothing that could outlive it, and so can do without a shell and relays of its own. */
  readonly brief?: boolean | undefined;
  /** For `query`: its answer depends only on the host's state, so equal queries that leave together are run once. */
  readonly shared?: boolean | undefined;
  /** The task's `PATH` is not added to, as it is for any other command that is not `live`. */
  readonly exactEnvironment?: boolean | undefined;
  /** The task's `environment` is left out. */
  readonly withoutEnvironment?: boolean | undefined;
  /** With `live`: standard output that starts with this is an answer for the module after all, and is not shown. */
  readonly aside?: string | undefined;
}

export interface Output {
  readonly rc: number;
  /** For `run`: the signal that ended the script, or the program that it became with `exec`. `rc` is then 128 more. */
  readonly signal?: number;
  readonly stdout: string;
  readonly stderr: string;
  /** Standard output, byte for byte. */
  readonly bytes: Buffer;
}

/** The half of a host that only looks. */
export interface Reader {
  /** Its name in the inventory; for a delegated task, the delegate's. */
  readonly name: string;
  /** Only in `runner plan`: what earlier tasks would have made of the machine. */
  readonly forecast?: Forecast | undefined;
  /** The same object for as long as the shell lasts. */
  account(): Promise<Account>;
  /** Runs a command that changes nothing, in the C locale. Queries made together share one round trip. */
  query(command: Script, options?: CommandOptions): Promise<Output>;
  /** Expands `~`, `~user`, `$NAME` and `${NAME}` with the task's environment. What is unset stays as written. */
  expand(text: string): Promise<string>;
}

/** How the controller reaches a host, for programs such as rsync that make their own connection. */
export interface Route {
  readonly transport: string;
  readonly address: string;
  readonly user: string | undefined;
  /** A command line that runs the command appended to it on the host; empty for a local one. */
  readonly remoteShell: readonly string[];
  /** What goes before a command on the host to run it as the task's `become` user; empty without `become`. */
  readonly become: readonly string[];
}

export interface Host extends Reader {
  /** Runs a command that may change the host, take long or leave a daemon behind. */
  run(command: Script, options?: CommandOptions): Promise<Output>;
  /** Drops the connection, or with `user` only the shells that `become` opened for that other user. They reopen when needed. */
  disconnect(user?: string): Promise<void>;
  route(): Promise<Route>;
}
