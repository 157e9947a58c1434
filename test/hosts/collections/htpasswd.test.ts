import { expect, test } from 'vitest';
import { compareWithCollection, type Step } from './compare.ts';

const PASSWORD = "pä55 'w$rd";

const WITHOUT_SALTS = String.raw`sed -E 's/(\$(apr1|1|2.\$..|[56](\$rounds=[0-9]+)?)\$).*/\1/'`;

function user(name: string, username: string, args: object = {}, converges = true): Step {
  const task = {
    'community.general.htpasswd': { path: '/srv/web/users', name: username, password: PASSWORD, ...args },
  };
  return { name, task, fields: ['msg'], converges };
}

test('htpasswd writes and keeps the hashes that the collection does, and Apache accepts them', async () => {
  const { runner } = await compareWithCollection({
    packages: ['python3-passlib', 'python3-bcrypt', 'apache2-utils'],
    setup: String.raw`mkdir /srv/web; cd /srv/web; echo '# Staff' >users; password="pä55 'w\$rd"; echo "$password" >/root/password
for flag in B 2 5 s; do htpasswd -n -i -$flag made$flag </root/password | grep . >>users; done
htpasswd -n -i -B moved </root/password | grep . >>users; printf 'gone:x\nlast:x' >>users; echo a:b:c >malformed`,
    steps: [
      ...['B', '2', '5', 's'].map((flag) => user(`made by htpasswd -${flag}`, `made${flag}`)),
      user('absent', 'gone', { state: 'absent', password: undefined }),
      user('a new password', 'last'),
      user('first', 'ada', { password: 'earlier' }, false),
      user('second', 'ada', { mode: '0640', group: 'www-data' }),
      user('a stronger scheme', 'ada', { hash_scheme: 'bcrypt' }),
      ...['bcrypt', 'sha256_crypt', 'md5_crypt', 'ldap_sha1'].map((scheme) =>
        user(scheme, scheme, { crypt_scheme: scheme }),
      ),
      user('from bcrypt to SHA-512', 'moved', { hash_scheme: 'sha512_crypt' }),
      user('a new file', 'ada', { path: '/srv/web/new/deep/users', mode: 'u+rw,g+r,o=' }),
      user('plaintext', 'bob', { path: '/srv/web/new/deep/users', hash_scheme: 'plaintext' }),
      user('no file', 'ada', { path: '/srv/web/no', create: false }, false),
      user('absent from no file', 'ada', { path: '/srv/web/no', state: 'absent' }),
      user('malformed', 'ada', { path: '/srv/web/malformed' }, false),
      { ...user('a colon', 'a:b', {}, false), fields: [] },
    ],
    state: `cd /srv/web; find . -printf '%p %m %u:%g\\n' | sort; cat users new/deep/users | ${WITHOUT_SALTS}
for name in $(grep : users | cut -d : -f 1); do htpasswd -v -i users $name </root/password 2>&1 || exit; done`,
    kept: 'cat users new/deep/users',
  });
  expect(runner['a stronger scheme']!.status).toBe('ok');
});
