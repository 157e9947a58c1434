import { posix } from 'node:path';
import { arg, defineModule, download, fail, inspectFile, isUnreachable, planFolder } from 'playbook-runner';
import type { ArgsOf, Fields, Reader, RemoteFile } from 'playbook-runner';
import { fileFields } from '../../files/shared/fields.ts';
import { findUser, type User } from '../accounts/database.ts';
import { unsureAfter } from '../accounts/planned.ts';
import { linesOf, planLines, readConfig, requireOneLine, type Line } from '../config-lines.ts';
import { formatKeyLine, isSameLine, parseKeyLine, parseOptions, type KeyLine } from './key-line.ts';

const specs = {
  user: arg.string({ required: true, doc: 'The user whose keys these are.' }),
  key: arg.string({
    required: true,
    doc: 'Public keys, one a line, or an http, https or file URL that the host reads them from.',
  }),
  state: arg.choice(['absent', 'present'], { default: 'present', doc: 'Whether the keys should be there.' }),
  path: arg.path({ doc: "The file, if not .ssh/authorized_keys in the user's home." }),
  manage_dir: arg.bool({
    default: true,
    doc: "When writing, create the file's folder and make it private to the user.",
  }),
  key_options: arg.string({ doc: 'Options to put before each key, in place of its own.' }),
  comment: arg.string({ doc: 'A comment to put after each key, in place of its own.' }),
  exclusive: arg.bool({
    default: false,
    doc: 'Remove everything else from the file. In a loop, only the last item stays.',
  }),
  validate_certs: arg.bool({ default: true, doc: 'Verify the certificate of an https URL.' }),
  follow: arg.bool({ default: false, doc: 'If the file is a link, change what it leads to instead of replacing it.' }),
};

type Args = ArgsOf<typeof specs>;

interface KeyFiles {
  readonly file: RemoteFile;
  readonly folder: RemoteFile;
}

/** sshd reads no keys from a folder that has another label. */
const POLICY_LABEL = { seuser: '_default', serole: '_default', setype: '_default', selevel: '_default' };

export default defineModule({
  name: 'authorized_key',
  summary: 'Add or remove the SSH keys that may log in as a user.',
  args: specs,
  returns: { keyfile: 'The path of the file. The arguments are returned too.' },
  notes: [
    'Lines about other keys keep their bytes. Ansible respaces them, and drops repeated ones.',
    'If the folder is a link, the owner and mode of what it leads to are changed only with follow.',
    "It takes a second round trip if path is not given and the user's home is not /home/NAME or /root.",
  ],
  example: `- ansible.posix.authorized_key:
    user: deploy
    key: "{{ lookup('file', 'deploy.pub') }}"`,
  async read(args, host) {
    requireOneLine({ key_options: args.key_options, comment: args.comment });
    // Looking at the likely path along with the account saves a round trip, but in a plan a wrong one may be unknown.
    const likely = pathFor(args, args.user === 'root' ? '/root' : `/home/${args.user}`);
    const [user, guessed, keys] = await Promise.all([
      findUser(host, args.user),
      host.forecast ? undefined : inspectKeyFiles(host, likely, args).catch(() => undefined),
      /^(https?|file):\/\//.test(args.key) ? fetchKeys(host, args.key.trim(), args.validate_certs) : args.key,
    ]);
    const unsure = unsureAfter(host.forecast, 'user', args.user, user !== undefined);
    host.forecast?.doubtIfUnknown(`user:${args.user}`);
    if (unsure) host.forecast!.approximate(`it is not known what "${unsure}" leaves of the user ${args.user}`, unsure);
    if (!user && !args.path) fail(noSuchUser(args), {}, 'In check mode, give path for a user who does not exist yet.');
    const path = pathFor(args, user?.home ?? '');
    return { user, keys, ...((path === likely && guessed) || (await inspectKeyFiles(host, path, args))) };
  },
  plan(args, { user, keys, file, folder }) {
    const lines = edit(linesOf(file.content), wantedKeys(keys, args), args);
    const owners = ownersOf(user);
    const report = ({ stat }: Pick<RemoteFile, 'stat'>): Fields => (args.path ? fileFields(stat) : {});
    const writes = planLines(file, lines, {
      ...owners,
      report,
      mode: '0600',
      createParents: !args.manage_dir || posix.dirname(file.path) !== folder.path,
    });
    const managesFolder = writes.length > 0 && args.manage_dir && folder.kind !== 'link';
    const noFolder =
      managesFolder &&
      !folder.parent.exists &&
      `Failed to create directory ${folder.path}: the folder above it does not exist`;
    const message = user ? noFolder : noSuchUser(args);
    const unset = { path: null, key_options: null, comment: null };
    return {
      changes: [
        ...(managesFolder ? planFolder(folder, { ...owners, ...(!folder.exists && POLICY_LABEL), mode: '0700' }) : []),
        ...writes,
      ],
      result: { ...unset, ...args, keyfile: pathFor(args, user?.home ?? ''), ...report(file) },
      problem: message ? { message } : undefined,
    };
  },
});

function noSuchUser({ user }: Args): string {
  return `Failed to lookup user ${user}: there is no such user`;
}

function pathFor({ path }: Args, home: string): string {
  return path ?? posix.join(home, '.ssh/authorized_keys');
}

async function inspectKeyFiles(host: Reader, path: string, { follow }: Args): Promise<KeyFiles> {
  const [given, folder] = await Promise.all([
    readConfig(host, path, follow),
    inspectFile(host, posix.dirname(path), { follow }),
  ]);
  // What a link leads to may lack its folder too.
  const file = follow && given.link?.dangling ? await readConfig(host, given.realPath) : given;
  const needsLabel = !folder.exists && folder.fileSystem.selinux;
  return { file, folder: needsLabel ? await inspectFile(host, folder.path, { follow, labels: true }) : folder };
}

function ownersOf(user: User | undefined): { owner?: string; group?: string } {
  return user ? { owner: String(user.uid), group: String(user.gid) } : {};
}

function wantedKeys(text: string, { key_options, comment }: Args): KeyLine[] {
  const lines = text.split(/\r?\n/).filter((line) => !/^\s*(#|$)/.test(line));
  return lines.map((line) => {
    const key = parseKeyLine(line) ?? fail(`invalid key specified: ${line}`);
    return {
      ...key,
      options: key_options === undefined ? key.options : parseOptions(key_options),
      comment: comment ?? key.comment,
    };
  });
}

/** A key whose options or comment change moves to the end. */
function edit(lines: readonly Line[], keys: readonly KeyLine[], { state, exclusive }: Args): Line[] {
  const wanted = new Map(keys.map((key) => [key.blob, key]));
  const satisfied = new Set<KeyLine>();
  const kept = lines.filter(({ text }) => {
    const present = parseKeyLine(text);
    const key = present && wanted.get(present.blob);
    if (!key) return state === 'absent' || !exclusive;
    if (state === 'absent' || !isSameLine(key, present)) return false;
    satisfied.add(key);
    return true;
  });
  const missing = state === 'absent' ? [] : [...wanted.values()].filter((key) => !satisfied.has(key));
  return [...kept, ...missing.map((key) => ({ text: formatKeyLine(key) }))];
}

async function fetchKeys(host: Reader, url: string, verify: boolean): Promise<string> {
  try {
    return (await download(host, url, verify)).toString();
  } catch (error) {
    if (isUnreachable(error) || !(error instanceof Error)) throw error;
    return fail(`Error getting key: ${error.message}`);
  }
}
