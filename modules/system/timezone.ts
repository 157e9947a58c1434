import {
  arg,
  defineModule,
  fail,
  hasProgram,
  inspectFile,
  planFile,
  planLink,
  queryProgram,
  requireProgram,
  runProgram,
  sh,
  succeeds,
} from 'playbook-runner';
import type { Change, Reader, RemoteFile } from 'playbook-runner';
import { linesOf, planLines, readConfig } from './config-lines.ts';
import { applying } from '../shared/programs.ts';

const ZONES = '/usr/share/zoneinfo';

type Clock = 'local' | 'UTC';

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
      queryProgram(host, sh`${hasProgram('timedatectl')} && timedatectl status`, { ok: 'any' }),
      readFiles(host, name),
      succeeds(host, sh`[ -e /etc/alpine-release ]`),
    ]);
    if (name !== undefined && (files.zone.kind !== 'file' || name.split('/').includes('..'))) {
      fail(`given timezone "${name}" is not available`);
    }
    return { status: status.rc === 0 ? status.stdout : undefined, files, keepsName };
  },
  plan({ name, hwclock }, { status, files, keepsName }) {
    if (status !== undefined) return { changes: planWithSystemd(status, name, hwclock) };
    const zone = name === undefined ? [] : planZone(files, name, keepsName);
    return { changes: [...zone, ...(hwclock ? planClock(files.adjtime, hwclock) : [])] };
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

function planWithSystemd(status: string, name: string | undefined, hwclock: Clock | undefined): Change[] {
  const settings = [
    { key: 'name', present: /Time ?zone: (\S+)/.exec(status)?.[1], wanted: name, words: ['set-timezone', name] },
    {
      key: 'hwclock',
      present: /RTC in local TZ: yes/.test(status) ? 'local' : 'UTC',
      wanted: hwclock,
      words: ['set-local-rtc', hwclock === 'local' ? 'yes' : 'no'],
    },
  ];
  return settings
    .filter(({ present, wanted }) => wanted !== undefined && wanted !== present)
    .map(({ key, present, wanted, words }) => ({
      subject: 'timezone',
      before: { [key]: present },
      after: { [key]: wanted },
      apply: async (host) => {
        await runProgram(host, sh`timedatectl ${words}`);
        return { msg: `executed \`timedatectl ${words.join(' ')}\`` };
      },
    }));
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

/** hwclock notes the choice in /etc/adjtime. */
function planClock(adjtime: RemoteFile, hwclock: Clock): Change[] {
  const present = linesOf(adjtime.content).some(({ text }) => text === 'LOCAL') ? 'local' : 'UTC';
  if (present === hwclock) return [];
  const apply = applying(
    sh`${requireProgram('hwclock')}; hwclock --systohc ${hwclock === 'local' ? '--localtime' : '--utc'}`,
  );
  return [{ subject: 'timezone', before: { hwclock: present }, after: { hwclock }, apply }];
}
