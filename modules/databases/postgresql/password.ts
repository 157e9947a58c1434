// Whether what PostgreSQL has stored for a role stands for a password.
import { createHash, createHmac, pbkdf2Sync } from 'node:crypto';

const SCRAM = /^SCRAM-SHA-256\$(\d+):([\w+/=]+)\$[\w+/=]+:([\w+/=]+)$/;
const MD5 = /^md5[0-9a-f]{32}$/;

/** RFC 4013 takes the first for spaces, and leaves the second out. */
const SPACES = /[\u00a0\u1680\u2000-\u200b\u202f\u205f\u3000]/g;
const INVISIBLE = /\u034f|[\u180b-\u180d]|[\ufe00-\ufe0f]|\u200d|[\u00ad\u1806\u200c\u2060\ufeff]/g;

/** `method` is the server's password_encryption. A password that is a hash already is compared as it is. */
export function isStoredPassword(password: string, role: string, stored: string | null, method: string): boolean {
  if (password === '' || stored === null) return password === '' && stored === null;
  if (SCRAM.test(password) || MD5.test(password)) return password === stored;
  const [, rounds, salt, serverKey] = SCRAM.exec(stored) ?? [];
  // An MD5 hash is of no use for a login by SCRAM, so it is good only where the server would make another like it.
  if (!salt) return method === 'md5' && stored === `md5${createHash('md5').update(`${password}${role}`).digest('hex')}`;
  // The server hashes a password that the RFC forbids as it stands.
  const prepared = password.replace(SPACES, ' ').replace(INVISIBLE, '').normalize('NFKC');
  return [...new Set([prepared, password])].some((text) => {
    const salted = pbkdf2Sync(text, Buffer.from(salt, 'base64'), Number(rounds), 32, 'sha256');
    return createHmac('sha256', salted).update('Server Key').digest('base64') === serverKey;
  });
}
