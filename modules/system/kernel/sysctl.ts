import { arg, defineModule, fail, requireProgram, sh } from 'playbook-runner';
import type { Reader, Script } from 'playbook-runner';
import { linesOf, planLines, readConfig, requireOneLine, type Line } from '../config-lines.ts';
import { changeSetting, plannedValue, queryTool, unlessDisturbed } from '../setting.ts';
import { undoParameters } from './inverses.ts';

export default defineModule({
  name: 'sysctl',
  manages: 'sysctl',
  summary: 'Set a kernel parameter in a sysctl file, and in the running kernel.',
  args: {
    name: arg.string({ required: true, aliases: ['key'], doc: 'The parameter, such as net.ipv4.ip_forward.' }),
    value: arg.string({
      aliases: ['val'],
      requiredIf: { state: 'present' },
      doc: 'Its value. Booleans become 1 and 0.',
    }),
    state: arg.choice(['present', 'absent'], { default: 'present', doc: 'Whether the file should set it.' }),
    sysctl_file: arg.path({ default: '/etc/sysctl.conf', doc: 'The file. A link is followed.' }),
    reload: arg.bool({ default: true, doc: 'Load the file if it changed, or if the kernel has another value.' }),
    sysctl_set: arg.bool({ default: false, doc: 'Set the value in the kernel, even without reload.' }),
    ignoreerrors: arg.bool({ default: false, doc: 'Pass over parameters that the kernel does not have.' }),
  },
  notes: [
    'Lines about other parameters keep their bytes. Ansible respaces them, and keeps only one line for each.',
    'As in Ansible, a parameter that the kernel does not have counts as changed whenever reload or sysctl_set is on.',
  ],
  example: `- ansible.posix.sysctl:
    name: net.ipv4.ip_forward
    value: 1
    sysctl_file: /etc/sysctl.d/90-router.conf`,
  async read({ name, sysctl_file, state, reload, sysctl_set }, host) {
    const asksKernel = state === 'present' && (reload || sysctl_set);
    const [file, live] = await Promise.all([
      readConfig(host, sysctl_file),
      asksKernel ? readLive(host, name.trim()) : undefined,
    ]);
    return { file, live, forecast: host.forecast };
  },
  plan(args, { file, live, forecast }) {
    const name = args.name.trim();
    const value = args.state === 'present' ? normalValue(args.value!) : undefined;
    if (name === '') fail('name cannot be blank');
    if (value === '') fail('value cannot be blank');
    requireOneLine({ name, value });
    const lines = withSetting(linesOf(file.content), name, value);
    const writes = planLines(file, lines);
    const isStale = live !== undefined && live.replace(/\s+/g, ' ') !== value?.replace(/\s+/g, ' ');
    const names = { subject: name, resource: `sysctl:${name}` };
    const shown = isStale ? { ...names, before: `${live}\n`, after: `${value}\n` } : names;
    const sysctl = (...words: string[]): Script => strictly(sh`sysctl ${args.ignoreerrors && '-e'} ${words}`);
    // Setting comes first, so that a value which the kernel refuses stays out of the file.
    const set = changeSetting.plan({
      ...shown,
      leaves: { [dotted(name)]: value },
      script: sysctl('-w', '--', `${name}=${value}`),
      undo: undoParameters([name]),
      failure: `setting ${name} failed`,
    });
    const reload = changeSetting.plan({
      ...(args.sysctl_set ? names : shown),
      leaves: valuesIn(lines),
      script: sysctl('-p', file.path),
      undo: undoParameters(settingsIn(lines).map(([key]) => key)),
      failure: 'Failed to reload sysctl',
    });
    const reloads = args.reload && (isStale || writes.length > 0);
    const changes = [...(args.sysctl_set && isStale ? [set] : []), ...writes, ...(reloads ? [reload] : [])];
    // A parameter that the kernel lacks may come with a module.
    if (live === '' && writes.length === 0) forecast?.dependOn(['kernel-module:*', 'package:*']);
    return { changes: unlessDisturbed(changes, forecast, live === undefined ? [] : ['package:*', 'service:*']) };
  },
});

async function readLive(host: Reader, name: string): Promise<string> {
  const { stdout } = await queryTool(host, sh`${requireProgram('sysctl')}; sysctl -e -n -- ${name} || :`);
  const planned = plannedValue(host, `sysctl:${name}`, dotted(name));
  // Setting one network parameter may set others, as `all` does those of each interface.
  const protocol = /^net\.\w+\./.exec(dotted(name))?.[0];
  const neighbour = planned === undefined && protocol && host.forecast?.changedBy(`sysctl:${protocol}*`);
  if (neighbour) host.forecast?.approximate(`"${neighbour}" may set this parameter too`, neighbour);
  return stdout && String(planned ?? stdout.trim());
}

function dotted(name: string): string {
  return name.replaceAll('/', '.');
}

function settingsIn(lines: readonly Line[]): [name: string, value: string][] {
  const settings = lines.map(({ text }) => /^\s*-?([^\s#;=]+)\s*=(.*)/.exec(text)).filter((match) => match !== null);
  return settings.map(([, name, value]) => [name!, value!.trim()]);
}

function valuesIn(lines: readonly Line[]): Record<string, string> {
  return Object.fromEntries(settingsIn(lines).map(([name, value]) => [dotted(name), value]));
}

function normalValue(value: string): string {
  if (/^(y|yes|on|t|true)$/i.test(value)) return '1';
  return /^(n|no|off|f|false)$/i.test(value) ? '0' : value.trim();
}

/** The last line for a parameter is the one that counts. A new value takes the place of the first. */
function withSetting(lines: readonly Line[], name: string, value: string | undefined): readonly Line[] {
  const own = lines.filter(({ text }) => text.includes('=') && text.split('=')[0]!.trim() === name);
  const present = own
    .at(-1)
    ?.text.replace(/^[^=]*=/, '')
    .trim();
  if (present === value) return lines;
  const text = `${name}=${value}`;
  if (own.length === 0) return [...lines, { text }];
  return lines.flatMap((line) =>
    line === own[0] && value !== undefined ? { ...line, text } : own.includes(line) ? [] : line,
  );
}

/** Some versions of sysctl end with 0 after the kernel has refused a value. */
function strictly(command: Script): Script {
  return sh`${requireProgram('sysctl')}; said=$(LC_ALL=C ${command} 2>&1) && case $said in
    *'setting key '*': Invalid argument'* | *'setting key '*': Read-only file system'*) false
  esac || { printf '%s\n' "$said" >&2; exit 1; }`;
}
