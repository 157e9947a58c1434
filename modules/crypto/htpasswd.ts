import { arg, decodeText, defineModule, defineStage, fail, fileArgs, inspectFile, planFile } from 'playbook-runner';
import { planLink, requireEditable, sh, type ArgsOf } from 'playbook-runner';
import { attributesOf, usedBy } from '../files/shared/arguments.ts';
import { isGoodHash, newHash, schemeOf, SCHEMES } from './password-hashes.ts';
import { planWrite } from './shared/output.ts';
import { notePlanned, plannedValue } from './shared/planned.ts';
import { withValues } from './shared/program.ts';

const specs = {
  path: arg.path({ required: true, aliases: ['dest', 'destfile'], doc: 'The file. A link is followed.' }),
  name: arg.string({ required: true, aliases: ['username'], doc: 'The user.' }),
  password: arg.string({ secret: true, requiredIf: { state: 'present' }, doc: 'The password.' }),
  hash_scheme: arg.choice(SCHEMES, { default: 'apr_md5_crypt', aliases: ['crypt_scheme'], doc: 'For a new hash.' }),
  state: arg.choice(['present', 'absent'], { default: 'present', doc: 'Whether the user should be there.' }),
  create: arg.bool({ default: true, doc: 'Make the file, and the folders above it, if it is missing.' }),
  ...fileArgs,
};

type Args = ArgsOf<typeof specs>;

const FORMAT = 'htpasswd';

export default defineModule({
  name: 'htpasswd',
  summary: "Add or remove a user in a web server's password file.",
  args: specs,
  returns: { msg: 'What was done.' },
  notes: [
    'A hash of the right password stays. As in Ansible, bcrypt, sha256_crypt, sha512_crypt and md5_crypt replace one another.',
    'absent removes every line of the user, where Ansible takes only the first.',
  ],
  example: `- htpasswd: { path: /etc/nginx/users, name: ada, password: "{{ ada_password }}", group: www-data, mode: "0640" }`,
  async read(args, host, task) {
    const { path, name, password = '', hash_scheme, owner, group, attributes } = args;
    if (/[:\n\r\t\0]/.test(name) || Buffer.byteLength(name) > 255)
      fail('name must be at most 255 bytes, without a colon, a tab or a line break');
    const options = { content: true, follow: true, owner, group, attributes, uses: usedBy(args) };
    const file = requireEditable(await inspectFile(host, path, options));
    const planned = plannedValue<string[]>(host, file, FORMAT);
    const writer = file.unknown?.content;
    if (writer && !planned) host.forecast!.doubt(`it is not known what "${writer}" writes`, writer);
    const lines = planned ?? linesOf(decodeText(file.content ?? Buffer.alloc(0)));
    const old = lines
      .find((line) => isEntryOf(name, line))
      ?.trimEnd()
      .slice(name.length + 1);
    if (args.state === 'absent') return { file, lines, old, hash: undefined };
    const isGood = old !== undefined && (await isGoodHash(old, password, hash_scheme, task));
    return { file, lines, old, hash: isGood ? old : await newHash(password, hash_scheme, task) };
  },
  plan(args, { file, lines, old, hash }, task) {
    const { path, name, state } = args;
    if (!file.exists && state === 'absent') {
      task.warn(`${path} does not exist`);
      return { changes: [], result: { msg: `${name} not present` } };
    }
    if (!file.exists && !args.create) fail(`Destination ${path} does not exist`);
    // As in Ansible, the content goes through a link but the attributes go to the link itself.
    const attributes = attributesOf(args);
    const adjustments = file.link
      ? planLink(file, { ...attributes, target: file.link.target })
      : planFile(file, attributes);
    const done = messageOf(args, file.exists, hash !== old);
    const msg = (isAdjusted: boolean): string =>
      isAdjusted ? `${done}${hash === old ? '' : ' and '}ownership, perms or SE linux context changed` : done;
    if (hash === old) return { changes: adjustments, result: { msg: msg(adjustments.length > 0) } };

    const edited = withEntry(lines, name, hash);
    const show = (one: string | undefined, age: string): string =>
      one === undefined ? 'absent' : `${age} ${schemeOf(one)} hash`;
    const changes = planWrite(
      { ...(!file.link && attributes), unsafe_writes: args.unsafe_writes },
      file,
      {
        // A new salt is drawn by chance, so a plan must not claim to know these bytes.
        script: withValues({ text: edited.map((line) => `${line}\n`).join('') }, sh`printf %s "$text"`),
        before: { [name]: show(old, 'old') },
        after: { [name]: show(hash, 'new') },
      },
      {
        createParents: true,
        // Containers often have this one file mounted, and would go on letting in a user who was removed.
        inPlace: true,
        report: ({ adjusted }) => ({ msg: msg(file.link ? adjustments.length > 0 : !!adjusted) }),
      },
    );
    return {
      changes: [...changes, ...(file.link ? adjustments : [])],
      result: { msg: file.exists ? msg(adjustments.length > 0) : `Create ${path}` },
      next: defineStage({ read: (host) => notePlanned(host, path, FORMAT, edited), plan: () => ({ changes: [] }) }),
    };
  },
});

/** Blank lines go when the file is next written. */
function linesOf(text: string): string[] {
  const lines = text.split('\n');
  const wrong = lines.findIndex((line) => !/^\s*(#|$)|^[^:]*:[^:]*$/.test(line));
  if (wrong !== -1) fail(`malformed htpasswd file (error reading line ${wrong + 1})`);
  return lines.filter((line) => line.trim() !== '');
}

function isEntryOf(name: string, line: string): boolean {
  return line.startsWith(`${name}:`);
}

/** A server goes by a user's first line. */
function withEntry(lines: readonly string[], name: string, hash: string | undefined): string[] {
  if (hash === undefined) return lines.filter((line) => !isEntryOf(name, line));
  const index = lines.findIndex((line) => isEntryOf(name, line));
  return index === -1 ? [...lines, `${name}:${hash}`] : lines.with(index, `${name}:${hash}`);
}

function messageOf({ path, name, state }: Args, exists: boolean, isEdited: boolean): string {
  if (state === 'absent') return isEdited ? `Remove ${name}` : `${name} not present`;
  if (!exists) return `Created ${path} and added ${name}`;
  return isEdited ? `Add/update ${name}` : `${name} already present`;
}
