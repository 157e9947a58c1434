// The command lines of apt-get and dpkg, and asking apt-cache.
import { sh, withAdminPath, type Output, type Reader, type Script } from 'playbook-runner';
import { aptPrograms } from '../planned/apt.ts';
import { qualifiedName, type Entry } from './entries.ts';
import type { Delta } from './deltas.ts';

export const DEFAULT_DPKG_OPTIONS = 'force-confdef,force-confold';

// Otherwise apt reads a name that it does not know, such as `lib.a`, as a regular expression.
const EXACT_NAMES = ['-o', 'APT::Cmd::Pattern-Only=true'];

/** apt-get waits `seconds` for dpkg's lock by itself, but not for those of its indexes and downloads. */
export function aptScript(
  command: {
    program: string;
    words: readonly (string | Script)[];
    dpkgOptions?: string | undefined;
    policy?: number | undefined;
  },
  seconds: number,
): Script {
  const { program, words, dpkgOptions = DEFAULT_DPKG_OPTIONS, policy } = command;
  const flags = dpkgOptions.split(',').flatMap((option) => (option.trim() ? [`--${option.trim()}`] : []));
  const settings = [...flags.map((flag) => `Dpkg::Options::=${flag}`), `DPkg::Lock::Timeout=${seconds}`];
  const start =
    program === 'dpkg' ? sh`dpkg ${flags}` : sh`apt-get -q -y ${EXACT_NAMES} ${settings.map((one) => ['-o', one])}`;
  return sh`${policy !== undefined && holdPolicy(policy)} ${start} ${words}`;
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

/** It needs no lock and no privilege. */
export async function simulateApt(host: Reader, words: readonly string[]): Promise<Output> {
  const apt = await aptPrograms(host);
  const script = sh`${apt('apt-get')} -q -y --simulate ${EXACT_NAMES} ${words}`;
  return host.query(withAdminPath(script), { ok: 'any', reads: [] });
}

export function parseSimulation(output: string): Delta[] {
  const steps = output.matchAll(/^(Inst|Conf|Remv|Purg) ([^\s:]+)(?::(\S+))?(?: \[([^\]\s]+)\])?(?: \((\S+) )?/gm);
  const deltas = new Map<string, Delta>();
  for (const [, step, name = '', arch = '', before = null, after = null] of steps) {
    // A package that is only configured was left unfinished before.
    if (step === 'Conf' && deltas.has(`${name}:${arch}`)) continue;
    deltas.set(`${name}:${arch}`, { name, arch, before, after });
  }
  return [...deltas.values()];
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
  const apt = await aptPrograms(host);
  const { stdout } = await host.query(
    sh`${apt('apt-cache')} ${EXACT_NAMES} ${release !== undefined && ['-t', release]} policy -- ${entries.map(heading)}`,
    { reads: [] },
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
  const apt = await aptPrograms(host);
  const { stdout } = await host.query(sh`${apt('apt-cache')} pkgnames`, { reads: [] });
  return stdout.split('\n').filter(Boolean).sort();
}
