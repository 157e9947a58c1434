import { Data, sh } from 'playbook-runner';
import type { Collector } from '../collector.ts';
import { assignmentsOf, linesOf, wordsOf } from '../text.ts';

type Setting = string | true;

export const cmdline: Collector = {
  probe: () => ({ files: ['/proc/cmdline'] }),
  facts(probed) {
    const words = probed.file('/proc/cmdline')?.match(/(?:"[^"]*"|\S)+/g);
    if (!words) return {};
    const last = new Map<string, Setting>();
    const all = new Map<string, Setting | Setting[]>();
    for (const word of words) {
      const [name = '', value = true] = word.split(/=(.*)/);
      const earlier = all.get(name);
      last.set(name, value);
      all.set(name, earlier === undefined || value === true ? value : [earlier, value].flat());
    }
    return { cmdline: last, proc_cmdline: all };
  },
};

export const chroot: Collector = {
  probe: () => ({
    scripts: {
      chroot: sh`if [ -n "$debian_chroot" ] || { [ -e /proc/1/root/. ] && ! [ / -ef /proc/1/root/. ]; }; then echo yes; fi`,
    },
  }),
  facts: (probed) => ({ is_chroot: probed.output('chroot') !== '' }),
};

export const loadAverage: Collector = {
  probe: () => ({
    scripts: { load: sh`if read -r _line </proc/loadavg; then echo "$_line"; else sysctl -n vm.loadavg; fi` },
  }),
  facts(probed) {
    const loads = probed.output('load').match(/\d+\.\d+/g);
    const [one, five, fifteen] = loads?.map((load) => Data.float(Number(load))) ?? [];
    return { loadavg: one && { '1m': one, '5m': five, '15m': fifteen } };
  },
};

const ISCSI_NAME = '/etc/iscsi/initiatorname.iscsi';
const NVME_NAME = '/etc/nvme/hostnqn';

export const iscsi: Collector = {
  probe: () => ({ files: [ISCSI_NAME] }),
  facts: (probed) => ({ iscsi_iqn: assignmentsOf(probed.file(ISCSI_NAME)).InitiatorName ?? '' }),
};

export const nvme: Collector = {
  probe: () => ({ files: [NVME_NAME] }),
  facts: (probed) => ({ hostnqn: linesOf(probed.file(NVME_NAME)).find((line) => line.startsWith('nqn.')) ?? '' }),
};

export const fibreChannel: Collector = {
  probe: () => ({ files: ['/sys/class/fc_host/*/port_name'] }),
  facts(probed) {
    const names = probed.find(/^(\/sys\/class\/fc_host\/.*)/).flatMap(([file = '']) => wordsOf(probed.file(file)));
    return { fibre_channel_wwn: names.map((name) => name.replace(/^0x/, '')) };
  },
};
