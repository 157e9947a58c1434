import type { Collector, Facts } from '../collector.ts';
import { integerOf, pairsOf, wordsOf } from '../text.ts';

const PROCESSOR_FIELDS = new Set(['processor', 'Processor', 'vendor_id', 'Vendor', 'model name', 'cpu']);

export const processor: Collector = {
  probe: () => ({ files: ['/proc/cpuinfo', '/proc/self/status'] }),
  facts(probed) {
    const fields = pairsOf(probed.file('/proc/cpuinfo'), ':');
    if (fields.length === 0) return {};
    const all = (name: string): string[] => fields.filter(([key]) => key === name).map(([, value]) => value);
    const threads = all('processor').length || (integerOf(all('# processors')[0]) ?? 1);
    const cores = integerOf(all('cpu cores')[0]) ?? 1;
    const allowed = /^Cpus_allowed_list:\s*(\S+)/m.exec(probed.file('/proc/self/status') ?? '')?.[1];
    return {
      processor: fields.filter(([key]) => PROCESSOR_FIELDS.has(key)).map(([, value]) => value),
      // Where sockets are not listed, as on Arm, each processor counts as one.
      processor_count: new Set(all('physical id')).size || threads,
      processor_cores: cores,
      processor_threads_per_core: Math.round((integerOf(all('siblings')[0]) ?? cores) / cores),
      processor_vcpus: threads,
      processor_nproc: allowed ? Math.min(threads, countRanges(allowed)) : threads,
      flags: all('flags').slice(0, 1).map(wordsOf)[0],
    };
  },
};

/** How many numbers a list such as `0-3,8` has. */
function countRanges(list: string): number {
  const ranges = list.split(',').map((range) => range.split('-').map(Number));
  return ranges.reduce((count, [first = 0, last = first]) => count + last - first + 1, 0);
}

export const memory: Collector = {
  probe: () => ({ files: ['/proc/meminfo'] }),
  facts(probed) {
    const kilobytes = new Map(pairsOf(probed.file('/proc/meminfo'), ':'));
    if (kilobytes.size === 0) return {};
    const megabytes = (name: string): number => Math.floor((integerOf(kilobytes.get(name)) ?? 0) / 1024);
    const [total, free] = [megabytes('MemTotal'), megabytes('MemFree')];
    const [swapTotal, swapFree] = [megabytes('SwapTotal'), megabytes('SwapFree')];
    const freeOrCache = free + megabytes('Cached') + megabytes('Buffers');
    return {
      memtotal_mb: total,
      memfree_mb: free,
      swaptotal_mb: swapTotal,
      swapfree_mb: swapFree,
      memory_mb: {
        real: { total, used: total - free, free },
        nocache: { free: freeOrCache, used: total - freeOrCache },
        swap: { total: swapTotal, free: swapFree, used: swapTotal - swapFree, cached: megabytes('SwapCached') },
      },
    };
  },
};

export const DMI = '/sys/devices/virtual/dmi/id';

const DMI_FIELDS = Object.entries({
  bios: ['date', 'vendor', 'version'],
  board: ['asset_tag', 'name', 'serial', 'vendor', 'version'],
  chassis: ['asset_tag', 'serial', 'vendor', 'version'],
  product: ['name', 'serial', 'uuid', 'version'],
}).flatMap(([part, fields]) => fields.map((field) => `${part}_${field}`));

/** By SMBIOS chassis type. */
const FORM_FACTORS =
  `Unknown, Other, Unknown, Desktop, Low Profile Desktop, Pizza Box, Mini Tower, Tower, Portable, Laptop,
  Notebook, Hand Held, Docking Station, All In One, Sub Notebook, Space-saving, Lunch Box, Main Server Chassis,
  Expansion Chassis, Sub Chassis, Bus Expansion Chassis, Peripheral Chassis, RAID Chassis, Rack Mount Chassis,
  Sealed-case PC, Multi-system, CompactPCI, AdvancedTCA, Blade, Blade Enclosure, Tablet, Convertible, Detachable,
  IoT Gateway, Embedded PC, Mini PC, Stick PC`.split(/,\s+/);

export const firmware: Collector = {
  probe: () => ({ files: [...DMI_FIELDS, 'sys_vendor', 'chassis_type'].map((field) => `${DMI}/${field}`) }),
  facts(probed) {
    const read = (field: string): string => probed.file(`${DMI}/${field}`) || 'NA';
    const facts: Facts = Object.fromEntries(DMI_FIELDS.map((field) => [field, read(field)]));
    return {
      ...facts,
      system_vendor: read('sys_vendor'),
      form_factor: FORM_FACTORS[Number(read('chassis_type'))] ?? 'NA',
    };
  },
};

export const uptime: Collector = {
  probe: () => ({ files: ['/proc/uptime'] }),
  facts: (probed) => ({ uptime_seconds: integerOf(probed.file('/proc/uptime')) }),
};
