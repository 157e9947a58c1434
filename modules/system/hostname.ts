import { arg, Data, defineModule, fail, hasProgram, queryProgram, sh, succeeds } from 'playbook-runner';
import type { Change, Inverse, Reader, RemoteFile } from 'playbook-runner';
import { linesOf, planLines, readConfig } from './config-lines.ts';
import { changeSetting, plannedValue } from './setting.ts';
import { undoFiles } from './undo/files.ts';
import { printState } from './undo/shell.ts';

const LONGEST_NAME = 64;
const STRATEGIES = [
  'alpine',
  'debian',
  'freebsd',
  'generic',
  'macos',
  'macosx',
  'darwin',
  'openbsd',
  'openrc',
  'redhat',
  'sles',
  'solaris',
  'systemd',
] as const;

/** Where the name is kept for the next boot: in a file of its own, or in a variable. */
interface NameFile {
  readonly path: string;
  readonly variable?: string;
}

const PLAIN: NameFile = { path: '/etc/hostname' };
const NAME_FILES: Partial<Record<(typeof STRATEGIES)[number], NameFile>> = {
  systemd: PLAIN,
  debian: PLAIN,
  alpine: PLAIN,
  sles: { path: '/etc/HOSTNAME' },
  redhat: { path: '/etc/sysconfig/network', variable: 'HOSTNAME' },
  openrc: { path: '/etc/conf.d/hostname', variable: 'hostname' },
};

const UNDO_SYSTEMD_FILES = undoFiles({ name: PLAIN.path, paths: [PLAIN.path, '/etc/machine-info'] });
const UNDO_LIVE_NAME: Inverse = {
  subject: '',
  state: printState('hostname', sh`"$(uname -n)"`),
  restore: sh`read -r _ before _ && hostname "$before"`,
};

export default defineModule({
  name: 'hostname',
  summary: "Set the host's name, now and for the next boot. It does not change /etc/hosts.",
  args: {
    name: arg.string({ required: true, doc: 'The name.' }),
    use: arg.choice(STRATEGIES, {
      doc: 'How to keep it. The default is hostnamectl if systemd runs, and otherwise /etc/hostname.',
    }),
  },
  returns: { name: 'The name.', ansible_facts: 'The new hostname, nodename, fqdn and domain.' },
  notes: [
    'Only Linux hosts are supported: use must be systemd, debian, alpine, redhat, sles or openrc. The last three have been tested only through their files, on Debian.',
    'Every strategy also sets the name of the running system.',
  ],
  example: `- hostname:
    name: web1.example.com`,
  async read({ name, use }, host) {
    if (!/^[^\s-]\S*$/.test(name)) fail(`"${name}" is not a valid host name`);
    if (name.length > LONGEST_NAME) fail(`name cannot be longer than ${LONGEST_NAME} characters`);
    const nameFile =
      use === undefined ? PLAIN : (NAME_FILES[use] ?? fail(`use: ${use} is not supported, since it is not for Linux`));
    const [file, current, hasSystemd, fqdn] = await Promise.all([
      readConfig(host, nameFile.path),
      queryProgram(host, sh`read -r name </proc/sys/kernel/hostname && printf %s "$name"`, { reads: [] }),
      succeeds(host, sh`[ -d /run/systemd/system ] && ${hasProgram('hostnamectl')}`, []),
      qualify(host, name),
    ]);
    const usesSystemd = use === 'systemd' || (hasSystemd && (use ?? 'debian') === 'debian');
    const renamedBy = host.forecast?.changedBy('file:/etc/hosts', 'hostname');
    const planned = plannedValue(host, 'hostname', 'name')?.toString();
    return { nameFile, file, current: planned ?? current.stdout, usesSystemd, fqdn, renamedBy };
  },
  plan({ name }, { nameFile, file, current, usesSystemd, fqdn, renamedBy }) {
    const facts = {
      ansible_hostname: name.split('.')[0],
      ansible_nodename: name,
      ansible_fqdn: renamedBy ? Data.unknown(renamedBy) : fqdn,
      ansible_domain: renamedBy ? Data.unknown(renamedBy) : fqdn.split('.').slice(1).join('.'),
    };
    const writes = planNameFile(file, nameFile, name);
    const command = usesSystemd
      ? sh`hostnamectl --pretty --static set-hostname ${name} && hostnamectl --transient set-hostname ${name}`
      : sh`hostname ${name}`;
    const old = current === name ? file.content?.toString().trim() : current;
    const diff = { before: `hostname = ${old ?? ''}\n`, after: `hostname = ${name}\n` };
    // hostnamectl simplifies any other name for the file.
    const isPlain = /^[a-z\d]+([.-][a-z\d]+)*$/i.test(name);
    const set = changeSetting.plan({
      subject: 'hostname',
      resource: 'hostname',
      ...diff,
      script: command,
      undo: [...(usesSystemd ? [UNDO_SYSTEMD_FILES] : []), UNDO_LIVE_NAME],
      leaves: { name },
      writes:
        usesSystemd && isPlain
          ? [{ path: PLAIN.path, kind: 'file', mode: 0o644, content: Buffer.from(`${name}\n`) }]
          : undefined,
      touches: usesSystemd ? ['/etc/machine-info', isPlain ? undefined : PLAIN.path] : [],
    });
    const sets = current !== name || (usesSystemd && writes.length > 0);
    return {
      changes: [...(sets ? [set] : []), ...(usesSystemd ? [] : writes)],
      result: { name, ansible_facts: facts },
      effects: [{ type: 'facts', facts }],
      diff: () => (sets || writes.length > 0 ? diff : undefined),
    };
  },
});

/** The fully qualified name: the first one with a dot among the names of the address that `name` resolves to. */
async function qualify(host: Reader, name: string): Promise<string> {
  const { stdout } = await queryProgram(host, sh`found=$(getent ahosts ${name}) && getent hosts "\${found%% *}"`, {
    ok: 'any',
    reads: [],
  });
  const names = stdout.split('\n')[0]!.trim().split(/\s+/).slice(1);
  return names.find((one) => one.includes('.')) ?? names[0] ?? name;
}

function planNameFile(file: RemoteFile, { variable }: NameFile, name: string): Change[] {
  const lines = linesOf(file.content);
  const start = variable ? `${variable}=` : '';
  const at = lines.findIndex(({ text }) => text.trim().startsWith(start) && !/^\s*(#|$)/.test(text));
  if (lines[at]?.text.trim().slice(start.length).replace(/["']/g, '') === name) return [];
  if (variable && !/^[\w.-]+$/.test(name)) fail(`"${name}" is not a valid host name`);
  const text = start + (variable === 'hostname' ? `"${name}"` : name);
  return planLines(file, at < 0 ? [...lines, { text }] : lines.with(at, { ...lines[at], text }));
}
