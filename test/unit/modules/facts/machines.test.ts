// Machines that the lab cannot boot, from text in the form that their kernels and tools print.
import { describe, expect, test } from 'vitest';
import { devices } from '../../../../modules/facts/collectors/devices.ts';
import { distribution } from '../../../../modules/facts/collectors/distribution.ts';
import { DMI, firmware, processor } from '../../../../modules/facts/collectors/hardware.ts';
import { cmdline } from '../../../../modules/facts/collectors/kernel.ts';
import { macHardware, macNetwork } from '../../../../modules/facts/collectors/mac.ts';
import { mounts } from '../../../../modules/facts/collectors/mounts.ts';
import { dns } from '../../../../modules/facts/collectors/names.ts';
import { platform } from '../../../../modules/facts/collectors/platform.ts';
import { selinux } from '../../../../modules/facts/collectors/security.ts';
import { virtualization } from '../../../../modules/facts/collectors/virtualization.ts';
import { collect } from './support.ts';

const repeat = (count, line) => Array.from({ length: count }, (_, at) => line(at)).join('\n');

test('two sockets of two cores with two threads, of which the process may use three', () => {
  const cpuinfo = repeat(8, (at) => `processor\t: ${at}\nphysical id\t: ${at >> 2}\nsiblings\t: 4\ncpu cores\t: 2\n`);
  const files = { '/proc/cpuinfo': cpuinfo, '/proc/self/status': 'Cpus_allowed_list:\t0-1,5\n' };
  expect(collect(processor, { files })).toMatchObject({
    processor_count: 2,
    processor_cores: 2,
    processor_threads_per_core: 2,
    processor_vcpus: 8,
    processor_nproc: 3,
  });
});

test('Arm lists no sockets', () => {
  const files = { '/proc/cpuinfo': repeat(4, (at) => `processor\t: ${at}\nBogoMIPS\t: 50.00\n`) };
  expect(collect(processor, { files })).toMatchObject({ processor_count: 4, processor_cores: 1, processor_vcpus: 4 });
});

test('32-bit programs on a 64-bit kernel', () => {
  const files = { '/proc/self/maps': 'ffa00000-ffa21000 rw-p 00000000 00:00 0          [stack]\n' };
  expect(collect(platform, { files })).toMatchObject({ architecture: 'x86_64', userspace_architecture: 'i386' });
});

test('firmware, with NA for what is empty or unreadable', () => {
  const files = { [`${DMI}/sys_vendor`]: 'Dell Inc.\n', [`${DMI}/chassis_type`]: '23\n', [`${DMI}/board_name`]: '\n' };
  expect(collect(firmware, { files })).toMatchObject({
    system_vendor: 'Dell Inc.',
    form_factor: 'Rack Mount Chassis',
    board_name: 'NA',
    product_serial: 'NA',
  });
});

describe('a partitioned disk under LVM', () => {
  const host = {
    files: {
      '/sys/block/nvme0n1/removable': '0\n',
      '/sys/block/nvme0n1/queue/scheduler': '[none] mq-deadline\n',
      '/sys/block/dm-0/removable': '0\n',
      '/sys/block/dm-0/dm/name': 'vg-root\n',
      '/sys/class/block/nvme0n1/size': '41943040\n',
      '/sys/class/block/nvme0n1p1/size': '1048576\n',
      '/sys/class/block/nvme0n1p1/start': '2048\n',
      '/proc/mounts':
        'proc /proc proc rw 0 0\n/dev/mapper/vg-root / xfs rw 0 0\nnas:/share /mnt/my\\040share nfs4 ro 0 0\n',
    },
    paths: ['/sys/class/block/nvme0n1p1/holders/dm-0'],
    outputs: {
      diskLinks:
        'lrwxrwxrwx 1 0 0 10 Jan  1 00:00 /dev/disk/by-uuid/1234-abcd -> ../../dm-0\nlrwxrwxrwx 1 0 0 10 Jan  1 00:00 /dev/disk/by-path/pci-0 -> ../../dm-0\n',
      mountSizes: '4096 4096 1000 250 80 60 /\n',
    },
  };

  test('devices', () => {
    expect(collect(devices, host).devices).toMatchObject({
      nvme0n1: {
        size: '20.00 GB',
        scheduler_mode: 'none',
        partitions: { nvme0n1p1: { start: '2048', size: '512.00 MB', holders: ['vg-root'] } },
      },
      'dm-0': { links: { uuids: ['1234-abcd'], paths: ['pci-0'] } },
    });
  });

  test('mounts, one of which did not answer in time', () => {
    expect(collect(mounts, host).mounts).toEqual([
      expect.objectContaining({ mount: '/', uuid: '1234-abcd', size_available: 1024000, inode_used: 20 }),
      { mount: '/mnt/my share', device: 'nas:/share', fstype: 'nfs4', options: 'ro', dump: 0, passno: 0, uuid: 'N/A' },
    ]);
  });
});

test.for([
  [{ [`${DMI}/sys_vendor`]: 'Amazon EC2\n' }, [], 'kvm', 'guest'],
  [{ [`${DMI}/product_name`]: 'VMware7,1\n' }, [], 'VMware', 'guest'],
  [{ [`${DMI}/bios_vendor`]: 'innotek GmbH\n' }, [], 'virtualbox', 'guest'],
  [{ [`${DMI}/sys_vendor`]: 'QEMU\n' }, ['/.dockerenv'], 'docker', 'guest'],
  [{ '/proc/xen/capabilities': 'control_d\n' }, ['/proc/xen'], 'xen', 'host'],
  [{ '/proc/modules': 'kvm_amd 1 0\nkvm 2 1\n' }, [], 'kvm', 'host'],
  [{}, [], 'NA', 'NA'],
] as [object, string[], string, string][])('virtualization from %j and %j', ([files, paths, type, role]) => {
  expect(collect(virtualization, { files, paths })).toMatchObject({
    virtualization_type: type,
    virtualization_role: role,
  });
});

test('SELinux', () => {
  const files = {
    '/sys/fs/selinux/enforce': '0',
    '/sys/fs/selinux/policyvers': '33',
    '/etc/selinux/config': '# SELINUX= can take three values\nSELINUX=enforcing\nSELINUXTYPE=targeted\n',
  };
  expect(collect(selinux, { files }).selinux).toEqual({
    status: 'enabled',
    mode: 'permissive',
    config_mode: 'enforcing',
    type: 'targeted',
    policyvers: 33,
  });
});

test('a kernel command line with repeats and quotes', () => {
  expect(
    collect(cmdline, { files: { '/proc/cmdline': 'root=UUID=1 ro console=tty0 console=ttyS0 a="b c"\n' } }),
  ).toEqual({
    cmdline: { root: 'UUID=1', ro: true, console: 'ttyS0', a: '"b c"' },
    proc_cmdline: { root: 'UUID=1', ro: true, console: ['tty0', 'ttyS0'], a: '"b c"' },
  });
});

test('resolv.conf', () => {
  const text =
    '# nameserver 127.0.0.9\nnameserver 127.0.0.53\nnameserver ::1\nsearch a.test b.test\noptions ndots:2 edns0';
  expect(collect(dns, { files: { '/etc/resolv.conf': text } }).dns).toEqual({
    nameservers: ['127.0.0.53', '::1'],
    search: ['a.test', 'b.test'],
    options: { ndots: '2', edns0: true },
  });
});

test('a Mac', () => {
  const outputs = {
    uname: 'Darwin book.local 23.4.0 Darwin Kernel Version 23.4.0: root:xnu/RELEASE_ARM64_T6000 arm64\n',
    macVersion: '14.4.1\n',
    sysctl: 'hw.memsize: 17179869184\nhw.logicalcpu: 10\n',
    defaultRoute: '   route to: default\n    gateway: 10.77.0.254\n  interface: en0\n',
    ifconfig: [
      'lo0: flags=8049<UP,LOOPBACK,RUNNING> mtu 16384',
      '\tinet 127.0.0.1 netmask 0xff000000',
      'en0: flags=8863<UP,BROADCAST,RUNNING> mtu 1500',
      '\tether 02:00:00:00:00:01',
      '\tinet6 fe80::1%en0 prefixlen 64 secured scopeid 0xe',
      '\tinet 10.77.0.5 netmask 0xffffff00 broadcast 10.77.0.255',
    ].join('\n'),
  };
  const facts = [platform, distribution, macHardware, macNetwork].map((collector) =>
    collect(collector, { outputs, known: { system: 'Darwin' } }),
  );
  expect(Object.assign({}, ...facts)).toMatchObject({
    hostname: 'book',
    architecture: 'arm64',
    distribution: 'MacOSX',
    distribution_major_version: '14',
    os_family: 'Darwin',
    memtotal_mb: 16384,
    processor_vcpus: 10,
    interfaces: ['lo0', 'en0'],
    all_ipv4_addresses: ['10.77.0.5'],
    default_ipv4: { address: '10.77.0.5', gateway: '10.77.0.254', netmask: '255.255.255.0', interface: 'en0' },
  });
});
