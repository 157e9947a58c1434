import { arg, defineModule, download, fail, inspectFile, planFile, planRemoval, withoutLogin } from 'playbook-runner';
import type { ArgsOf, Plan, Reader, RemoteFile, Task } from 'playbook-runner';
import { fileFields } from '../../files/shared/fields.ts';
import { isSince } from '../../shared/release.ts';
import { isArmored, requireKeys } from '../openpgp.ts';
import { edit, type Edit } from '../shared.ts';

/** Each becomes a field of the file. */
const fields = {
  allow_downgrade_to_insecure: arg.bool({ doc: 'Accept it if it stops being signed.' }),
  allow_insecure: arg.bool({ doc: 'Accept it without a signature.' }),
  allow_weak: arg.bool({ doc: 'Accept a weak signature.' }),
  architectures: arg.list(arg.string(), { doc: 'The architectures to fetch indexes for.' }),
  by_hash: arg.bool({ doc: 'Fetch indexes by their checksums.' }),
  check_date: arg.bool({ doc: "Trust the host's clock in checks of time." }),
  check_valid_until: arg.bool({ doc: 'Refuse a Release file that has expired.' }),
  components: arg.list(arg.string(), { doc: 'Such as main.' }),
  date_max_future: arg.int({ doc: 'How many seconds ahead its date may be.' }),
  enabled: arg.bool({ doc: 'Whether apt uses it.' }),
  exclude: arg.list(arg.string(), { doc: 'Packages that apt 3.1 or later does not take from it.' }),
  include: arg.list(arg.string(), { doc: 'The only packages that apt 3.1 or later takes from it.' }),
  inrelease_path: arg.string({ doc: 'Where its InRelease file is.' }),
  languages: arg.list(arg.string(), { doc: 'The translations to fetch.' }),
  name: arg.string({ required: true, doc: 'Its name, which also names its files.' }),
  pdiffs: arg.bool({ doc: 'Fetch differences in place of whole indexes.' }),
  signed_by: arg.string({ doc: 'Its key: a URL, a path on the host, fingerprints, or the armored key itself.' }),
  suites: arg.list(arg.string(), { doc: 'Such as bookworm.' }),
  targets: arg.list(arg.string(), { doc: 'The kinds of index to fetch.' }),
  trusted: arg.bool({ doc: 'Trust it, or distrust it, whatever its signature.' }),
  types: arg.list(arg.choice(['deb', 'deb-src']), { default: ['deb'], doc: 'Binary packages, sources or both.' }),
  uris: arg.list(arg.string(), { doc: 'Where it is.' }),
};

type Stanza = ArgsOf<typeof fields>;

interface State {
  readonly file: RemoteFile;
  /** The keys to remove. */
  readonly stale: readonly RemoteFile[];
  readonly key: Edit | undefined;
}

export default defineModule({
  name: 'deb822_repository',
  summary: "Write or remove a .sources file for apt, and the repository's key.",
  args: {
    ...fields,
    state: arg.choice(['absent', 'present'], { default: 'present', doc: 'Whether it should be there.' }),
    mode: arg.mode({ default: '0644', doc: "The file's permissions." }),
    install_python_debian: arg.bool({ default: false, doc: 'Accepted, and of no effect.' }),
  },
  exclusive: [['exclude', 'include']],
  returns: { repo: 'The text of the file.', dest: 'The file.', key_filename: 'The file of its key.' },
  notes: [
    'As in Ansible, the indexes are not refreshed.',
    'A download that is not a public key is an error.',
    'A new file is named in lower case with dashes, or as `name` is spelt where `runner.ansible_version` is 2.21 or later.',
  ],
  example: `- deb822_repository:
    name: example
    uris: https://packages.example.com/apt
    suites: stable
    components: main
    signed_by: https://packages.example.com/key.asc`,
  async read({ name, state, signed_by = '' }, host, task): Promise<State> {
    const slug = await fileNameOf(name, host, task);
    const keyStem = `/etc/apt/keyrings/${slug}`;
    const [file, stale, key] = await Promise.all([
      inspectFile(host, sourcesFile(slug), { content: true, follow: true }),
      Promise.all((state === 'absent' ? ['asc', 'gpg'] : []).map((type) => inspectFile(host, `${keyStem}.${type}`))),
      state === 'present' && /^\w+:\/\//.test(signed_by) ? fetchKey(host, signed_by, keyStem) : undefined,
    ]);
    return { file, stale, key };
  },
  plan(args, { file, stale, key }): Plan {
    if (args.state === 'absent') {
      const key_filename = stale.at(-1)?.path;
      return { changes: [file, ...stale].flatMap(planRemoval), result: { repo: null, dest: file.path, key_filename } };
    }
    const content = format({ ...args, signed_by: key?.before.path ?? args.signed_by });
    const key_filename = key?.before.path ?? (args.signed_by?.startsWith('/') ? args.signed_by : null);
    return {
      changes: [
        ...(key ? planFile(key.before, { content: key.content, mode: '0644', createParents: { mode: '0755' } }) : []),
        ...planFile(file, { content, mode: args.mode, report: ({ stat }) => fileFields(stat) }),
      ],
      result: { repo: content, dest: file.path, key_filename, ...fileFields(file.stat) },
    };
  },
});

function sourcesFile(slug: string): string {
  return `/etc/apt/sources.list.d/${slug}.sources`;
}

/** Since 2.21, Ansible keeps a name's capitals, dots and underscores. A file that is there keeps its name. */
async function fileNameOf(name: string, host: Reader, task: Task): Promise<string> {
  const older = name
    .toLowerCase()
    .replace(/[_\s]+/g, '-')
    .replace(/[^a-z\d-]/g, '');
  if (!older) fail('name needs a letter or digit to name its file by');
  const newer = name.replaceAll(' ', '-');
  // apt passes over a file with any other character in its name.
  if (newer === older || !/^\w[\w.:-]*$/.test(newer)) return older;
  const [asOlder, asNewer] = await Promise.all(
    [older, newer].map((slug) => inspectFile(host, sourcesFile(slug), { uses: ['kind'] })),
  );
  return !asOlder!.exists && (asNewer!.exists || isSince(task, '2.21')) ? newer : older;
}

async function fetchKey(host: Reader, url: string, stem: string): Promise<Edit> {
  const bytes = await download(host, url);
  requireKeys(bytes, withoutLogin(url));
  return edit(host, `${stem}.${isArmored(bytes) ? 'asc' : 'gpg'}`, bytes);
}

const FIELD_NAMES: Readonly<Record<string, string>> = { name: 'X-Repolib-Name', uris: 'URIs' };

function format(stanza: Stanza): string {
  const lines = (Object.keys(fields) as (keyof Stanza)[]).flatMap((key) => {
    const value = stanza[key];
    if (value === undefined) return [];
    const name = FIELD_NAMES[key] ?? key.replaceAll('_', '-').replace(/\b\w/g, (letter) => letter.toUpperCase());
    const text = typeof value === 'boolean' ? (value ? 'yes' : 'no') : [value].flat().join(' ').trim();
    if (!text.includes('\n')) return `${name}:${text && ' '}${text}\n`;
    return `${name}:\n${text
      .split('\n')
      .map((line) => `    ${line.trim() || '.'}\n`)
      .join('')}`;
  });
  return lines.join('');
}
