// Enough of OpenPGP (RFC 9580) to tell public keys apart, so that hosts need no gpg. Nothing here checks a signature.
import { createHash } from 'node:crypto';
import { fail } from 'playbook-runner';

/** A primary key with its subkeys, names and signatures. */
export interface Certificate {
  /** In upper case; the primary key's is first. */
  readonly fingerprints: readonly string[];
  /** The long key IDs, in the same order. */
  readonly ids: readonly string[];
  readonly expired: boolean;
  readonly bytes: Buffer;
}

interface Packet {
  readonly tag: number;
  readonly body: Buffer;
  readonly whole: Buffer;
}

const [SIGNATURE, PUBLIC_KEY, TRUST, PUBLIC_SUBKEY] = [2, 6, 12, 14];
const ARMOR = /-----BEGIN PGP PUBLIC KEY BLOCK-----(.*?)-----END PGP PUBLIC KEY BLOCK-----/gs;

export function isArmored(bytes: Buffer): boolean {
  return bytes.includes('-----BEGIN PGP PUBLIC KEY BLOCK-----');
}

/** Armored or binary. Undefined if it is anything but public keys. */
export function parseKeys(bytes: Buffer): Certificate[] | undefined {
  const packets = splitPackets(isArmored(bytes) ? dearmor(bytes.toString('latin1')) : bytes);
  if (!packets || (packets[0] && packets[0].tag !== PUBLIC_KEY)) return undefined;
  const groups: Packet[][] = [];
  for (const packet of packets) {
    if (packet.tag === PUBLIC_KEY) groups.push([]);
    if (packet.tag !== TRUST) groups.at(-1)!.push(packet);
  }
  return groups.map(describe);
}

/** At least one. */
export function requireKeys(bytes: Buffer, source: string): [Certificate, ...Certificate[]] {
  const [first, ...rest] = parseKeys(bytes) ?? [];
  return first ? [first, ...rest] : fail(`Not a public key: ${source}`);
}

/** Without spaces or `0x`, in upper case. */
export function plainId(text: string): string {
  return text.replace(/\s/g, '').replace(/^0x/i, '').toUpperCase();
}

/** By a fingerprint, or a long or short ID, of the key or a subkey. */
export function hasId({ fingerprints, ids }: Certificate, id: string): boolean {
  return fingerprints.includes(id) || ids.some((own) => own.endsWith(id));
}

export function joinKeys(keys: readonly Certificate[], armored = false): Buffer {
  const bytes = Buffer.concat(keys.map((key) => key.bytes));
  if (!armored || keys.length === 0) return bytes;
  const lines = bytes.toString('base64').replace(/.{1,64}/g, '$&\n');
  return Buffer.from(
    `-----BEGIN PGP PUBLIC KEY BLOCK-----\n\n${lines}=${crc24(bytes)}\n-----END PGP PUBLIC KEY BLOCK-----\n`,
  );
}

function crc24(bytes: Buffer): string {
  let crc = 0xb704ce;
  for (const byte of bytes) {
    crc ^= byte << 16;
    for (let bit = 0; bit < 8; bit++) crc = (crc << 1) ^ (crc & 0x800000 ? 0x1864cfb : 0);
  }
  return Buffer.from([crc >> 16, crc >> 8, crc]).toString('base64');
}

function dearmor(text: string): Buffer {
  const blocks = Array.from(text.matchAll(ARMOR), ([, block = '']) => {
    const lines = block.split('\n').map((line) => line.trim());
    return Buffer.from(lines.filter((line) => !line.includes(':') && !line.startsWith('=')).join(''), 'base64');
  });
  return Buffer.concat(blocks);
}

/** A length of one, two or five bytes: where what it measures starts, and its size. */
function readLength(bytes: Buffer, at: number): [start: number, size: number] {
  const first = bytes.readUInt8(at);
  if (first < 192) return [at + 1, first];
  return first < 255
    ? [at + 2, ((first - 192) << 8) + bytes.readUInt8(at + 1) + 192]
    : [at + 5, bytes.readUInt32BE(at + 1)];
}

function splitPackets(bytes: Buffer): Packet[] | undefined {
  // The padding lets a header that is cut short be read, and then refused for its length.
  const padded = Buffer.concat([bytes, Buffer.alloc(8)]);
  const packets: Packet[] = [];
  for (let at = 0; at < bytes.length;) {
    const header = padded.readUInt8(at);
    const width = 1 << (header & 3);
    const isNew = (header & 0x40) !== 0;
    if (header < 0x80 || (!isNew && width > 4)) return undefined;
    const [start, size] = isNew ? readLength(padded, at + 1) : [at + 1 + width, padded.readUIntBE(at + 1, width)];
    const tag = isNew ? header & 0x3f : (header >> 2) & 0xf;
    if (start + size > bytes.length || (isKey({ tag }) && (size < 6 || size > 0xffff))) return undefined;
    packets.push({ tag, body: bytes.subarray(start, start + size), whole: bytes.subarray(at, start + size) });
    at = start + size;
  }
  return packets;
}

function isKey({ tag }: { tag: number }): boolean {
  return tag === PUBLIC_KEY || tag === PUBLIC_SUBKEY;
}

function describe(packets: Packet[]): Certificate {
  const keys = packets.filter(isKey);
  const fingerprints = keys.map(fingerprint);
  const ids = fingerprints.map((print) => (print.length === 40 ? print.slice(-16) : print.slice(0, 16)));
  const lifetime = lifetimeOf(packets);
  const expired = lifetime > 0 && keys[0]!.body.readUInt32BE(1) + lifetime < Date.now() / 1000;
  return { fingerprints, ids, expired, bytes: Buffer.concat(packets.map(({ whole }) => whole)) };
}

function fingerprint({ body }: Packet): string {
  const version = body.readUInt8(0);
  const size = [body.length >> 8, body.length];
  const [algorithm, prefix] = version <= 4 ? ['sha1', [0x99, ...size]] : ['sha256', [0x95 + version, 0, 0, ...size]];
  return createHash(algorithm).update(Buffer.from(prefix)).update(body).digest('hex').toUpperCase();
}

const [CREATED, KEY_LIFETIME, KEY_FLAGS] = [2, 9, 27];

/** In seconds, by the newest signature with which the primary key describes itself; 0 is for ever. */
function lifetimeOf(packets: readonly Packet[]): number {
  const statements = packets
    .filter(
      ({ tag, body }) => tag === SIGNATURE && body[0] === 4 && [0x10, 0x11, 0x12, 0x13, 0x1f].includes(body[1] ?? 0),
    )
    .map(signedNumbers)
    .filter((numbers) => numbers.has(KEY_FLAGS) || numbers.has(KEY_LIFETIME))
    .sort((one, other) => (one.get(CREATED) ?? 0) - (other.get(CREATED) ?? 0));
  return statements.at(-1)?.get(KEY_LIFETIME) ?? 0;
}

/** The first four bytes of each subpacket that is signed, by its type. */
function signedNumbers({ body }: Packet): Map<number, number> {
  const padded = Buffer.concat([body, Buffer.alloc(16)]);
  const end = Math.min(6 + padded.readUInt16BE(4), body.length);
  const numbers = new Map<number, number>();
  for (let at = 6; at < end;) {
    const [start, size] = readLength(padded, at);
    numbers.set(padded.readUInt8(start) & 0x7f, padded.readUInt32BE(start + 1));
    at = start + size;
  }
  return numbers;
}
