import type { Algorithms } from 'ssh2';
import type { SshConfig } from './config.ts';
import { NeedsSystemSsh } from './failure.ts';

// The algorithms that ssh2 implements well, best first. A host that accepts none of them is left to the system's `ssh`.
const KEX = [
  'curve25519-sha256',
  'curve25519-sha256@libssh.org',
  'ecdh-sha2-nistp256',
  'ecdh-sha2-nistp384',
  'ecdh-sha2-nistp521',
  'diffie-hellman-group14-sha256',
  'diffie-hellman-group16-sha512',
] as const;
const CIPHERS = ['aes128-gcm@openssh.com', 'aes256-gcm@openssh.com', 'aes128-ctr', 'aes192-ctr', 'aes256-ctr'] as const;
const MACS = [
  'hmac-sha2-256-etm@openssh.com',
  'hmac-sha2-512-etm@openssh.com',
  'hmac-sha2-256',
  'hmac-sha2-512',
] as const;
const HOST_KEYS = [
  'ssh-ed25519',
  'ecdsa-sha2-nistp256',
  'ecdsa-sha2-nistp384',
  'ecdsa-sha2-nistp521',
  'rsa-sha2-512',
  'rsa-sha2-256',
] as const;

/** The allowed algorithms. Host key types that are in known_hosts come first, so that the key can be verified. */
export function chooseAlgorithms(config: SshConfig, knownTypes: readonly string[]): Algorithms {
  const rank = (name: string): number => (knownTypes.includes(name.replace(/^rsa-.*/, 'ssh-rsa')) ? 0 : 1);
  return {
    kex: allowed(config, 'kexalgorithms', KEX),
    cipher: allowed(config, 'ciphers', CIPHERS),
    hmac: allowed(config, 'macs', MACS),
    serverHostKey: allowed(config, 'hostkeyalgorithms', HOST_KEYS).sort((one, other) => rank(one) - rank(other)),
  };
}

/** Whether a public key, in SSH's encoding, is an RSA key with fewer bits than `RequiredRSASize`. */
export function isShortRsaKey(config: SshConfig, key: Buffer): boolean {
  let at = 0;
  const field = (): Buffer => key.subarray(at + 4, (at += 4 + key.readUInt32BE(at)));
  if (field().toString() !== 'ssh-rsa') return false;
  const [, modulus] = [field(), field()];
  return BigInt(`0x0${modulus.toString('hex')}`).toString(2).length < Number(config.get('requiredrsasize') ?? 1024);
}

function allowed<Name extends string>(config: SshConfig, option: string, ours: readonly Name[]): Name[] {
  const list = config.get(option);
  const names = ours.filter((name) => list === undefined || /^[+^]/.test(list) || list.split(',').includes(name));
  if (names.length === 0) throw new NeedsSystemSsh(`the ${option} ${list}`);
  return names;
}
