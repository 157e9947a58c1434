// Running apt-get and asking apt-cache.
import { sh, withAdminPath, type Host, type Output, type Reader, type Script } from 'playbook-runner';
import { qualifiedName, type Entry } from './entries.ts';
import { whileLocked, type Patience } from './lock.ts';
import type { Move } from './moves.ts';

export const DEFAULT_DPKG_OPTIONS = 'force-confdef,force-confold';

export interface AptOptions extends Patience {
  /** dpkg's long options, without their dashes and with commas between them. */
  readonly dpkgOptions?: string | undefined;
  /** What `policy-rc.d` answers during the command; 101 keeps packages from starting their services. */
  readonly policy?: number | undefined;
}

const UNATTENDED = {
  DEBIAN_FRONTEND: 'noninteractive',
  DEBIAN_PRIORITY: 'critical',
  LC_ALL: 'C.UTF-8',
  LANGUAGE: 'C',
};

// Otherwise apt reads a name that it does not know, such as `lib.a`, as a regular expression.
const EXACT_NAMES = ['-o', 'APT::Cmd::Pattern-Only=true'];
const LOCK_REFUSAL = /Could not get lock|is another process using it|lock was locked by another process/;

export function dpkgFlags({ dpkgOptions = DEFAULT_DPKG_OPTIONS }: AptOptions): string[] {
  return dpkgOptions.split(',').flatMap((option) => (option.trim() ? [`--${option.trim()}`] : []));
}

/** Runs apt-get with nobody to ask. Any exit code is returned. */
export function aptGet(host: Host, words: readonly string[], options: AptOptions): Promise<Output> {
  const dpkg = dpkgFlags(options).map((flag) => ['-o', `Dpkg::Options::=${flag}`]);
  // apt-get waits for dpkg's lock by itself, but not for those of its indexes and downloads.
  const command = (seconds: number): Script =>
    sh`apt-get -q -y ${EXACT_NAMES} ${dpkg} -o DPkg::Lock::Timeout=${seconds} ${words}`;
  return runUnattended(host, command, options);
}

export function runUnattended(host: Host, command: (seconds: number) => Script, options: AptOptions): Promise<Output> {
  // dpkg refuses to work without the programs in sbin.
  const script = (seconds: number): Script =>
    withAdminPath(sh`${options.policy !== undefined && holdPolicy(options.policy)} ${command(seconds)}`);
  return whileLocked(
    (seconds) => host.run(script(seconds), { ok: 'any', live: true, uninterruptible: true, env: UNATTENDED }),
    LOCK_REFUSAL,
    options,
  );
}

/** The host's own policy is put back when the command ends, or by the next one if this one is killed outright. */
function holdPolicy(answer: number): Script {
  return sh`policy=/usr/sbin/policy-rc.d
    restore() {
      if grep -qs '^# Temporary, from runner' $policy; then rm -f $policy; fi
      if [ -e $policy.saved ] || [ -L $policy.saved ]; then mv -n $policy.saved $policy; fi
    }
    restore; trap restore EXIT; trap 'exit 143' HUP INT TERM
    if [ -e $policy ] || [ -L $policy ]; then mv $policy $policy.saved || exit; fi
    printf '#!/bin/sh\n# Temporary, from runner\nexit %d\n' ${answer} >$policy && chmod 755 $policy || exit
    `;
}

/** What apt-get would do. It needs no lock and no privilege. */
export async function simulateAptGet(host: Reader, words: readonly string[]): Promise<Output & { moves: Move[] }> {
  const output = await host.query(sh`apt-get -q -y --simulate ${EXACT_NAMES} ${words}`, { ok: 'any' });
  return { ...output, moves: parseSimulation(output.stdout) };
}

export function parseSimulation(output: string): Move[] {
  const steps = output.matchAll(/^(Inst|Conf|Remv|Purg) ([^\s:]+)(?::(\S+))?(?: \[([^\]\s]+)\])?(?: \((\S+) )?/gm);
  const moves = new Map<string, Move>();
  for (const [, step, name = '', arch = '', before = null, after = null] of steps) {
    // A package that is only configured was left unfinished before.
    if (step === 'Conf' && moves.has(`${name}:${arch}`)) continue;
    moves.set(`${name}:${arch}`, { name, arch, before, after });
  }
  return [...moves.values()];
}

/** What the indexes have for a name. A virtual package has no versions. */
export interface Offer {
  readonly candidate: string | undefined;
  /** Newest first. */
  readonly versions: readonly string[];
}

/** Gives a way to look up each entry's offer. `release` is preferred, as by `apt-get -t`. */
export async function readOffers(
  host: Reader,
  entries: readonly Entry[],
  { arch: native, release }: { arch: string; release?: string | undefined },
): Promise<(entry: Entry) => Offer | undefined> {
  const heading = ({ name, arch }: Entry): string =>
    arch === undefined || [native, 'all', 'any', 'native'].includes(arch) ? name : qualifiedName({ name, arch });
  if (entries.length === 0) return () => undefined;
  const { stdout } = await host.query(
    sh`apt-cache ${EXACT_NAMES} ${release !== undefined && ['-t', release]} policy -- ${entries.map(heading)}`,
  );
  const offers = new Map(stdout.split(/^(?=\S)/m).map(parseOffer));
  return (entry) => offers.get(heading(entry));
}

function parseOffer(block: string): [string, Offer] {
  const candidate = /^ {2}Candidate: ([^(\s]+)/m.exec(block)?.[1];
  const versions = Array.from(block.matchAll(/^ (?:\*{3}| {3}) (\S+) -?\d+/gm), ([, version = '']) => version);
  return [block.slice(0, block.indexOf(':\n')), { candidate, versions }];
}

/** The names of all real packages, installed or offered. */
export async function readPackageNames(host: Reader): Promise<string[]> {
  const { stdout } = await host.query(sh`apt-cache pkgnames`);
  return stdout.split('\n').filter(Boolean).sort();
}
