// Public keys, and the algorithms of signatures.
import { createPublicKey, verify, type KeyObject } from 'node:crypto';
import { Unsupported } from 'playbook-runner';
import { bytesOf, contentOf, MalformedError, membersOf, NULL, oid, oidOf, sequence, type Element } from './der.ts';

export const DIGESTS = ['sha256', 'sha384', 'sha512'] as const;

export type Digest = (typeof DIGESTS)[number];

/** The Edwards curves bring their own digest. */
const ALGORITHMS: Readonly<Record<string, readonly [keyType: string, digest?: string]>> = {
  '1.2.840.113549.1.1.5': ['RSA', 'sha1'],
  '1.2.840.113549.1.1.11': ['RSA', 'sha256'],
  '1.2.840.113549.1.1.12': ['RSA', 'sha384'],
  '1.2.840.113549.1.1.13': ['RSA', 'sha512'],
  '1.2.840.10045.4.1': ['ECC', 'sha1'],
  '1.2.840.10045.4.3.2': ['ECC', 'sha256'],
  '1.2.840.10045.4.3.3': ['ECC', 'sha384'],
  '1.2.840.10045.4.3.4': ['ECC', 'sha512'],
  '1.3.101.112': ['Ed25519'],
  '1.3.101.113': ['Ed448'],
};

export function signatureAlgorithm(keyType: string, digest: Digest): Buffer {
  const [dotted] = Object.entries(ALGORITHMS).find(([, [type, own = digest]]) => type === keyType && own === digest)!;
  return sequence([oid(dotted), ...(keyType === 'RSA' ? [NULL] : [])]);
}

/** For a request or a certificate. A signature that cannot be checked must not count as a wrong one. */
export function signatureCheck(signed: Element): (publicKey: KeyObject) => boolean {
  const [body, algorithm, signature] = membersOf(signed, 3);
  const dotted = oidOf(membersOf(algorithm)[0]);
  const known = ALGORITHMS[dotted];
  if (!known) throw new Unsupported(`a signature of the algorithm ${dotted}`);
  const [type, digest] = known;
  return (key) =>
    key.asymmetricKeyType === (type === 'ECC' ? 'ec' : type.toLowerCase()) &&
    verify(digest, bytesOf(body!), key, contentOf(signature!).subarray(1));
}

export function parsePublicKey(element: Element): KeyObject {
  const algorithm = oidOf(membersOf(membersOf(element, 2)[0])[0]);
  try {
    return createPublicKey({ key: bytesOf(element), format: 'der', type: 'spki' });
  } catch {
    if (algorithm === '1.2.840.113549.1.1.1') throw new MalformedError();
    throw new Unsupported(`a public key of the algorithm ${algorithm}`);
  }
}

export function publicKeyBytes(publicKey: KeyObject): Buffer {
  return publicKey.export({ format: 'der', type: 'spki' });
}

/** Node's own `equals` leaves an error behind for the next call if the types differ. */
export function isSameKey(one: KeyObject, other: KeyObject): boolean {
  return one.asymmetricKeyType === other.asymmetricKeyType && one.equals(other);
}
