// The vault format, versions 1.1 and 1.2: AES-256 in counter mode with an HMAC, both keyed from the password by PBKDF2.
import { createCipheriv, createHmac, pbkdf2Sync, randomBytes, timingSafeEqual } from 'node:crypto';
import { RunnerError } from '../errors/error.ts';

const BLOCK_SIZE = 16;
const SIGNATURE_SIZE = 32;

export interface Envelope {
  /** The vault id that it was encrypted under, in version 1.2. */
  readonly label: string | undefined;
  readonly salt: Buffer;
  readonly signature: Buffer;
  readonly ciphertext: Buffer;
}

export function isVault(content: Buffer | string): boolean {
  const start = typeof content === 'string' ? content : content.toString('utf8', 0, 20);
  return /^\uFEFF?\$ANSIBLE_VAULT;/.test(start);
}

export function parseEnvelope(text: string): Envelope {
  const [, header = '', body = ''] = /^(.*)([^]*)$/.exec(text.trim()) ?? [];
  const [magic, version, cipher, label] = header.split(';').map((field) => field.trim());
  if (magic !== '$ANSIBLE_VAULT') throw damaged('it does not start with $ANSIBLE_VAULT');
  if (cipher?.includes(' ')) throw damaged('its lines have been joined', 'Write "!vault |" before it, not "!vault >".');
  if (!(version === '1.1' || version === '1.2') || cipher !== 'AES256') {
    throw new RunnerError('vault-format', `the vault format ${version};${cipher} is not supported`, {
      hint: 'The formats are 1.1 and 1.2, with AES256.',
    });
  }
  const [salt, signature, ciphertext, extra] = fromHex(body.replace(/\s+/g, ''))
    .toString('latin1')
    .split('\n')
    .map(fromHex);
  if (!salt || signature?.length !== SIGNATURE_SIZE || !ciphertext?.length || ciphertext.length % BLOCK_SIZE || extra) {
    throw damaged('part of it is missing');
  }
  return { label, salt, signature, ciphertext };
}

/** The plain bytes, or undefined if the password is wrong or the vault was altered. */
export function decrypt({ salt, signature, ciphertext }: Envelope, password: Buffer): Buffer | undefined {
  const keys = deriveKeys(password, salt);
  if (!timingSafeEqual(keys.sign(ciphertext), signature)) return undefined;
  const padded = keys.transform(ciphertext);
  return padded.subarray(0, padded.length - padded.at(-1)!);
}

/** The text of a vault: version 1.2 if it has a label, and otherwise 1.1. */
export function encrypt(plain: Buffer, password: Buffer, label?: string, salt: Buffer = randomBytes(32)): string {
  const keys = deriveKeys(password, salt);
  const padding = BLOCK_SIZE - (plain.length % BLOCK_SIZE);
  const ciphertext = keys.transform(Buffer.concat([plain, Buffer.alloc(padding, padding)]));
  const fields = [salt, keys.sign(ciphertext), ciphertext].map((field) => field.toString('hex'));
  const body = Buffer.from(fields.join('\n'))
    .toString('hex')
    .replace(/.{1,80}/g, '$&\n');
  return `$ANSIBLE_VAULT;${label === undefined ? '1.1;AES256' : `1.2;AES256;${label}`}\n${body}`;
}

function deriveKeys(password: Buffer, salt: Buffer): Record<'transform' | 'sign', (data: Buffer) => Buffer> {
  const derived = pbkdf2Sync(password, salt, 10_000, 80, 'sha256');
  return {
    // In counter mode, encrypting and decrypting are the same operation.
    transform: (data) => createCipheriv('aes-256-ctr', derived.subarray(0, 32), derived.subarray(64)).update(data),
    sign: (data) => createHmac('sha256', derived.subarray(32, 64)).update(data).digest(),
  };
}

function fromHex(text: string): Buffer {
  const bytes = Buffer.from(text, 'hex');
  if (bytes.length * 2 !== text.length) throw damaged('it is cut short, or holds something other than hex digits');
  return bytes;
}

function damaged(reason: string, hint = 'Look for a merge conflict or an incomplete paste.'): RunnerError {
  return new RunnerError('vault-format', `this vault is damaged: ${reason}`, { hint });
}
