// The facts that planned changes would alter. Each is given its new value, or is unknown. All others stay as they are.
import { Data, type Forecast, type Reader } from 'playbook-runner';
import { plannedValue } from '../system/setting.ts';
import type { Facts, Request } from './collector.ts';
import { plannedLocalFacts } from './collectors/local.ts';
import { HOST_KEYS } from './collectors/security.ts';

interface Dependency {
  /** The fact by which it shows that these were asked for. */
  readonly with: string;
  readonly facts: readonly string[];
  readonly reads: (found: Readonly<Facts>, request: Request) => readonly string[];
}

const single = (fact: string, ...reads: string[]): Dependency => ({ with: fact, facts: [fact], reads: () => reads });

const DEPENDENCIES: readonly Dependency[] = [
  { with: 'fqdn', facts: ['fqdn', 'domain'], reads: () => ['hostname', 'file:/etc/hosts'] },
  single('machine_id', 'file:/etc/machine-id', 'file:/var/lib/dbus/machine-id'),
  single('dns', 'file:/etc/resolv.conf', 'package:resolvconf', 'package:openresolv', 'package:systemd-resolved'),
  single('env', 'file:/etc/environment', 'file:/etc/default/locale', 'file:/etc/locale.conf'),
  single('lsb', 'package:lsb-release*', 'package:lsb_release', 'package:redhat-lsb*', 'file:/etc/lsb-release'),
  single('selinux', 'file:/etc/selinux/config'),
  single('mounts', 'mount:*'),
  single('systemd', 'package:systemd'),
  single('iscsi_iqn', 'file:/etc/iscsi/*', 'package:open-iscsi', 'package:iscsi-initiator-utils'),
  single('hostnqn', 'file:/etc/nvme/*', 'package:nvme-cli'),
  single('lvm', 'package:lvm2'),
  {
    with: 'distribution_version',
    facts: ['distribution_version', 'distribution_minor_version'],
    reads: () => ['package:base-files', 'file:/etc/debian_version', 'file:/etc/os-release'],
  },
  {
    with: 'system_capabilities',
    facts: ['system_capabilities', 'system_capabilities_enforced'],
    reads: () => ['package:libcap2-bin', 'package:libcap'],
  },
  {
    with: 'pkg_mgr',
    facts: ['pkg_mgr'],
    reads: ({ pkg_mgr }) => (pkg_mgr === 'apt' ? [] : ['package:dnf', 'package:dnf5', 'package:yum']),
  },
  // Where the first process says nothing, the manager is told by what is installed.
  {
    with: 'service_mgr',
    facts: ['service_mgr'],
    reads: ({ service_mgr }) => (service_mgr === 'systemd' ? [] : ['package:systemd-sysv', 'package:openrc']),
  },
  {
    with: 'python_version',
    facts: ['python', 'python_version', 'discovered_interpreter_python'],
    reads: ({ python_version }) => (python_version ? ['package:python3', 'package:python3.*'] : ['package:python*']),
  },
  {
    with: HOST_KEYS[0]!,
    facts: HOST_KEYS.flatMap((fact) => [fact, `${fact}_keytype`]),
    reads: (found) => [
      'file:/etc/ssh/ssh_host_*',
      ...(HOST_KEYS.some((key) => found[key]) ? [] : ['package:openssh*']),
    ],
  },
  {
    with: 'user_id',
    facts: ['user_gid', 'user_gecos', 'user_dir', 'user_shell'],
    reads: (_, { account }) => [`user:${account.user}`],
  },
];

export async function plannedFacts(host: Reader, forecast: Forecast, found: Facts, request: Request): Promise<Facts> {
  const planned: Facts = {};
  for (const { with: sign, facts, reads } of DEPENDENCIES) {
    const task = sign in found && forecast.changedBy(...reads(found, request));
    if (task) for (const fact of facts) planned[fact] = Data.unknown(task);
  }
  const renamedBy = 'nodename' in found ? forecast.changedBy('hostname') : undefined;
  if (renamedBy) {
    const name = forecast.unknownBy('hostname') ? undefined : String(plannedValue(host, 'hostname', 'name'));
    planned.nodename = name ?? Data.unknown(renamedBy);
    planned.hostname = name?.split('.')[0] ?? Data.unknown(renamedBy);
  }
  if ('local' in found)
    planned.local = await plannedLocalFacts(host, forecast, found.local as Map<string, Data | string>, request);
  return planned;
}
