import { sh } from 'playbook-runner';
import type { Collector, Facts } from '../collector.ts';
import type { Probe } from '../probe.ts';
import { linesOf } from '../text.ts';

const REPORT = sh`--noheadings --nosuffix --units g --separator , -o`;

const lvmProbe: Probe = {
  scripts: {
    lvm: sh`has vgs && [ "$(id -u)" = 0 ] && {
      section 'lvm vgs'; vgs ${REPORT} vg_name,vg_size,vg_free,lv_count,pv_count
      section 'lvm lvs'; lvs ${REPORT} lv_name,lv_size,vg_name
      section 'lvm pvs'; pvs ${REPORT} pv_name,pv_size,pv_free,vg_name
    }`,
  },
};

export const lvm: Collector = {
  probe: () => lvmProbe,
  facts(probed) {
    if (!probed.exists('/proc/uptime')) return {};
    const reports = new Map(probed.sections('lvm '));
    if (reports.size === 0) return { lvm: 'N/A' };
    const rows = (report: string): string[][] => linesOf(reports.get(report)).map((line) => line.trim().split(','));
    const byName = (listed: string[][], describe: (row: string[]) => Facts): Map<string, Facts> =>
      new Map(listed.map((row) => [row[0]!, describe(row)]));
    const volumes = rows('lvs');
    const volumesOf = (group: string | undefined): string[][] => volumes.filter((row) => row[2] === group);
    // A volume of the device mapper may be listed by its number.
    const physical = rows('pvs').map(([path = '', ...rest]) => {
      const mapped = path.startsWith('/dev/dm-') && probed.file(`/sys/block/${path.slice('/dev/'.length)}/dm/name`);
      return [mapped ? `/dev/mapper/${mapped}` : path, ...rest];
    });
    return {
      lvm: {
        lvs: byName(volumes, ([, size_g, vg]) => ({ size_g, vg })),
        vgs: byName(rows('vgs'), ([name, size_g, free_g, num_lvs, num_pvs]) => {
          return { size_g, free_g, num_lvs, num_pvs, lvs: byName(volumesOf(name), ([, size]) => ({ size_g: size })) };
        }),
        pvs: byName(physical, ([, size_g, free_g, vg]) => ({ size_g, free_g, vg })),
      },
    };
  },
};
