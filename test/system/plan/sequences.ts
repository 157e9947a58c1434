// Makes sequences of file, account, package and service tasks from a seed. They draw on a few names, so that they meet.
import type { TinyPackage } from '../support/tiny-packages.ts';

export type Subject = 'file' | 'account' | 'package' | 'service';

export interface GeneratedTask {
  readonly subject: Subject;
  /** The module, with its arguments. */
  readonly action: Record<string, Record<string, unknown>>;
}

const unit = (description: string, service = 'ExecStart=/bin/sleep infinity', install = 'WantedBy=multi-user.target') =>
  `[Unit]\nDescription=${description}\nStartLimitIntervalSec=0\n[Service]\n${service}\n[Install]\n${install}\n`;

/** The host's repository must have these. Only the last has a script. */
export const PACKAGES: TinyPackage[] = [
  { name: 'plain', version: '1.0-1', files: { '/etc/plain.conf': 'a=1\n', '/usr/share/plain/data': 'one\n' } },
  { name: 'needy', version: '1.0-1', depends: ['plain'], files: { '/usr/bin/needy': '#!/bin/sh\n' } },
  {
    name: 'keeper',
    version: '1.0-1',
    files: { '/lib/systemd/system/keeper.service': unit('keeper') },
    afterInstall: `getent passwd keeper >/dev/null || useradd --system -N keeper
mkdir -p /var/lib/keeper
systemctl daemon-reload; systemctl enable keeper; systemctl start keeper; true`,
  },
];

const USERS = ['ada', 'bob', 'cyd'];
const GROUPS = ['crew', 'ops', 'ada'];
const UNITS = ['alpha', 'beta'];
const FOLDERS = ['/srv/work', '/srv/work/sub', '/home/ada/notes'];
const FILES = ['/srv/work/a', '/srv/work/sub/b', '/home/ada/.profile', '/home/bob/.bashrc'];
const PACKAGED = ['/etc/plain.conf', '/usr/share/plain/data', '/var/lib/keeper/state'];
const KEYS = ['A', 'B'].map((letter) => `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${letter.repeat(43)} made-up`);
const HASHES = ['$6$salt$one', '$6$salt$two'];

export class Sequences {
  constructor(
    private state: number,
    private readonly subjects: readonly Subject[] = ['file', 'account', 'package', 'service'],
  ) {}

  tasks(count: number): GeneratedTask[] {
    // Only odd seeds have packages, since one may leave much of what follows unknown.
    const hasPackages = this.state % 2 === 1;
    const often = this.subjects.filter((subject) => subject !== 'package');
    const pool = hasPackages ? this.subjects : often;
    return Array.from({ length: count }, () => {
      const subject = this.pick(pool);
      return { subject, action: this.pick(this.choices[subject])() };
    });
  }

  private readonly choices: Record<Subject, (() => GeneratedTask['action'])[]> = {
    file: [
      () => ({ file: { path: this.pick(FOLDERS), state: 'directory', ...this.attributes('0755', '0750') } }),
      () => ({ copy: { dest: this.file(), content: `a=${this.pick([1, 2])}\n`, ...this.attributes('0644', '0600') } }),
      () => ({ file: { path: this.file(), ...this.attributes('0644', '0640') } }),
      () => ({ file: { path: this.chance(0.7) ? this.file() : this.pick(FOLDERS), state: 'absent' } }),
      () => ({ file: { path: '/srv/work/link', src: this.pick(FILES), state: 'link', force: true, follow: false } }),
      () => ({
        lineinfile: { path: this.file(), regexp: '^a=', line: `a=${this.pick([1, 3])}`, create: this.chance(0.6) },
      }),
    ],
    account: [
      () => ({ user: { name: this.pick(USERS), ...this.userSettings() } }),
      () => ({ user: { name: this.pick([...USERS, 'keeper']), ...this.userSettings() } }),
      () => ({ user: { name: this.pick([...USERS, 'keeper']), state: 'absent', remove: this.chance(0.7) } }),
      () => ({ group: { name: this.pick(GROUPS), ...this.some({ system: [true], gid: [1001, 2000] }) } }),
      () => ({ group: { name: this.pick(GROUPS), state: 'absent' } }),
      () => ({ authorized_key: { user: this.pick(USERS), key: this.pick(KEYS), state: this.presence() } }),
      () => ({
        cron: {
          name: this.pick(['one', 'two']),
          job: 'true',
          month: 2,
          day: this.pick([30, 31]),
          state: this.presence(),
        },
      }),
    ],
    package: [() => ({ apt: { name: this.pick(PACKAGES).name, state: this.presence(), purge: this.chance(0.5) } })],
    service: [
      () => ({ copy: { dest: this.unitFile(), content: this.unitText() } }),
      () => ({ service: { name: this.service(), state: this.pick(['started', 'stopped', 'restarted']) } }),
      () => ({ service: { name: this.service(), enabled: this.chance(0.6), ...this.some({ state: ['started'] }) } }),
      () => ({ systemd: { name: this.service(), masked: this.chance(0.3), daemon_reload: this.chance(0.5) } }),
    ],
  };

  private file(): string {
    return this.pick(this.subjects.includes('package') && this.chance(0.3) ? PACKAGED : FILES);
  }

  private service(): string {
    return this.pick([...UNITS, ...UNITS, 'keeper']);
  }

  private unitFile(): string {
    return this.pick(['/etc/systemd/system/alpha.service', '/lib/systemd/system/beta.service']);
  }

  private unitText(): string {
    return this.pick([unit('one'), unit('two'), unit('static', undefined, '')]);
  }

  private attributes(...mode: string[]): object {
    return this.some({ mode, owner: [...USERS, 'root'], group: [...GROUPS, 'root'] });
  }

  private userSettings(): object {
    const groups = [[], ['crew'], ['ops', 'adm'], ['adm']];
    const rest = {
      shell: ['/bin/sh', '/bin/bash'],
      comment: ['A', 'B'],
      password: HASHES,
      password_lock: [true, false],
    };
    return this.some({
      ...rest,
      groups,
      append: [true],
      system: [true],
      create_home: [false],
      password_expire_max: [90, 99999],
    });
  }

  /** A few of the keys, each with one of its values. */
  private some(choices: Record<string, readonly unknown[]>): object {
    const chosen = Object.entries(choices).filter(() => this.chance(0.25));
    return Object.fromEntries(chosen.map(([key, values]) => [key, this.pick(values)]));
  }

  private presence(): string {
    return this.chance(0.65) ? 'present' : 'absent';
  }

  private pick<T>(choices: readonly T[]): T {
    return choices[Math.floor(this.next() * choices.length)]!;
  }

  private chance(probability: number): boolean {
    return this.next() < probability;
  }

  /** The generator known as mulberry32. */
  private next(): number {
    this.state = (this.state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(this.state ^ (this.state >>> 15), this.state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  }
}
