import { expect, test } from 'vitest';
import { compareWithCollection, type Step } from './compare.ts';

const PASSPHRASE = "s3 'cr$t";

/** `fate NAME` says whether the key is still the one that it was when last asked, and what its two files hold. */
const TOOLS = String.raw`
cat >/usr/local/bin/fate <<'END'
#!/bin/sh
cd /srv/keys; [ -e "$1" ] || { echo absent; exit; }
install -m 600 "$1" /var/tmp/key
inner=$(ssh-keygen -y -P '' -f /var/tmp/key 2>/dev/null || { ssh-keygen -y -P "s3 'cr\$t" -f /var/tmp/key 2>/dev/null && echo locked; })
key=$(echo $inner | cut -d ' ' -f 2)
[ "$2" ] || { if [ "$key" = "$(cat /var/tmp/seen-$1 2>/dev/null)" ]; then echo kept; else echo new; fi; echo "$key" >/var/tmp/seen-$1; }
stat -c '%n %a %U:%G' "$1" "$1.pub"; head -n 1 "$1"
{ echo "$inner"; grep '' "$1.pub"; } | sed "s|$key.\{0\}|KEY|; s|AAAA[^ ]*|ANOTHER|"
END
chmod +x /usr/local/bin/fate; mkdir /srv/keys; cd /srv/keys
`;

function pair(name: string, file: string, args: object, options: Partial<Step> = {}): Step {
  const task = { 'community.crypto.openssh_keypair': { path: `/srv/keys/${file}`, type: 'ed25519', ...args } };
  return { name, task, fields: ['type', 'size', 'filename', 'comment'], state: `fate ${file}`, ...options };
}

test('openssh_keypair makes, mends and keeps the keys that the collection does', async () => {
  const once = { converges: false };
  const { runner } = await compareWithCollection({
    packages: ['python3-cryptography', 'python3-bcrypt'],
    setup: `${TOOLS}
for name in lost wrong gone; do ssh-keygen -q -t ed25519 -N '' -C made -f $name; done
ssh-keygen -q -t ecdsa -m PEM -N '' -C made -f pem; rm lost.pub; cp gone.pub wrong.pub; echo nonsense >broken; chmod 600 broken
for name in lost wrong pem; do fate $name; done`,
    steps: [
      pair('RSA', 'rsa', { type: 'rsa', size: 2048, owner: 'deploy', comment: "Ada's $key (work)" }),
      pair('ECDSA', 'ecdsa', { type: 'ecdsa', size: 384, mode: '0400' }),
      pair('first', 'rules', {}, once),
      pair('a comment', 'rules', { comment: 'second' }, once),
      pair('any comment', 'rules', {}, once),
      pair('another type, never', 'rules', { type: 'ecdsa', regenerate: 'never' }, once),
      pair('another type, fail', 'rules', { type: 'ecdsa', regenerate: 'fail' }, once),
      pair('another type', 'rules', { type: 'ecdsa' }, once),
      pair('a needless passphrase', 'rules', { type: 'ecdsa', passphrase: PASSPHRASE }, once),
      pair('force', 'rules', { type: 'ecdsa', force: true }, once),
      pair('settled', 'rules', { type: 'ecdsa' }),
      pair('a passphrase', 'locked', { passphrase: PASSPHRASE, comment: 'one' }, once),
      pair('a comment under it', 'locked', { passphrase: PASSPHRASE, comment: 'two' }),
      pair('a wrong passphrase', 'locked', { passphrase: 'wrong' }, once),
      pair('no passphrase', 'locked', {}, once),
      pair('no passphrase, full', 'locked', { regenerate: 'full_idempotence' }, once),
      pair('no public key', 'lost', {}),
      pair('a wrong public key', 'wrong', { comment: 'mended' }),
      pair('PEM', 'pem', { type: 'ecdsa' }),
      pair('broken', 'broken', {}, { ...once, state: 'cat /srv/keys/broken' }),
      pair('broken, full', 'broken', { regenerate: 'full_idempotence' }),
      pair('a bad size', 'no', { type: 'ecdsa', size: 100 }, once),
      pair('absent', 'gone', { state: 'absent' }),
    ],
    state: 'cd /srv/keys; ls -A; for file in *.pub; do fate ${file%.pub} quietly; done',
    kept: 'sha256sum /srv/keys/*',
  });
  expect(runner['a comment']!.result).toMatchObject({
    fingerprint: runner.first!.result.fingerprint,
    public_key: expect.stringMatching(/^ssh-ed25519 \S+$/) as string,
  });
  expect(runner['no passphrase, full']).toMatchObject({
    status: 'failed',
    state: expect.stringMatching(/^kept/) as string,
  });
});
