// Digests, and identifiers made from them.
import { createHash, getHashes } from 'node:crypto';
import { crc32 } from 'node:zlib';
import type { Value } from '../../values/value.ts';
import { valueError } from '../python/errors.ts';
import { expectText } from '../python/expect.ts';
import { type Filters, onText, simple, withArguments } from './define.ts';
import { bytesOf } from './encoding.ts';

const OPENSSL_NAMES = new Map(Object.entries({ blake2b: 'blake2b512', blake2s: 'blake2s256' }));
const ANSIBLE_NAMESPACE = '361e6d51-faec-444a-9079-341386da8e2e';

function digest(input: Value, algorithm: string): string {
  const name = OPENSSL_NAMES.get(algorithm) ?? algorithm.toLowerCase().replace('_', '-').replace(/^sha-/, 'sha');
  if (!getHashes().includes(name)) {
    throw valueError(`there is no hash called "${algorithm}"`, 'Use md5, sha1, sha256, sha512, sha3_256 or their kin.');
  }
  return createHash(name).update(bytesOf(input)).digest('hex');
}

/** A version 5 UUID. */
function nameBasedUuid(name: Value, namespace: string): string {
  const digits = namespace.replace(/urn:|uuid:|[-{}]/g, '');
  if (!/^[\da-f]{32}$/i.test(digits)) throw valueError(`the namespace "${namespace}" is not a UUID`);
  const bytes = createHash('sha1').update(digits, 'hex').update(bytesOf(name)).digest();
  bytes[6] = (bytes[6]! & 0x0f) | 0x50;
  bytes[8] = (bytes[8]! & 0x3f) | 0x80;
  return bytes.toString('hex', 0, 16).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

export const hashFilters: Filters = {
  md5: simple((input) => digest(input, 'md5')),
  'sha1 checksum': simple((input) => digest(input, 'sha1')),
  hash: withArguments({ hashtype: 'sha1' }, (input, { hashtype }) => digest(input, expectText(hashtype))),
  to_uuid: withArguments({ namespace: ANSIBLE_NAMESPACE }, (input, { namespace }) =>
    nameBasedUuid(input, expectText(namespace)),
  ),
  'community.general.crc32': onText((text) => crc32(bytesOf(text)).toString(16)),
};
