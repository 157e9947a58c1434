import { sh, type Script } from 'playbook-runner';
import { unescapeField } from '../../system/kernel/fstab.ts';
import type { Collector, Facts } from '../collector.ts';
import type { ProbeResults } from '../probe.ts';
import { linesOf, wordsOf } from '../text.ts';
import { readDeviceLinks } from './devices.ts';

const SIZES = '%s %S %b %a %c %d %n';

/** Disks share one `stat`. Any other file system may hang, so each has its own, beside the others and with a time limit. */
function measureMounts(seconds: number): Script {
  return sh`on_linux && (
    IFS='
'
    set -f --
    for _mount in $(sed -E -e '/^(\/|\\|[^ ]*:\/)/!d' -e 's/^[^ ]* ([^ ]*) ([^ ]*) .*/\2 \1/; s/\\040/ /g; s/\\134/\\/g' /proc/mounts); do
      case \${_mount%% *} in
        ext[234] | xfs | btrfs | vfat | f2fs | squashfs | iso9660) set -- "$@" "\${_mount#* }" ;;
        *) timeout -s KILL ${seconds} stat -f -c ${SIZES} "\${_mount#* }" & ;;
      esac
    done
    [ $# = 0 ] || stat -f -c ${SIZES} "$@"
    wait
  )`;
}

export const mounts: Collector = {
  probe: ({ timeout }) => ({
    files: ['/proc/mounts', '/proc/self/mountinfo'],
    scripts: { mountSizes: measureMounts(timeout) },
  }),
  facts(probed) {
    const sizes = readSizes(probed);
    const uuids = readUuids(probed);
    const bound = readBindMounts(probed);
    const found = new Map<string, Facts>();
    for (const line of linesOf(probed.file('/proc/mounts'))) {
      const [device = '', mount = '', fstype, options, dump, passno] = line.split(' ').map(unescapeField);
      if (!/^[/\\]|:\//.test(device) || fstype === 'none') continue;
      found.set(mount, {
        mount,
        device,
        fstype,
        options: bound.has(mount) ? `${options},bind` : options,
        dump: Number(dump),
        passno: Number(passno),
        ...sizes.get(mount),
        uuid: uuids.get(device) ?? 'N/A',
      });
    }
    return { mounts: [...found.values()] };
  },
};

function readSizes(probed: ProbeResults): Map<string, Facts> {
  const sizes = new Map<string, Facts>();
  for (const [, numbers, mount = ''] of probed.output('mountSizes').matchAll(/^((?:\d+ ){6})(.*)$/gm)) {
    const [blockSize, unit = 0n, blocks = 0n, freeBlocks = 0n, inodes = 0n, freeInodes = 0n] =
      wordsOf(numbers).map(BigInt);
    sizes.set(mount, {
      size_total: unit * blocks,
      size_available: unit * freeBlocks,
      block_size: blockSize,
      block_total: blocks,
      block_available: freeBlocks,
      block_used: blocks - freeBlocks,
      inode_total: inodes,
      inode_available: freeInodes,
      inode_used: inodes - freeInodes,
    });
  }
  return sizes;
}

/** By the path that /proc/mounts gives for the device. */
function readUuids(probed: ProbeResults): Map<string, string | undefined> {
  const pathOf = (device: string): string => {
    const mapped = probed.file(`/sys/block/${device}/dm/name`);
    return mapped ? `/dev/mapper/${mapped}` : `/dev/${device}`;
  };
  return new Map([...readDeviceLinks(probed).uuids].map(([device, [uuid]]) => [pathOf(device), uuid]));
}

/** The mount points that show only a part of their file system. */
function readBindMounts(probed: ProbeResults): Set<string> {
  const rows = linesOf(probed.file('/proc/self/mountinfo')).map((line) => line.split(' ', 5));
  return new Set(rows.filter((row) => row[3] !== '/').map((row) => unescapeField(row[4] ?? '')));
}
