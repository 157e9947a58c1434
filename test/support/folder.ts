import { spawn, type ChildProcess } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { RUNNER, runProgram, type ProgramOptions } from './process.ts';
import { Run } from './run.ts';

export type Files = Record<string, string | Uint8Array>;
export type RunOptions = Omit<ProgramOptions, 'cwd'>;

const DEFAULT_INVENTORY = 'a ansible_connection=local\n';

/** A temporary folder of playbooks, with a home folder and an environment that owe nothing to the user's. */
export class ProjectFolder {
  readonly dir: string;
  readonly home: string;
  /** The whole environment of the programs that run here. */
  readonly env: Record<string, string | undefined>;
  readonly #top = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'runner-test-')));

  /** Unless `files` has an `inventory` file or folder, the inventory is one local host, `a`. */
  constructor(files: Files = {}) {
    this.dir = path.join(this.#top, 'project');
    this.home = path.join(this.#top, 'home');
    fs.chmodSync(this.#top, 0o755);
    fs.mkdirSync(this.dir);
    fs.mkdirSync(this.home);
    this.env = isolatedEnvironment(this.home);
    const hasInventory = Object.keys(files).some((name) => name.split('/')[0] === 'inventory');
    this.write(hasInventory ? files : { inventory: DEFAULT_INVENTORY, ...files });
  }

  path(name: string): string {
    return path.resolve(this.dir, name);
  }

  /** A name that ends in `/` makes a folder. Text that starts with `#!` makes a program. */
  write(files: Files): void {
    for (const [name, content] of Object.entries(files)) {
      const isFolder = name.endsWith('/');
      fs.mkdirSync(isFolder ? this.path(name) : path.dirname(this.path(name)), { recursive: true });
      const isProgram = typeof content === 'string' && content.startsWith('#!');
      if (!isFolder) fs.writeFileSync(this.path(name), content, { mode: isProgram ? 0o755 : 0o644 });
    }
  }

  read(name: string): string {
    return fs.readFileSync(this.path(name), 'utf8');
  }

  exists(name: string): boolean {
    return fs.lstatSync(this.path(name), { throwIfNoEntry: false }) !== undefined;
  }

  /** Permissions as four octal digits. */
  mode(name: string): string {
    return (fs.lstatSync(this.path(name)).mode & 0o7777).toString(8).padStart(4, '0');
  }

  /** Runs `runner play site.yml -i inventory` with further arguments. */
  play(args: readonly string[] = [], options?: RunOptions): Promise<Run> {
    return this.runner(['play', 'site.yml', '-i', 'inventory', ...args], options);
  }

  runner(args: readonly string[], options?: RunOptions): Promise<Run> {
    return this.run([...RUNNER, ...args], options);
  }

  /** Starts runner with its output thrown away, for a test that sends it a signal. */
  start(args: readonly string[], options: Pick<RunOptions, 'env'> & { stdio?: 'pipe' } = {}): ChildProcess {
    const env = { ...this.env, ...options.env };
    return spawn(process.execPath, [...RUNNER.slice(1), ...args], {
      cwd: this.dir,
      env,
      stdio: options.stdio ?? 'ignore',
    });
  }

  /** Runs any program in this folder. */
  async run(command: readonly string[], options: RunOptions = {}): Promise<Run> {
    return new Run(await runProgram(command, { ...options, cwd: this.dir, env: { ...this.env, ...options.env } }));
  }

  async remove(): Promise<void> {
    // Only root can empty a folder that a test has made read-only.
    if (process.getuid?.() !== 0) await runProgram(['chmod', '-R', 'u+rwX', this.#top]);
    // A job or a shell that outlived its run may still be writing there.
    await fs.promises.rm(this.#top, { recursive: true, force: true, maxRetries: 10 });
  }
}

function isolatedEnvironment(home: string): Record<string, string | undefined> {
  const { username } = os.userInfo();
  return {
    PATH: process.env.PATH,
    HOME: home,
    // Shared, so that each run does not compile runner anew.
    XDG_CACHE_HOME: path.join(os.tmpdir(), `runner-test-cache-${username}`),
    // Tests that run side by side share the local host, which must not get a store in /var either.
    RUNNER_LOCK_FOLDER: home,
    RUNNER_UNDO_DIR: path.join(home, 'undo'),
    // How a run reads must not depend on how busy the machine is.
    RUNNER_READ_AHEAD_MS: process.env.RUNNER_READ_AHEAD_MS ?? '60000',
    USER: username,
    LOGNAME: username,
    LC_ALL: 'C.UTF-8',
    TZ: 'UTC',
    AWS_EC2_METADATA_DISABLED: 'true',
  };
}
