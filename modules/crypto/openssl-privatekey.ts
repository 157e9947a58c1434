import { createHash } from 'node:crypto';
import { arg, defineModule, fail, sh, Unsupported, type ArgsOf, type Fields, type Script } from 'playbook-runner';
import { keyFormat, OPENSSL, PASSPHRASE, standInKey, type Key } from './shared/openssl.ts';
import { contentField, isGuesswork, pemArgs, planKept, planReplacement, readOutput } from './shared/output.ts';
import { requireFolder, type OutputFile } from './shared/output.ts';
import { unlessPlanned } from './shared/planned.ts';
import { OPEN_SOURCE, requireTool, sourceValues, withValues } from './shared/program.ts';
import { isForced, privateMode, REGENERATE, REGENERATE_DOC } from './shared/regenerate.ts';
import { replacesMismatch, replacesUnreadable } from './shared/regenerate.ts';
import { publicKeyBytes } from './x509/signature.ts';

const specs = {
  ...pemArgs,
  mode: arg.mode({ default: '0600', doc: 'Its permissions.' }),
  type: arg.choice(['RSA', 'ECC', 'Ed25519', 'Ed448', 'X25519', 'X448'], { default: 'RSA', doc: 'The algorithm.' }),
  size: arg.int({ default: 4096, doc: 'The bits of an RSA key.' }),
  curve: arg.choice(['secp256r1', 'secp384r1', 'secp521r1', 'secp256k1'], {
    requiredIf: { type: 'ECC' },
    doc: 'The curve of an ECC key.',
  }),
  passphrase: arg.string({ secret: true, doc: 'Encrypts the key.' }),
  cipher: arg.string({ default: 'auto', doc: 'With a passphrase it must be auto, which is AES-256.' }),
  format: arg.choice(['auto_ignore', 'auto', 'pkcs1', 'pkcs8'], {
    default: 'auto_ignore',
    doc: 'auto is pkcs1 for RSA and ECC, and otherwise pkcs8. auto_ignore also accepts a key in any other format.',
  }),
  format_mismatch: arg.choice(['regenerate', 'convert'], {
    default: 'regenerate',
    doc: 'What becomes of a key in another format.',
  }),
  regenerate: arg.choice(REGENERATE, { default: 'full_idempotence', doc: REGENERATE_DOC }),
};

type Args = ArgsOf<typeof specs>;
type Traits = Omit<Key, 'publicKey'>;

const FINGERPRINTS = {
  ...Object.fromEntries(['md5', 'sha1', 'sha224', 'sha256', 'sha384', 'sha512'].map((name) => [name, name])),
  ...Object.fromEntries([224, 256, 384, 512].map((bits) => [`sha3_${bits}`, `sha3-${bits}`])),
  shake_128: 'shake128',
  shake_256: 'shake256',
  blake2b: 'blake2b512',
  blake2s: 'blake2s256',
};

export default defineModule({
  name: 'openssl_privatekey',
  summary: 'Make a private key on the host, with its openssl.',
  args: specs,
  returns: {
    filename: 'The file. Its type, size and curve are returned as they were given.',
    fingerprint: 'Digests of the public key, by algorithm.',
    privatekey: 'With return_content, the key. Only then does it leave the host.',
  },
  notes: [
    'As in Ansible, a wrong or missing passphrase replaces the key, unless regenerate is partial_idempotence or stricter. Unlike there, the old key is kept as with backup.',
    'For a new key, a mode such as g+r starts from 0600.',
  ],
  example: `- openssl_privatekey: { path: /etc/ssl/private/web.key, type: ECC, curve: secp256r1 }`,
  async read(args, host) {
    const { passphrase, cipher } = args;
    if (args.state === 'absent') return { ...(await readOutput<Key>(host, args, undefined)), isGuess: false };
    if (passphrase && cipher !== 'auto') throw new Unsupported(`the cipher "${cipher}"`);
    const [output] = await Promise.all([readOutput(host, args, keyFormat(passphrase)), requireTool(host, 'openssl')]);
    return { ...output, isGuess: isGuesswork(host, output, isForced(args)) };
  },
  plan(args, old, task) {
    requireFolder(old);
    const fields = (output: OutputFile<Key>): Fields => {
      if (output.text) task.secret(output.text);
      return fieldsOf(args, output);
    };
    const wanted = wantedTraits(args);
    const key = old.value;
    const isNew = args.state === 'present' && (old.isGuess || needsNewKey(args, old, wanted));
    const converts = key && args.format_mismatch === 'convert' && !hasFormat(args, key, wanted);
    if (!isNew && !converts) return { changes: planKept(args, old), result: fields(old) };
    const leaves = isNew ? { ...wanted, publicKey: standInKey() } : { ...key!, format: wanted.format };
    if (leaves.format === 'pkcs1' && !hasTraditionalFormat(leaves.type))
      fail(`A key of the type ${leaves.type} cannot be written as pkcs1`);
    const values = { ...sourceValues(isNew ? undefined : old.source, old.scratch), passphrase: args.passphrase };
    const write = sh`${OPENSSL} pkey ${leaves.format === 'pkcs1' && '-traditional'} ${!!args.passphrase && ['-aes256', '-passout', PASSPHRASE]}`;
    const script = isNew
      ? sh.pipe(generation(wanted), write)
      : sh`${OPEN_SOURCE}; ${write} -in "$path" -passin ${PASSPHRASE}`;
    // A key that cannot be read may only have been given the wrong passphrase, and nothing could bring it back.
    const isUnread = !key && !old.isGuess && !isForced(args) && Boolean(old.file.stat?.size);
    return planReplacement({ ...args, backup: args.backup || isUnread }, old, {
      script: withValues(values, script),
      mode: privateMode(args.mode, old.file.fileSystem.account.umask),
      before: key && { ...describe(key), key: '(old)' },
      after: { ...describe(leaves), key: isNew ? '(new)' : '(old)' },
      format: keyFormat(args.passphrase),
      leaves,
      fields,
    });
  },
});

function hasTraditionalFormat(type: string): boolean {
  return ['RSA', 'DSA', 'ECC'].includes(type);
}

function wantedTraits({ type, size, curve, format }: Args): Traits {
  return {
    type,
    size: type === 'RSA' ? size : undefined,
    curve: type === 'ECC' ? curve!.replace('secp256r1', 'prime256v1') : undefined,
    format: format === 'pkcs1' || format === 'pkcs8' ? format : hasTraditionalFormat(type) ? 'pkcs1' : 'pkcs8',
  };
}

function hasFormat({ format }: Args, key: Key, wanted: Traits): boolean {
  return format === 'auto_ignore' || key.format === wanted.format;
}

function needsNewKey(args: Args, { exists, value: key }: OutputFile<Key>, wanted: Traits): boolean {
  if (!exists || isForced(args)) return true;
  if (!key) return replacesUnreadable(args);
  if (key.type !== wanted.type || key.size !== wanted.size || key.curve !== wanted.curve)
    return replacesMismatch(args, 'type and/or size');
  return args.format_mismatch === 'regenerate' && !hasFormat(args, key, wanted) && replacesMismatch(args, 'format');
}

function generation({ type, size, curve }: Traits): Script {
  const setting = size === undefined ? curve && `ec_paramgen_curve:${curve}` : `rsa_keygen_bits:${size}`;
  return sh`openssl genpkey -algorithm ${type === 'ECC' ? 'EC' : type.toUpperCase()} ${!!setting && ['-pkeyopt', setting]}`;
}

function describe({ type, size, curve, format }: Traits): Fields {
  return { type, size, curve, format };
}

function fieldsOf(args: Args, output: OutputFile<Key>): Fields {
  const { path, type, size, curve } = args;
  const { value: key, plannedBy } = output;
  return {
    filename: path,
    type,
    size,
    curve: type === 'ECC' ? curve : undefined,
    fingerprint: args.state === 'absent' ? null : unlessPlanned(plannedBy, key ? fingerprintsOf(key) : null),
    privatekey: contentField(args, output),
  };
}

function fingerprintsOf({ publicKey }: Key): Record<string, string> {
  const bytes = publicKeyBytes(publicKey);
  const entries = Object.entries(FINGERPRINTS).map(([name, algorithm]) => {
    const hash = createHash(algorithm, name.startsWith('shake') ? { outputLength: 32 } : undefined);
    return [
      name,
      hash
        .update(bytes)
        .digest('hex')
        .replace(/..(?!$)/g, '$&:'),
    ] as const;
  });
  return Object.fromEntries(entries);
}
