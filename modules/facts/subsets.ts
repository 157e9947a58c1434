// The subsets that `gather_subset` chooses among. A new family of facts gets a row here.
import { fail } from 'playbook-runner';
import type { Collector } from './collector.ts';
import { dateTime } from './collectors/date-time.ts';
import { devices } from './collectors/devices.ts';
import { distribution, lsb } from './collectors/distribution.ts';
import { firmware, memory, processor, uptime } from './collectors/hardware.ts';
import { chroot, cmdline, fibreChannel, iscsi, loadAverage, nvme } from './collectors/kernel.ts';
import { localFacts } from './collectors/local.ts';
import { lvm } from './collectors/lvm.ts';
import { macHardware, macNetwork } from './collectors/mac.ts';
import { packageManager, serviceManager, systemd } from './collectors/managers.ts';
import { mounts } from './collectors/mounts.ts';
import { dns, fqdn } from './collectors/names.ts';
import { network } from './collectors/network.ts';
import { platform } from './collectors/platform.ts';
import { python, pythonVersion } from './collectors/python.ts';
import { apparmor, capabilities, fips, HOST_KEYS, hostKeys, selinux } from './collectors/security.ts';
import { environment, user } from './collectors/user.ts';
import { virtualization } from './collectors/virtualization.ts';

interface Subset {
  readonly collectors: readonly Collector[];
  readonly minimal?: true;
  /** Other names that ask for the whole subset. */
  readonly aliases?: readonly string[];
  /** Gathered whenever this one is. They come earlier in the table. */
  readonly requires?: readonly string[];
}

const SUBSETS: Readonly<Record<string, Subset>> = {
  platform: {
    collectors: [platform, fqdn, pythonVersion],
    minimal: true,
    aliases: ['system', 'kernel', 'kernel_version', 'machine', 'python_version', 'architecture', 'machine_id'],
  },
  distribution: {
    collectors: [distribution],
    minimal: true,
    aliases: [
      'distribution_version',
      'distribution_release',
      'distribution_major_version',
      'distribution_cpe_name',
      'os_family',
    ],
  },
  apparmor: { collectors: [apparmor], minimal: true },
  caps: { collectors: [capabilities], minimal: true, aliases: ['system_capabilities', 'system_capabilities_enforced'] },
  cmdline: { collectors: [cmdline], minimal: true },
  date_time: { collectors: [dateTime], minimal: true },
  dns: { collectors: [dns], minimal: true },
  env: { collectors: [environment], minimal: true },
  fips: { collectors: [fips], minimal: true },
  local: { collectors: [localFacts], minimal: true },
  lsb: { collectors: [lsb], minimal: true },
  pkg_mgr: { collectors: [packageManager], minimal: true, requires: ['distribution'] },
  python: { collectors: [python], minimal: true },
  selinux: { collectors: [selinux], minimal: true },
  service_mgr: { collectors: [serviceManager], minimal: true, requires: ['platform', 'distribution'] },
  ssh_pub_keys: {
    collectors: [hostKeys],
    minimal: true,
    aliases: ['ssh_host_pub_keys', ...HOST_KEYS],
  },
  user: {
    collectors: [user],
    minimal: true,
    aliases: [
      ...['id', 'uid', 'gid', 'gecos', 'dir', 'shell'].map((field) => `user_${field}`),
      'real_user_id',
      'effective_user_id',
      'effective_group_ids',
    ],
  },
  chroot: { collectors: [chroot], aliases: ['is_chroot'] },
  fibre_channel_wwn: { collectors: [fibreChannel] },
  hardware: {
    collectors: [processor, memory, firmware, uptime, devices, lvm, mounts, macHardware],
    aliases: ['processor', 'processor_cores', 'processor_count', 'mounts', 'devices'],
    requires: ['platform'],
  },
  iscsi: { collectors: [iscsi] },
  loadavg: { collectors: [loadAverage] },
  network: {
    collectors: [network, macNetwork],
    aliases: ['interfaces', 'default_ipv4', 'default_ipv6', 'all_ipv4_addresses', 'all_ipv6_addresses'],
    requires: ['platform', 'distribution'],
  },
  nvme: { collectors: [nvme] },
  systemd: { collectors: [systemd] },
  virtual: {
    collectors: [virtualization],
    aliases: ['type', 'role', 'tech_guest', 'tech_host'].map((field) => `virtualization_${field}`),
  },
};

const OTHER_TOOLS = ['facter', 'ohai'];

/** `all` and `min` give way to a `!name`; a subset that is asked for by name, or required by another, does not. */
export function chooseCollectors(terms: readonly string[], warn: (message: string) => void): Collector[] {
  const chosen = new Set<string>();
  for (const [name, { minimal }] of Object.entries(SUBSETS)) {
    const inGroup = minimal ? !terms.includes('!min') : terms.includes('all') && !terms.includes('!all');
    if (inGroup && !terms.includes(`!${name}`)) chosen.add(name);
  }
  for (const term of terms) {
    if (OTHER_TOOLS.includes(term)) warn(`runner does not gather facts from ${term}`);
    else if (!/^(!.*|all|min)$/.test(term)) chosen.add(subsetNamed(term));
  }
  for (const name of chosen) for (const required of SUBSETS[name]?.requires ?? []) chosen.add(required);
  return Object.entries(SUBSETS).flatMap(([name, { collectors }]) => (chosen.has(name) ? collectors : []));
}

function subsetNamed(term: string): string {
  const found = Object.entries(SUBSETS).find(([name, { aliases }]) => name === term || aliases?.includes(term));
  return found?.[0] ?? fail(`Bad subset '${term}' in gather_subset. Use all, min, ${Object.keys(SUBSETS).join(', ')}`);
}
