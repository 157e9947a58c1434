// Private keys as the host's openssl reads and uses them. Only their public halves reach the controller.
import { createPublicKey, generateKeyPairSync, type KeyObject } from 'node:crypto';
import { fail, sh, Unsupported, type Reader } from 'playbook-runner';
import { contentOf, parse } from '../x509/der.ts';
import { signatureAlgorithm, type Digest } from '../x509/signature.ts';
import type { Format, Input } from './input.ts';
import { ask, MAKE_WORK_FOLDER, OPEN_SOURCE, sourceValues, withValues } from './program.ts';
import type { PrivateScript, Source } from './program.ts';

export interface Key {
  /** As the argument `type` has it, such as `RSA`. */
  readonly type: string;
  readonly size: number | undefined;
  /** By OpenSSL's name. */
  readonly curve: string | undefined;
  readonly format: 'pkcs1' | 'pkcs8' | 'other';
  readonly publicKey: KeyObject;
}

const TYPES: Readonly<Record<string, string>> = {
  rsa: 'RSA',
  dsa: 'DSA',
  ec: 'ECC',
  ed25519: 'Ed25519',
  ed448: 'Ed448',
  x25519: 'X25519',
  x448: 'X448',
};

/** Another user cannot read a process's environment, as they can its command line. */
export const OPENSSL = sh`RUNNER_PASSPHRASE=$passphrase openssl`;
export const PASSPHRASE = 'env:RUNNER_PASSPHRASE';

const HEADERS = sh`sed -n -e 's/^-----BEGIN \([A-Z0-9 ]*\)-----.*/label \1/p' -e 's/^Proc-Type: 4,ENCRYPTED.*/locked/p'`;
const RAW_SIZES = [32, 56, 57];
const LACKS_ALGORITHM = /evp_generic_fetch|FIPS|(unknown|unsupported) (cipher|pbe|encryption|prf)|unknown group/i;

/** A key counts as unreadable if it has no passphrase and one is given, too. */
export function keyFormat(passphrase = ''): Format<Key> {
  return { name: `key ${passphrase}`, read: (host, source) => readKey(host, source, passphrase) };
}

async function readKey(host: Reader, source: Source, passphrase: string): Promise<Key | undefined> {
  const values = { ...sourceValues(source, (await host.account()).scratch), passphrase };
  // Only OpenSSL 3 tells DER by itself.
  const read = sh`${OPENSSL} pkey -in "$path" -passin ${PASSPHRASE} -pubout`;
  const script = sh`${OPEN_SOURCE}; ${HEADERS} <"$path" && echo size $(wc -c <"$path") || exit 2
${read} || ${read} -inform DER 2>/dev/null`;
  const { rc, stdout, stderr } = await ask(host, 'openssl', withValues(values, script));
  const size = /^size (\d+)$/m.exec(stdout)?.[1];
  if (size === undefined || rc > 1) fail(`The private key could not be examined: ${stderr}`);
  const label = /^label (.*)$/m.exec(stdout)?.[1];
  if (!label && (rc === 0 || RAW_SIZES.includes(Number(size)))) throw new Unsupported('a key that is not in PEM form');
  const isLocked = /^(locked|label ENCRYPTED PRIVATE KEY)$/m.test(stdout);
  if (!label || isLocked !== (passphrase !== '')) return undefined;
  if (rc !== 0) return requireKeyAtFault(host, stderr);
  const format = /^(ENCRYPTED )?PRIVATE KEY$/.test(label) ? 'pkcs8' : label.endsWith('PRIVATE KEY') ? 'pkcs1' : 'other';
  return keyOf(createPublicKey(stdout.slice(stdout.indexOf('-----BEGIN'))), format);
}

/** An unreadable key may be replaced, so a failure of openssl's own must not pass for one. */
async function requireKeyAtFault(host: Reader, complaint: string): Promise<undefined> {
  if (LACKS_ALGORITHM.test(complaint)) throw new Unsupported("a key whose algorithm the host's openssl lacks");
  const trial = sh`openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 | openssl pkey -pubout`;
  const { rc, stderr } = await ask(host, 'openssl', withValues({}, trial));
  if (rc !== 0) fail(`openssl does not work on this host: ${stderr}`);
  return undefined;
}

function keyOf(given: KeyObject, format: Key['format']): Key {
  const type = TYPES[given.asymmetricKeyType!];
  if (!type) throw new Unsupported(`a key of the type ${given.asymmetricKeyType}`);
  const { modulusLength: size, namedCurve: curve } = given.asymmetricKeyDetails ?? {};
  // A point may be stored compressed, which certificates do not allow.
  const isPoint = /^(prime256v1|secp(256k1|384r1|521r1))$/.test(curve ?? '');
  const publicKey = isPoint ? createPublicKey({ key: given.export({ format: 'jwk' }), format: 'jwk' }) : given;
  return { type, size, curve, format, publicKey };
}

/** Stands in a plan for the public half of a key that is yet to be made: it equals no other. */
export function standInKey(): KeyObject {
  return generateKeyPairSync('ed25519').publicKey;
}

/** For a key that is to sign. */
export async function requireSigning(host: Reader, key: Input<Key> | undefined): Promise<void> {
  const type = key?.value?.type;
  if (type === undefined || type === 'RSA' || type === 'ECC') return;
  if (type === 'DSA') throw new Unsupported('signing with a DSA key');
  if (type.startsWith('X')) fail(`A key of the type ${type} cannot sign`);
  if (key!.plannedBy) return;
  const { stdout } = await ask(host, 'openssl', withValues({}, sh`openssl version`));
  if (!/^OpenSSL ([3-9]|\d\d)/.test(stdout)) throw new Unsupported(`signing with an ${type} key before OpenSSL 3`);
}

export interface Signer {
  readonly key: Input<Key>;
  readonly passphrase: string | undefined;
  readonly digest: Digest;
  readonly scratch: string;
}

/**
 * Prints `body`, signed, as PEM. The body is encoded here, so that no name passes through OpenSSL's configuration as text
 * and no release of OpenSSL adds extensions of its own. `IMPLICIT:16U` makes a sequence of the bytes that it is given.
 */
export function signingScript(
  label: string,
  body: Buffer,
  { key, passphrase, digest, scratch }: Signer,
): PrivateScript {
  const { type } = key.value!;
  const sequence = (der: Buffer): string =>
    `IMPLICIT:16U,FORMAT:HEX,OCTETSTRING:${contentOf(parse(der)).toString('hex')}`;
  const parts = `[signed]\nbody=${sequence(body)}\nalgorithm=${sequence(signatureAlgorithm(type, digest))}`;
  const sign = type.startsWith('Ed')
    ? sh`pkeyutl -sign -rawin -inkey "$path" -passin ${PASSPHRASE} -out "$work/signature" -in "$work/body"`
    : sh`dgst ${`-${digest}`} -sign "$path" -passin ${PASSPHRASE} -out "$work/signature" "$work/body"`;
  const steps = [
    sh`printf '%s\n' "$body" | openssl base64 -d -A >"$work/body"`,
    sh`${OPENSSL} ${sign}`,
    sh`signature=$(od -An -v -tx1 <"$work/signature" | tr -d ' \n') && [ -n "$signature" ]`,
    sh`printf 'asn1=SEQUENCE:signed\n%s\nsignature=FORMAT:HEX,BITSTRING:%s\n' "$parts" "$signature" >"$work/parts"`,
    sh`openssl asn1parse -genconf "$work/parts" -noout -out "$work/signed"`,
    sh`printf '%s\n' ${`-----BEGIN ${label}-----`} && openssl base64 <"$work/signed"`,
    sh`printf '%s\n' ${`-----END ${label}-----`}`,
  ];
  const values = { ...sourceValues(key.source, scratch), passphrase, body: body.toString('base64'), parts };
  return withValues(values, sh`${MAKE_WORK_FOLDER}; ${OPEN_SOURCE}; ${sh.all(steps)}`);
}

/** Why a key that a task names cannot be used. */
export function keyComplaint({ exists }: Input<Key>, path: string | undefined, role = 'private key'): string {
  if (!exists) return `The ${role} file ${path} does not exist`;
  return `The ${role} cannot be read. It is broken, or the passphrase is wrong, missing or not needed.`;
}
