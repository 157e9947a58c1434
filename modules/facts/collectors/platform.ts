import { sh } from 'playbook-runner';
import type { Collector } from '../collector.ts';
import type { Probe, ProbeResults } from '../probe.ts';
import { wordsOf } from '../text.ts';

const MACHINE_ID_FILES = ['/var/lib/dbus/machine-id', '/etc/machine-id'];

export const unameProbe = { scripts: { uname: sh`uname -snrvm` } } satisfies Probe;

export function readUname(probed: ProbeResults): Record<'system' | 'node' | 'release' | 'version' | 'machine', string> {
  const [, system = '', node = '', release = '', version = '', machine = ''] =
    /^(\S+) (\S*) (\S+) (.*) (\S+)$/.exec(probed.output('uname').trim()) ?? [];
  return { system, node, release, version, machine };
}

export const platform: Collector = {
  probe: () => ({ ...unameProbe, files: [...MACHINE_ID_FILES, '/proc/self/maps'] }),
  facts(probed) {
    const { system, node, release, version, machine } = readUname(probed);
    // A 64-bit kernel may run 32-bit programs, whose stack is at an address of eight digits.
    const bits = /^[0-9a-f]{8}-.*\[stack\]$/m.test(probed.file('/proc/self/maps') ?? '') ? '32' : '64';
    const architecture = /^i[3-6]86$/.test(machine) ? 'i386' : machine;
    const isIntel = architecture === 'i386' || architecture === 'x86_64';
    return {
      system,
      kernel: release,
      kernel_version: version,
      machine,
      architecture,
      userspace_bits: bits,
      userspace_architecture: isIntel ? { 32: 'i386', 64: 'x86_64' }[bits] : undefined,
      nodename: node,
      hostname: node.split('.')[0],
      machine_id: MACHINE_ID_FILES.flatMap((file) => wordsOf(probed.file(file)))[0],
    };
  },
};
