// Basic and digest authentication.
import { createHash, randomBytes } from 'node:crypto';
import type { Login } from './url.ts';

export function basic({ user, password }: Login): string {
  return `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;
}

/** The `Authorization` that answers a `WWW-Authenticate`, if it offers a scheme that we know. */
export function answerChallenge(challenge: string, login: Login, method: string, target: string): string | undefined {
  const digest = /(?:^|,)\s*digest\s(.*)/is.exec(challenge)?.[1];
  const answer = digest === undefined ? undefined : answerDigest(digest, login, method, target);
  return answer ?? (/(^|,)\s*basic\b/i.test(challenge) ? basic(login) : undefined);
}

const DIGESTS: Readonly<Record<string, string>> = { MD5: 'md5', SHA: 'sha1', 'SHA-256': 'sha256' };

/** RFC 7616. */
function answerDigest(challenge: string, { user, password }: Login, method: string, uri: string): string | undefined {
  const field = (name: string): string | undefined => {
    const found = new RegExp(`(?:^|[\\s,])${name}=(?:"([^"]*)"|([^\\s,]+))`, 'i').exec(challenge);
    return found?.[1] ?? found?.[2];
  };
  const [realm, nonce, opaque, algorithm = 'MD5'] = ['realm', 'nonce', 'opaque', 'algorithm'].map(field);
  const digest = DIGESTS[algorithm.toUpperCase()];
  if (digest === undefined || realm === undefined || nonce === undefined) return undefined;
  const hash = (...parts: string[]): string => createHash(digest).update(parts.join(':')).digest('hex');
  const cnonce = field('qop') === undefined ? undefined : randomBytes(8).toString('hex');
  const protection = cnonce === undefined ? [] : ['00000001', cnonce, 'auth'];
  const response = hash(hash(user, realm, password), nonce, ...protection, hash(method, uri));
  const quoted = Object.entries({ username: user, realm, nonce, uri, response, opaque, cnonce }).flatMap(
    ([name, value]) => (value === undefined ? [] : `${name}="${value.replace(/["\\]/g, '\\$&')}"`),
  );
  return `Digest ${[...quoted, `algorithm=${algorithm}`, ...(cnonce ? ['qop=auth', 'nc=00000001'] : [])].join(', ')}`;
}
