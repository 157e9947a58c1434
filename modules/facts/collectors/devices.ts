import { sh } from 'playbook-runner';
import type { Collector, Facts } from '../collector.ts';
import type { Probe, ProbeResults } from '../probe.ts';
import { integerOf, linesOf } from '../text.ts';

const DISK_FILES = [
  'removable',
  'dm/name',
  ...['rotational', 'scheduler', 'logical_block_size', 'discard_granularity'].map((name) => `queue/${name}`),
  ...['vendor', 'model', 'serial', 'sas_address', 'sas_device_handle'].map((name) => `device/${name}`),
];

type LinkKind = 'ids' | 'uuids' | 'labels' | 'masters' | 'paths';
type DeviceLinks = Record<LinkKind, Map<string, string[]>>;

const deviceProbe: Probe = {
  // /sys/class/block lists partitions beside disks, which is far cheaper than searching each disk's folder.
  files: [...DISK_FILES.map((file) => `/sys/block/*/${file}`), '/sys/class/block/*/size', '/sys/class/block/*/start'],
  paths: ['/sys/class/block/*/holders/*'],
  scripts: {
    diskLinks: sh`[ -d /dev/disk ] && ls -ln /dev/disk/by-id/* /dev/disk/by-uuid/* /dev/disk/by-label/* /dev/disk/by-path/*`,
  },
};

/** For each kind of name, the names of every device that has any. */
export function readDeviceLinks(probed: ProbeResults): DeviceLinks {
  const links: DeviceLinks = {
    ids: new Map(),
    uuids: new Map(),
    labels: new Map(),
    masters: new Map(),
    paths: new Map(),
  };
  const add = (kind: LinkKind, device = '', name = ''): void => {
    links[kind].set(device, [...(links[kind].get(device) ?? []), name]);
  };
  for (const line of linesOf(probed.output('diskLinks'))) {
    const [, kind, name, device] = /\/dev\/disk\/by-(id|uuid|label|path)\/(.+) -> .*\/(.+)$/.exec(line) ?? [];
    if (kind) add(`${kind}s` as LinkKind, device, name);
  }
  for (const [device, holder] of probed.find(/^\/sys\/class\/block\/([^/]+)\/holders\/(.+)$/)) {
    add('masters', device, holder);
  }
  return links;
}

export const devices: Collector = {
  probe: () => deviceProbe,
  facts(probed) {
    const links = readDeviceLinks(probed);
    const names = (pattern: RegExp): string[] => probed.find(pattern).flat();
    const partitions = new Map(names(/^\/sys\/block\/([^/]+)\/removable$/).map((disk) => [disk, [] as string[]]));
    for (const name of names(/^\/sys\/class\/block\/([^/]+)\/start$/)) {
      partitions.get(name.replace(/(?<=\d)p\d+$|\d+$/, ''))?.push(name);
    }
    const disks = [...partitions].map(([disk, own]) => [disk, describeDisk(probed, links, disk, own)] as const);
    return { devices: new Map(disks), device_links: links };
  },
};

function describeDisk(probed: ProbeResults, links: DeviceLinks, disk: string, partitions: string[]): Facts {
  const read = (file: string): string | null => probed.file(`/sys/block/${disk}/${file}`) || null;
  const sectorSize = read('queue/logical_block_size') ?? '512';
  const describe = (device: string): Facts => {
    const own = (kind: LinkKind): string[] => links[kind].get(device) ?? [];
    // The kernel counts in units of 512 bytes, whatever the size of a sector.
    const bytes = (integerOf(probed.file(`/sys/class/block/${device}/size`)) ?? 0) * 512;
    return {
      links: {
        ids: own('ids'),
        uuids: own('uuids'),
        labels: own('labels'),
        masters: own('masters'),
        paths: own('paths'),
      },
      holders: own('masters').map((holder) => probed.file(`/sys/block/${holder}/dm/name`) ?? holder),
      sectors: Math.floor(bytes / Number(sectorSize)),
      size: humanSize(bytes),
    };
  };
  const describePartition = (name: string): Facts => ({
    ...describe(name),
    start: probed.file(`/sys/class/block/${name}/start`),
    sectorsize: Number(sectorSize),
    uuid: links.uuids.get(name)?.[0] ?? null,
  });
  return Object.assign(describe(disk), {
    virtual: 1,
    vendor: read('device/vendor'),
    model: read('device/model'),
    serial: read('device/serial') ?? undefined,
    wwn: links.ids.get(disk)?.flatMap((id) => /^wwn-(.*)/.exec(id)?.[1] ?? [])[0],
    sas_address: read('device/sas_address'),
    sas_device_handle: read('device/sas_device_handle'),
    removable: read('removable'),
    rotational: read('queue/rotational'),
    support_discard: read('queue/discard_granularity'),
    scheduler_mode: /\[(.*)\]/.exec(read('queue/scheduler') ?? '')?.[1] ?? '',
    sectorsize: sectorSize,
    host: '',
    partitions: new Map(partitions.map((name) => [name, describePartition(name)])),
  });
}

function humanSize(bytes: number): string {
  const units = ['Bytes', 'KB', 'MB', 'GB', 'TB', 'PB', 'EB'];
  const power = Math.max(
    0,
    units.findLastIndex((_, at) => bytes >= 1024 ** at),
  );
  return `${(bytes / 1024 ** power).toFixed(2)} ${units[power]}`;
}
