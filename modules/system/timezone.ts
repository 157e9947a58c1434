import { arg, defineModule, fail, hasProgram, inspectFile, planFile, planLink } from 'playbook-runner';
import { queryProgram, requireProgram, sh, succeeds, withAdminPath } from 'playbook-runner';
import type { Change, Inverse, Plan, Reader, RemoteFile, Script } from 'playbook-runner';
import { linesOf, planLines, readConfig } from './config-lines.ts';
import { changeSetting } from './setting.ts';
import { undoFiles } from './undo/files.ts';
import { printState } from './undo/shell.ts';

const ZONES = '/usr/share/zoneinfo';
const ZONE_FILES = ['/etc/localtime', '/etc/timezone'];

/** timedated remembers the zone for as long as it runs. */
const UNDO_ZONE = undoFiles({
  name: 'time zone',
  paths: ZONE_FILES,
  notify: sh`systemctl try-restart systemd-timedated`,
});

type Clock = 'local' | 'UTC';

interface Settings {
  readonly name: string | undefined;
  readonly hwclock: Clock;
}

/** Where a host without timedatectl keeps the two settings. */
interface Files {
  readonly localtime: RemoteFile;
  readonly zone: RemoteFile;
  readonly debian: RemoteFile;
  readonly redHat: RemoteFile;
  readonly adjtime: RemoteFile;
}

export default defineModule({
  name: 'timezone',
  summary: "Set the host's time zone, and whether its hardware clock keeps local time.",
  args: {
    name: arg.string({ doc: 'The zone, such as Europe/Berlin.' }),
    hwclock: arg.choice(['local', 'UTC'], { aliases: ['rtc'], doc: 'The time that the hardware clock keeps.' }),
  },
  oneOf: [['name', 'hwclock']],
  returns: { msg: 'The last timedatectl command that was run.' },
  notes: [
    'Only Linux hosts are supported. Without timedatectl it links /etc/localtime, and updates /etc/timezone and /etc/sysconfig/clock where the system uses them.',
    'hwclock has been tested only against stand-ins for timedatectl and hwclock.',
  ],
  example: `- community.general.timezone:
    name: Europe/Berlin`,
  async read({ name }, host) {
    const [status, files, keepsName] = await Promise.all([
      queryProgram(host, sh`${hasProgram('timedatectl')} && timedatectl status`, { ok: 'any', reads: [] }),
      readFiles(host, name),
      succeeds(host, sh`[ -e /etc/alpine-release ]`, []),
    ]);
    if (name !== undefined && (files.zone.kind !== 'file' || name.split('/').includes('..'))) {
      fail(`given timezone "${name}" is not available`);
    }
    if (status.rc === 0) host.forecast?.dependOn(['file:/etc/localtime', 'file:/etc/adjtime']);
    return { status: status.rc === 0 ? status.stdout : undefined, files, keepsName };
  },
  plan({ name, hwclock }, { status, files, keepsName }) {
    const found = status === undefined ? settingsInFiles(files) : settingsInStatus(status);
    const diff = () => ({
      before: { name: name && found.name, hwclock: hwclock && found.hwclock },
      after: { name, hwclock },
    });
    if (status !== undefined) return { ...planWithSystemd(found, name, hwclock), diff };
    const zone = name === undefined ? [] : planZone(files, name, keepsName);
    return { changes: [...zone, ...(hwclock ? planClock(found.hwclock, hwclock) : [])], diff };
  },
});

async function readFiles(host: Reader, name = 'UTC'): Promise<Files> {
  const [localtime, zone, debian, redHat, adjtime] = await Promise.all([
    inspectFile(host, '/etc/localtime', { content: true }),
    inspectFile(host, `${ZONES}/${name}`, { content: true, follow: true }),
    readConfig(host, '/etc/timezone'),
    readConfig(host, '/etc/sysconfig/clock'),
    readConfig(host, '/etc/adjtime'),
  ]);
  return { localtime, zone, debian, redHat, adjtime };
}

function settingsInStatus(status: string): Settings {
  return {
    name: /Time ?zone: (\S+)/.exec(status)?.[1],
    hwclock: /RTC in local TZ: yes/.test(status) ? 'local' : 'UTC',
  };
}

/** hwclock notes its setting in /etc/adjtime. */
function settingsInFiles({ localtime, debian, adjtime }: Files): Settings {
  return {
    name: localtime.link?.target.split('/zoneinfo/')[1] ?? debian.content?.toString().trim(),
    hwclock: linesOf(adjtime.content).some(({ text }) => text === 'LOCAL') ? 'local' : 'UTC',
  };
}

function planWithSystemd(found: Settings, name: string | undefined, hwclock: Clock | undefined): Plan {
  const settings = [
    { key: 'name', present: found.name, wanted: name, words: ['set-timezone', name] },
    {
      key: 'hwclock',
      present: found.hwclock,
      wanted: hwclock,
      words: ['set-local-rtc', hwclock === 'local' ? 'yes' : 'no'],
    },
  ];
  const wrong = settings.filter(({ present, wanted }) => wanted !== undefined && wanted !== present);
  return {
    changes: wrong.map(({ key, present, wanted, words }) =>
      changeSetting.plan({
        subject: 'timezone',
        resource: 'timezone',
        before: { [key]: present },
        after: { [key]: wanted },
        script: sh`timedatectl ${words}`,
        undo: [
          key === 'name' ? UNDO_ZONE : undoClock(sh`timedatectl set-local-rtc yes`, sh`timedatectl set-local-rtc no`),
        ],
        touches: key === 'name' ? ZONE_FILES : ['/etc/adjtime'],
      }),
    ),
    report: () => ({ msg: `executed \`timedatectl ${wrong.at(-1)!.words.join(' ')}\`` }),
  };
}

function planZone({ localtime, zone, debian, redHat }: Files, name: string, keepsName: boolean): Change[] {
  const isLinked = localtime.link?.target.replace(/^\.\.\//, '/') === zone.path;
  const isCopied = !localtime.link && localtime.content?.equals(zone.content!);
  const clock = linesOf(redHat.content).map((line) => ({
    ...line,
    text: line.text.replace(/^((?:TIME)?ZONE)\s*=.*/, (_, key: string) => `${key}="${name}"`),
  }));
  const isNamed = debian.content?.toString().trim() === name;
  return [
    ...(isLinked || isCopied ? [] : planLink(localtime, { target: zone.path })),
    ...((debian.exists || keepsName) && !isNamed ? planFile(debian, { content: `${name}\n` }) : []),
    ...planLines(redHat, clock),
  ];
}

function planClock(present: Clock, hwclock: Clock): Change[] {
  if (present === hwclock) return [];
  const script = sh`${requireProgram('hwclock')}; hwclock --systohc ${hwclock === 'local' ? '--localtime' : '--utc'}`;
  return [
    changeSetting.plan({
      subject: 'timezone',
      resource: 'timezone',
      before: { hwclock: present },
      after: { hwclock },
      script,
      undo: [undoClock(sh`hwclock --systohc --localtime`, sh`hwclock --systohc --utc`)],
      touches: ['/etc/adjtime'],
    }),
  ];
}

function undoClock(toLocal: Script, toUtc: Script): Inverse {
  return {
    subject: '',
    state: printState('hardware clock', sh`"$(grep -sx LOCAL /etc/adjtime || echo UTC)"`),
    restore: withAdminPath(sh`if [ "$(cut -f 2)" = LOCAL ]; then ${toLocal}; else ${toUtc}; fi`),
  };
}
