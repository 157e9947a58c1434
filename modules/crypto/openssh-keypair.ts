import { randomUUID } from 'node:crypto';
import { arg, defineModule, defineStage, fail, Unsupported } from 'playbook-runner';
import type { ArgsOf, Change, Fields, Reader } from 'playbook-runner';
import { isGuesswork, outputArgs, planKept, planWrite, readOutput, requireFolder } from './shared/output.ts';
import type { OutputFile } from './shared/output.ts';
import { notePlanned, unlessPlanned } from './shared/planned.ts';
import { requireTool } from './shared/program.ts';
import { failUnreadable, isForced, privateMode, REGENERATE, REGENERATE_DOC } from './shared/regenerate.ts';
import { replacesMismatch, replacesUnreadable } from './shared/regenerate.ts';
import { printCommented, printNewKey, printPublicKey, PUBLIC_KEY, readSummary } from './shared/ssh-keygen.ts';
import { sshKeyFormat, type PublicKey, type SshKey, type Summary } from './shared/ssh-keygen.ts';

const specs = {
  ...outputArgs,
  path: arg.path({ required: true, doc: 'The private key. The public one has .pub added. Their folder must exist.' }),
  mode: arg.mode({ doc: 'The permissions of both files. Otherwise new ones get 0600 and 0644.' }),
  type: arg.choice(['rsa', 'ecdsa', 'ed25519'], { default: 'rsa', doc: 'The algorithm.' }),
  size: arg.int({ doc: 'Its bits: by default 4096 for rsa and 256 for ecdsa.' }),
  comment: arg.string({ doc: 'The comment. Changing it keeps the key.' }),
  passphrase: arg.string({ secret: true, doc: 'Encrypts the private key.' }),
  regenerate: arg.choice(REGENERATE, { default: 'partial_idempotence', doc: REGENERATE_DOC }),
  private_key_format: arg.choice(['auto'], { default: 'auto', doc: "ssh-keygen's own." }),
  backend: arg.choice(['auto', 'opensshbin', 'cryptography'], {
    default: 'auto',
    doc: 'ssh-keygen does the work in any case. With cryptography or a passphrase, the comment is only in the public key.',
  }),
};

type Args = ArgsOf<typeof specs>;

interface Pair {
  readonly secret: OutputFile<SshKey>;
  readonly open: OutputFile<PublicKey>;
  /** For a private key that cannot be read. */
  readonly summary?: Summary | undefined;
}

/** ssh-keygen reads one line, of a limited length. */
const TYPEABLE = /^[^\r\n]{0,250}$/;

export default defineModule({
  name: 'openssh_keypair',
  summary: 'Make a pair of SSH keys on the host, with its ssh-keygen.',
  args: specs,
  returns: {
    filename: "The private key's file. The wanted type and size are returned too.",
    public_key: 'The public key, without its comment.',
    comment: 'That comment.',
    fingerprint: 'As ssh-keygen -l prints it.',
  },
  notes: [
    'A public key that is missing or wrong is made again from the private one.',
    'Without mode, a new private key is not left readable by all because the old file was. Ansible leaves it so, and then cannot read it.',
  ],
  example: `- openssh_keypair: { path: /home/deploy/.ssh/id_ed25519, type: ed25519, owner: deploy, comment: deploy }`,
  async read(args, host) {
    const { passphrase, comment = '' } = args;
    if (passphrase && args.backend === 'opensshbin') throw new Unsupported('a passphrase with backend=opensshbin');
    if (passphrase && !TYPEABLE.test(passphrase)) throw new Unsupported('a passphrase that is very long or has lines');
    if (/[\r\n]/.test(comment)) fail('comment must be one line');
    const tools = ['ssh-keygen', ...(passphrase ? ['setsid'] : [])];
    const [pair] = await Promise.all([readPair(args, host), ...tools.map((tool) => requireTool(host, tool))]);
    const isPresent = args.state === 'present';
    // A new private key brings a new public one, whatever that was.
    const isGuess = isPresent && isGuesswork(host, pair.secret, isForced(args));
    if (isPresent && pair.secret.value) isGuesswork(host, pair.open, isForced(args));
    return { ...pair, isGuess };
  },
  plan(args, old) {
    const { secret, open } = old;
    const size = sizeOf(args);
    requireFolder(secret);
    const result = fieldsOf(args, old);
    const isNew = args.state === 'present' && (old.isGuess || needsNewKey(args, old));
    if (args.state === 'absent' || (!isNew && hasPublicKey(args, old)))
      return { changes: [...planKept(args, secret), ...planKept(args, open)], result };

    const comment = args.comment ?? '';
    const standIn = { type: args.type, size, fingerprint: '', key: `${args.type} ${randomUUID()}` };
    const kept = isNew ? standIn : secret.value!;
    const inner = usesKeygenRules(args) && (isNew || comment) ? comment : isNew ? '' : secret.value!.comment;
    const key = { ...kept, comment: inner };
    const next = defineStage({
      async read(host) {
        const earlier = secret.plannedBy ?? open.plannedBy;
        if (earlier) host.forecast!.approximate('it replaces a file that is yet to be made', earlier);
        await notePlanned(host, args.path, sshKeyFormat(args.passphrase).name, key);
        await notePlanned(host, open.file.path, PUBLIC_KEY.name, { key: key.key, comment });
        return readPair(args, host);
      },
      plan: (made) => ({ changes: [], result: fieldsOf(args, made) }),
    });
    const changes = [...planPrivateKey(args, secret, key, isNew), ...planPublicKey(args, old, isNew)];
    return { changes, result, next, preview: {} };
  },
});

async function readPair(args: Args, host: Reader): Promise<Pair> {
  const [secret, open] = await Promise.all([
    readOutput(host, args, sshKeyFormat(args.passphrase)),
    readOutput(host, { ...args, path: `${args.path}.pub` }, PUBLIC_KEY),
  ]);
  const isLocked = secret.source && !secret.value && usesKeygenRules(args);
  const file = { source: secret.source, scratch: secret.scratch, passphrase: undefined };
  return { secret, open, summary: isLocked ? await readSummary(host, file) : undefined };
}

/** The collection's two backends differ in small ways, and it chooses by the passphrase. */
function usesKeygenRules({ backend, passphrase }: Args): boolean {
  return backend !== 'cryptography' && !passphrase;
}

function sizeOf({ type, size }: Args): number {
  if (type === 'ed25519') return 256;
  if (type === 'rsa' && size !== undefined && size < 1024) fail('For RSA keys, the size must be 1024 or more');
  if (type === 'ecdsa' && ![256, 384, 521].includes(size ?? 256)) fail('For ECDSA keys, size is 256, 384 or 521');
  return size ?? (type === 'rsa' ? 4096 : 256);
}

function needsNewKey(args: Args, { secret, summary }: Pair): boolean {
  const fits = ({ type, size }: Summary): boolean => type === args.type && size === sizeOf(args);
  if (!secret.exists || isForced(args)) return true;
  if (secret.value) return !fits(secret.value) && replacesMismatch(args, 'type and/or size');
  // A key that only lacks its passphrase is not replaced under any rule short of force.
  return summary && fits(summary) ? failUnreadable() : replacesUnreadable(args);
}

function hasPublicKey({ comment }: Args, { secret, open }: Pair): boolean {
  return open.value?.key === secret.value!.key && (comment === undefined || comment.trimEnd() === open.value.comment);
}

function planPrivateKey(args: Args, secret: OutputFile<SshKey>, key: SshKey, isNew: boolean): Change[] {
  const { value: old, own } = secret;
  if (!isNew && key.comment === old!.comment) return planKept(args, secret);
  const file = { source: secret.source, scratch: secret.scratch, passphrase: args.passphrase };
  const isClosed = own.kind === 'file' && (own.stat!.mode & 0o007) === 0;
  const keepsMode = args.mode === undefined && isClosed;
  const describe = ({ type, size, comment }: SshKey, age: string): Fields => ({ type, size, comment, key: age });
  return planWrite(args, own, {
    script: isNew ? printNewKey(file, key.type, key.size, key.comment) : printCommented(file, key.comment),
    mode: keepsMode ? undefined : privateMode(args.mode ?? '0600', own.fileSystem.account.umask),
    before: old && describe(old, '(old)'),
    after: describe(key, isNew ? '(new)' : '(old)'),
  });
}

function planPublicKey(args: Args, { secret, open }: Pair, isNew: boolean): Change[] {
  const { comment = '', passphrase, path } = args;
  const { umask } = open.own.fileSystem.account;
  // ssh-keygen itself ends a new key with a space, even before an empty comment.
  const ending = comment || (isNew && usesKeygenRules(args)) ? ` ${comment}` : '';
  const fits = open.value?.key === secret.value?.key;
  return planWrite(args, open.own, {
    script: printPublicKey({ source: { path }, scratch: open.scratch, passphrase }, ending),
    mode: args.mode ?? (open.own.kind === 'file' ? undefined : `0${(0o644 & ~umask).toString(8)}`),
    before: open.value && { key: fits ? '(old)' : '(another)', comment: open.value.comment },
    after: { key: isNew ? '(new)' : '(old)', comment },
  });
}

function fieldsOf(args: Args, { secret, open, summary }: Pair): Fields {
  return {
    filename: args.path,
    type: args.type,
    size: sizeOf(args),
    fingerprint: unlessPlanned(secret.plannedBy, (secret.value ?? summary)?.fingerprint ?? ''),
    public_key: unlessPlanned(open.plannedBy, open.value?.key ?? ''),
    comment: open.value?.comment ?? unlessPlanned(open.plannedBy, ''),
  };
}
