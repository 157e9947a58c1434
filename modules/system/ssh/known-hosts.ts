import { createHmac } from 'node:crypto';
import { arg, defineModule, fail, fnmatch, type ArgsOf } from 'playbook-runner';
import { fileFields } from '../../files/shared/fields.ts';
import { bytesOf, linesOf, planLines, readConfig, type Line } from '../config-lines.ts';

const specs = {
  name: arg.string({ required: true, aliases: ['host'], doc: 'The host, or [host]:port.' }),
  key: arg.string({
    doc: 'Its lines as known_hosts has them, starting with the host. Without it, absent removes all.',
  }),
  path: arg.path({ default: '~/.ssh/known_hosts', doc: 'The file. Its folder must exist.' }),
  hash_host: arg.bool({ default: false, doc: "Write a hash in place of the host's name." }),
  state: arg.choice(['absent', 'present'], { default: 'present', doc: 'Whether the key should be there.' }),
};

interface Entry {
  readonly text: string;
  /** `@cert-authority`, `@revoked` or empty. */
  readonly marker: string;
  readonly hosts: string;
  readonly type: string;
  readonly blob: string;
}

const HASHED = '|1|';

export default defineModule({
  name: 'known_hosts',
  summary: "Add or remove a host's key in a known_hosts file.",
  args: specs,
  returns: { path: 'The file. Its owner, mode and size and the other arguments are returned too.' },
  notes: [
    'Each line of key is looked for on its own, so all that ssh-keyscan prints can be given. Ansible compares only the first.',
    'Every line with a key of the same type for the host is replaced or removed. Ansible takes only the first.',
    'Adding a key does not remove a line with a wildcard that covers other hosts too.',
    'It does not need ssh-keygen, and leaves no known_hosts.old behind.',
  ],
  example: `- known_hosts:
    path: /etc/ssh/ssh_known_hosts
    name: git.example.com
    key: "{{ lookup('file', 'git.example.com.keys') }}"`,
  read: ({ path }, host) => readConfig(host, path),
  plan(args, file) {
    const name = args.name.toLowerCase();
    const keys = wantedKeys(name, args);
    let lines = linesOf(file.content);
    if (keys.length === 0) lines = lines.filter(({ text }) => entryFor(name, text)?.marker !== '');
    else lines = args.state === 'absent' ? withoutKeys(lines, name, keys) : withKeys(lines, name, keys, args.hash_host);
    return {
      changes: planLines(file, lines, { report: ({ stat }) => fileFields(stat) }),
      result: { ...args, key: args.key ?? null, ...fileFields(file.stat) },
      diff: () => ({
        before_header: file.exists ? file.path : '/dev/null',
        after_header: file.path,
        before: file.content?.toString() ?? '',
        after: bytesOf(lines, file.content).toString(),
      }),
    };
  },
});

function wantedKeys(name: string, { key = '', state }: ArgsOf<typeof specs>): Entry[] {
  const lines = key.split(/\r?\n/).filter((line) => !/^\s*(#|$)/.test(line));
  if (lines.length === 0) return state === 'absent' ? [] : fail('No key specified when adding a host');
  if (/\S\s*,\s*\S/.test(name) && !lines.some((line) => entryFor(name, line))) {
    fail('Comma separated list of hosts given, but name takes only one');
  }
  const keys = lines.map(
    (line) => parseEntry(line) ?? fail(`key has a line without a host, a type and a key: ${line}`),
  );
  if (!keys.some(({ hosts }) => isFor(name, hosts))) fail('Host parameter does not match the host that the key is for');
  return keys;
}

function parseEntry(text: string): Entry | undefined {
  const [, marker = '', hosts, type, blob] = /^\s*(?:(@\S+)\s+)?([^\s#@]\S*)\s+(\S+)\s+(\S+)/.exec(text) ?? [];
  return hosts && type && blob ? { text, marker, hosts, type, blob } : undefined;
}

function entryFor(name: string, text: string): Entry | undefined {
  const entry = parseEntry(text);
  return entry && isFor(name, entry.hosts) ? entry : undefined;
}

function hashOf(name: string, salt: Buffer): string {
  return `${HASHED}${salt.toString('base64')}|${createHmac('sha1', salt).update(name).digest('base64')}`;
}

/** Whether a line's first field stands for the host, by the rules of sshd(8). */
function isFor(name: string, hosts: string): boolean {
  if (hosts.startsWith(HASHED)) return hosts === hashOf(name, Buffer.from(hosts.split('|')[2]!, 'base64'));
  const matching = hosts
    .toLowerCase()
    .split(',')
    .filter((pattern) => fnmatch(name, pattern.replace(/^!/, '').replaceAll('[', '[[]')));
  return matching.length > 0 && !matching.some((pattern) => pattern.startsWith('!'));
}

/** A host has one plain key of each type, and any number of authorities and revoked keys. */
function isInPlaceOf(key: Entry, present: Entry | undefined): boolean {
  return (
    present?.marker === key.marker && present.type === key.type && (key.marker === '' || present.blob === key.blob)
  );
}

function withoutKeys(lines: readonly Line[], name: string, keys: readonly Entry[]): Line[] {
  return lines.filter(({ text }) => !keys.some((key) => isInPlaceOf(key, entryFor(name, text))));
}

function withKeys(lines: readonly Line[], name: string, given: readonly Entry[], hash: boolean): Line[] {
  const keys = given.map((key) => (hash && isFor(name, key.hosts) ? hashed(key, name) : key));
  const isSame = (key: Entry, text: string): boolean => {
    const present = key.hosts.startsWith(HASHED) && text.includes(HASHED) ? entryFor(name, text) : undefined;
    const { marker, hosts, type, blob } = parseEntry(text) ?? {};
    return (
      marker === key.marker && type === key.type && blob === key.blob && (hosts === key.hosts || present !== undefined)
    );
  };
  const missing = keys.filter((key) => !lines.some(({ text }) => isSame(key, text)));
  // A line with a wildcard covers other hosts too, so only the same pattern replaces it.
  const isReplaced = (text: string): boolean => {
    const present = entryFor(name, text);
    if (!present || keys.some((key) => isSame(key, text))) return false;
    return missing.some(
      (key) => isInPlaceOf(key, present) && (key.hosts === present.hosts || !/[*?]/.test(present.hosts)),
    );
  };
  return [...lines.filter(({ text }) => !isReplaced(text)), ...missing.map(({ text }) => ({ text }))];
}

function hashed(key: Entry, name: string): Entry {
  // A salt is public, and need only differ from entry to entry. This one is the same in a plan and in its run.
  const hosts = hashOf(name, createHmac('sha1', key.blob).update(name).digest());
  return { ...key, hosts, text: key.text.replace(key.hosts, hosts) };
}
