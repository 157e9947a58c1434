// Samples for the system and cluster modules. Stand-ins for their programs keep what they are told in the scratch folder.
import fs from 'node:fs';
import { sh } from 'playbook-runner';
import { reserveCapacity, readCapacity } from '../../../modules/cluster/agnosticd-odcr/capacity.ts';
import { awaitNode } from '../../../modules/cluster/kube-upgrade-state/kubectl.ts';
import { CONTROL_PLANE } from '../../../modules/cluster/kube-upgrade-state/objects.ts';
import { parseVersion } from '../../../modules/cluster/kube-upgrade-state/versions.ts';
import { installCrontab, readCrontab } from '../../../modules/system/cron/crontab.ts';
import group from '../../../modules/system/accounts/group.ts';
import { makeHome } from '../../../modules/system/accounts/home.ts';
import user from '../../../modules/system/accounts/user.ts';
import { changeMount } from '../../../modules/system/kernel/mount-commands.ts';
import { reloadSystemd } from '../../../modules/system/service/operations.ts';
import { planService } from '../../../modules/system/service/plan.ts';
import { systemd } from '../../../modules/system/service/systemctl.ts';
import { changeSetting } from '../../../modules/system/setting.ts';
import { FakeEc2 } from '../../support/fake-ec2.ts';
import { planOf } from '../../support/plans.ts';
import { account } from '../modules/system/states.ts';
import '../modules/cluster/odcr-support.ts';

/** The changes are due until `program` has been called with exactly these words. */
function calling(program: string, words: string, changes, prints = '') {
  return {
    files: { told: '', [`bin/${program}`]: `#!/bin/sh\necho "$*" >"\${0%/*}/../told"; echo '${prints}'` },
    plan: async (_, folder) => (fs.readFileSync(`${folder}/told`, 'utf8') === `${words}\n` ? [] : changes),
    again: 'harmless' as const,
  };
}

const target = parseVersion('1.34.3')!;
const status = { nodeInfo: { kubeletVersion: target.text }, conditions: [{ type: 'Ready', status: 'True' }] };
const wait = { name: 'w', target, kubectl: 'kubectl', kubeconfig: undefined, request_timeout: 1, wait_timeout: 1 };
const entry = { src: 'made-up', name: '/made-up', fstype: 'tmpfs', opts: 'defaults', dump: '0', passno: '0' };
const stopped = { manager: systemd, found: true, activity: 'stopped', enabled: false, masked: false } as const;
let ec2: Promise<FakeEc2> | undefined;

export const SYSTEM_SAMPLES = {
  'crontab.install': {
    files: {
      table: '',
      'bin/crontab': '#!/bin/sh\ncd "${0%/*}/.."; if [ "$1" = -l ]; then cat table; else cat >table; fi',
    },
    async plan(host) {
      const [found, content] = [await readCrontab(host, undefined), Buffer.from('@daily true\n')];
      return found.content.equals(content) ? [] : [installCrontab.plan({ subject: 'crontab', found, content })];
    },
    again: 'stale' as const,
  },
  'ec2.capacity': {
    async plan() {
      const { url: endpoint } = await (ec2 ??= FakeEc2.start());
      const credentials = { accessKeyId: 'dummykey', secretAccessKey: 'dummysecret' };
      const entries = [
        { type: 't3.large', platform: 'Linux/UNIX', tenancy: 'default', matchCriteria: 'open', count: 1 },
      ];
      const { capacity, settled } = await readCapacity(
        { regions: ['us-east-1'], endpoint, credentials, ownerTags: { guid: 'demo' } },
        { groups: [{ name: 'a', entries }], written: ['a'], singleZone: false, distinct: false, ttl: 3_600_000 },
        { signal: new AbortController().signal, warn() {} },
      );
      return settled ? [] : [reserveCapacity.plan(capacity)];
    },
    again: 'harmless' as const,
  },
  'group.state': calling(
    'groupmod',
    '-g 7 made-up',
    planOf(group, { name: 'made-up', gid: 7 }, { group: { gid: 6 }, busyBox: false }).changes,
  ),
  'kube.await-node': calling(
    'kubectl',
    `get pods --namespace=kube-system --selector=${CONTROL_PLANE} -o json --request-timeout=1s`,
    [awaitNode.plan(wait)],
    JSON.stringify({ items: [{ metadata: { name: 'w' }, spec: {}, status }] }),
  ),
  'mount.state': calling('umount', '-- /made-up', [
    changeMount.plan({ entry, fstab: undefined, state: 'unmounted', wasMounted: true, wanted: 'unmounted' }),
  ]),
  'service.state': calling(
    'systemctl',
    'start -- made-up',
    planService({ name: 'made-up', state: 'started' }, stopped),
  ),
  setting: calling('made-up', 'on', [changeSetting.plan({ subject: 'it', resource: 'it', script: sh`made-up on` })]),
  'systemd.reload': calling('systemctl', 'daemon-reload', [reloadSystemd.plan({ command: 'daemon-reload' })]),
  'user.home': {
    files: { 'skeleton/.profile': 'a' },
    async plan(_, folder) {
      const user = { ...account().user, home: `${folder}/home`, uid: process.getuid!(), gid: process.getgid!() };
      return fs.existsSync(`${user.home}/.profile`) ? [] : [makeHome.plan({ user, skeleton: `${folder}/skeleton` })];
    },
    again: 'harmless' as const,
  },
  'user.remove': calling('userdel', 'made-up', planOf(user, { name: 'made-up', state: 'absent' }, account()).changes),
  'user.save': calling(
    'usermod',
    '-G sudo made-up',
    planOf(user, { name: 'made-up', groups: ['sudo'] }, account()).changes,
  ),
};
