// Password hashes for modules, from the code behind the `password_hash` filter.
import type { Task } from './task.ts';

const MD5 = /^(\$(?:1|apr1)\$)([./\dA-Za-z]{0,8})\$/;
const SHA = /^\$([56])\$(?:rounds=([1-9]\d{3,8})\$)?([./\dA-Za-z]{0,16})\$/;
const BCRYPT = /^\$(2[aby])\$(0[4-9]|[12]\d|3[01])\$([./\dA-Za-z]{22})/;

/**
 * As crypt(3): hashes with the scheme, cost and salt that `setting` starts with, so a hash of the right password gives
 * itself back. Undefined for a scheme other than MD5, Apache's MD5, SHA-256, SHA-512 and bcrypt.
 */
export async function crypt(
  password: string,
  setting: string,
  task: Pick<Task, 'rendering'>,
): Promise<string | undefined> {
  const { hashPassword, md5Crypt } = await import('../template/filters/crypt.ts');
  const [md5, sha, bcrypt] = [MD5, SHA, BCRYPT].map((form) => form.exec(setting));
  if (md5) return md5Crypt(password, md5[2]!, md5[1]);
  if (sha) {
    const [start, id, rounds = 5000, salt] = sha;
    const scheme = id === '5' ? 'sha256' : 'sha512';
    const hash = await task.rendering(() => hashPassword(password, scheme, { salt, rounds: Number(rounds) }));
    return start + hash.split('$').at(-1)!;
  }
  if (!bcrypt) return undefined;
  const [start, ident, rounds, salt] = bcrypt;
  const hash = await task.rendering(() => hashPassword(password, 'bcrypt', { ident, salt, rounds: Number(rounds) }));
  return start + hash.slice(start.length);
}
