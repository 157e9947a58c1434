import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { outputOf, runProgram, type Finished, type ProgramOptions } from '../../support/process.ts';
import { inCache } from './tools.ts';

const LAB = ['bash', fileURLToPath(new URL('../lab', import.meta.url))];
// What is recommended would come only if the repository happened to have it.
const INSTALL =
  'DEBIAN_FRONTEND=noninteractive apt-get -qq -y --no-install-recommends -o Dpkg::Options::=--force-unsafe-io install';

/** The controller's address, as hosts see it. */
export const CONTROLLER_ADDRESS = '10.77.0.254';
/** The private key of root and deploy on every host. */
export const LAB_KEY = '/run/lab/ssh/id_ed25519';

/** Puts the lab's key and known_hosts into a home folder's `.ssh`. */
export function giveLabKeys(home: string): void {
  fs.cpSync(path.dirname(LAB_KEY), path.join(home, '.ssh'), { recursive: true });
}

export type User = 'root' | 'deploy';

export interface HostOptions {
  /**
   * `debian` has systemd, OpenSSH, sudo and Python; `no-python` lacks the last; `minimal` also lacks find, tar, awk and
   * the like; `busybox` has only that and Dropbear.
   */
  image?: 'debian' | 'no-python' | 'minimal' | 'busybox';
  /** Packages to install first. Some needs.txt must list each under `repository:`. */
  packages?: string[];
}

export interface MachineOptions {
  /** Packages that its disk comes with. Some needs.txt must list each under `repository:`. */
  packages?: string[];
  /** In megabytes: 1024 and 2048 by default. */
  memory?: number;
  disk?: number;
  /** Off by default. */
  selinux?: 'enforcing' | 'permissive';
  /** TCP ports that the controller can reach at its address, besides 22. */
  ports?: number[];
  /** It joins the hosts' network until it reboots, and so can reach them and the controller. */
  network?: 'lab';
  /** While it is busy, its time goes by the instructions that it runs. Slow emulation then trips no timeout inside it. */
  clock?: 'instructions';
}

/** The controller cannot see a virtual machine's files, and it has one address. */
export type LabMachine = Omit<LabHost, 'root' | 'path' | 'alias'>;

/** The release that the Debian images are of. */
export const SYSTEM = (process.env.RUNNER_LAB_SYSTEM || 'bookworm') as 'bookworm' | 'trixie' | 'sid';

export class LabHost {
  /** Its host name, and its name in `inventoryLine` by default. */
  readonly name: string;
  readonly address: string;
  /** Its root file system as the controller sees it, without what the host has mounted (such as /run). */
  readonly root: string;
  readonly #number: number;
  #stopped?: Promise<string>;

  private constructor(number: number) {
    this.#number = number;
    this.name = `host${number}`;
    this.address = `10.77.0.${number}`;
    this.root = `/run/lab/hosts/${number}/root`;
  }

  static async boot({ image = 'debian', packages = [] }: HostOptions = {}): Promise<LabHost> {
    // Outside a lab, `lab up` would start one that this process cannot reach.
    inCache();
    const host = new LabHost(Number(await outputOf([...LAB, 'up', image])));
    if (packages.length > 0) await host.install(packages);
    return host;
  }

  static async bootMachine({ packages = [], ports = [], ...settings }: MachineOptions = {}): Promise<LabMachine> {
    inCache();
    const words = [...Object.entries(settings).map((pair) => pair.join('=')), ...ports.map((port) => `port=${port}`)];
    return new LabHost(
      Number(await outputOf([...LAB, 'up', 'machine', ...words, ...packages], { timeout: 1_800_000 })),
    );
  }

  async install(packages: readonly string[]): Promise<void> {
    await this.sh(`apt-get -qq update && ${INSTALL} ${packages.join(' ')}`);
  }

  inventoryLine(user: User = 'root', name = this.name): string {
    return `${name} ansible_host=${this.address} ansible_user=${user}\n`;
  }

  /** One of the host's 60,000 further addresses, so that it can stand for many. */
  alias(index: number): string {
    return `10.${100 + this.#number}.${Math.floor(index / 250)}.${(index % 250) + 1}`;
  }

  /** Where the controller sees one of the host's files. */
  path(file: string): string {
    return path.join(this.root, file);
  }

  /** Runs a shell command as root, over SSH, and gives what it printed. It has to succeed. */
  sh(command: string, options?: ProgramOptions): Promise<string> {
    return outputOf([...LAB, 'on', String(this.#number), command], options);
  }

  /** As `sh`, for a command that may fail. */
  attempt(command: string, options?: ProgramOptions): Promise<Finished> {
    return runProgram([...LAB, 'on', String(this.#number), command], options);
  }

  /** Cuts the power and throws away every change. */
  async stop(): Promise<void> {
    await (this.#stopped ??= outputOf([...LAB, 'down', String(this.#number)]));
  }
}
