import { generateKeyPairSync, sign, X509Certificate } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { requestedBy } from '../../../../modules/crypto/csr-arguments.ts';
import keypair from '../../../../modules/crypto/openssh-keypair.ts';
import csr from '../../../../modules/crypto/openssl-csr.ts';
import privatekey from '../../../../modules/crypto/openssl-privatekey.ts';
import { isGoodHash } from '../../../../modules/crypto/password-hashes.ts';
import certificate from '../../../../modules/crypto/x509-certificate.ts';
import { encodeCertificate, parseCertificate } from '../../../../modules/crypto/x509/certificate.ts';
import { sequence } from '../../../../modules/crypto/x509/der.ts';
import { subjectKeyIdentifier } from '../../../../modules/crypto/x509/extensions.ts';
import { generalName } from '../../../../modules/crypto/x509/names.ts';
import { signatureAlgorithm } from '../../../../modules/crypto/x509/signature.ts';
import { formatTime, parseTime } from '../../../../modules/crypto/x509/time.ts';
import { Unsupported, type Plan } from '../../../../src/sdk/index.ts';
import { planOf, seen } from '../../../support/plans.ts';

const [OWN, OTHER] = [generateKeyPairSync('ed25519'), generateKeyPairSync('ed25519')];
const KEY = { type: 'Ed25519', size: undefined, curve: undefined, format: 'pkcs8', publicKey: OWN.publicKey };

/** What `readOutput` gives for a file that holds `value`, something unreadable, or is absent. */
function output(value: object | 'unreadable' | 'absent', mode = 0o600) {
  const file = seen('/pki/file', value === 'absent' ? {} : { text: 'text', mode });
  const source = { path: file.path };
  return {
    file,
    own: file,
    source,
    exists: file.exists,
    value: typeof value === 'object' ? value : undefined,
    scratch: '/s',
  };
}

function fateOf(plan: () => Plan): string {
  try {
    return (
      plan()
        .changes.map((change) => ('kind' in change ? change.kind : 'opaque'))
        .join() || 'kept'
    );
  } catch (error) {
    return (error as Error).message.split('.')[0]!;
  }
}

describe('the regenerate rules', () => {
  const [UNREADABLE, WRONG, NEW] = ['Unable to read the key', 'Key has wrong type and/or size', 'file.write'];
  const RULES = [
    ['never', 'kept', 'kept', UNREADABLE],
    ['fail', 'kept', WRONG, UNREADABLE],
    ['partial_idempotence', 'kept', NEW, UNREADABLE],
    ['full_idempotence', 'kept', NEW, NEW],
    ['always', NEW, NEW, NEW],
  ];

  test.each(RULES)('openssl_privatekey with %s', (regenerate, ...fates) => {
    const states = [KEY, { ...KEY, type: 'Ed448' }, 'unreadable', 'absent'] as const;
    const args = { path: '/pki/file', type: 'Ed25519', regenerate };
    expect(states.map((state) => fateOf(() => planOf(privatekey, args, output(state))))).toEqual([...fates, NEW]);
  });

  const SSH = { type: 'ed25519', size: 256, fingerprint: 'f', key: 'ssh-ed25519 AAAA', comment: '' };
  const pairPlan = (args: object, secret: Parameters<typeof output>[0], more: object = {}) =>
    planOf(
      keypair,
      { path: '/pki/file', type: 'ed25519', ...args },
      { secret: output(secret), open: output(SSH), ...more },
    );

  test.each(RULES)('openssh_keypair with %s', (regenerate, ...fates) => {
    const states = [SSH, { ...SSH, type: 'rsa' }, 'unreadable'] as const;
    expect(states.map((state) => fateOf(() => pairPlan({ regenerate }, state)))).toEqual(
      fates.map((fate) => (fate === NEW ? `${NEW},${NEW}` : fate)),
    );
  });

  test('an SSH key stays if only its passphrase, its public half or its comment is lacking', () => {
    expect(fateOf(() => pairPlan({ regenerate: 'full_idempotence' }, 'unreadable', { summary: SSH }))).toBe(UNREADABLE);
    expect(pairPlan({}, SSH, { open: output('absent') }).changes).toMatchObject([{ after: { key: '(old)' } }]);
    const after = { key: '(old)', comment: 'ada' };
    expect(pairPlan({ comment: 'ada' }, SSH).changes).toMatchObject([{ after }, { after }]);
  });

  test('a new key is open to nobody whom the task does not name, and its passphrase is only in the input', () => {
    const args = { path: '/pki/file', mode: 'g+r', passphrase: 'hunter2', force: true };
    const [{ data }] = planOf(privatekey, args, output(KEY, 0o644)).changes as unknown as [{ data: never }];
    const { wanted, content } = data as { wanted: object; content: { command: { text: string }; stdin: Buffer } };
    expect(wanted).toMatchObject({ mode: '0640' });
    expect([content.command.text.includes('hunter2'), content.stdin.includes('hunter2')]).toEqual([false, true]);
    const replaced = pairPlan({ force: true }, SSH, { secret: output(SSH, 0o644) });
    expect(replaced.changes[0]).toMatchObject({ data: { wanted: { mode: '0600' } } });
  });
});

const DEFAULTS = Object.fromEntries(Object.entries(csr.args).map(([name, spec]) => [name, spec.default]));
const WEB = { common_name: 'web', organization_name: 'Acme', subject_alt_name: ['DNS:a', 'IP:::1'] };
const requested = (args: object) => requestedBy({ ...DEFAULTS, ...args } as never);
const REQUEST = { ...requested(WEB), publicKey: OWN.publicKey, isSignedBy: () => true };
const input = (value: object) => ({ exists: true, value, source: { path: '/pki/input' } });
const mismatchIn = ({ changes }: Plan) => (changes[0]?.before as { mismatch: string } | undefined)?.mismatch;

test.each([
  [{}, {}, undefined],
  [{ subject_alt_name: ['IP:0::1', 'DNS:a'], digest: 'sha512' }, {}, undefined],
  [{ organization_name: undefined, subject: { organizationName: 'Acme' } }, {}, undefined],
  [{ organization_name: 'Other' }, {}, 'its subject differs'],
  [{ subject_alt_name_critical: true }, {}, 'its extensions differ'],
  [{ basic_constraints: ['CA:FALSE'] }, {}, 'its extensions differ'],
  [{}, { publicKey: OTHER.publicKey }, 'it is for another key'],
  [{}, { isSignedBy: () => false }, 'its signature is wrong'],
])('a request under %j', (change, old, mismatch) => {
  const args = { ...WEB, ...change };
  const inputs = { requested: requested(args), key: input(KEY), isGuess: false };
  expect(mismatchIn(planOf(csr, args, { old: output({ ...REQUEST, ...old }), inputs }))).toBe(mismatch);
});

describe('a certificate', () => {
  const algorithm = signatureAlgorithm('Ed25519', 'sha256');
  const body = encodeCertificate(
    {
      ...REQUEST,
      extensions: [...REQUEST.extensions, subjectKeyIdentifier(OWN.publicKey)],
      issuer: REQUEST.subject,
      serialNumber: 0x80n,
      notBefore: new Date('2020-01-01Z'),
      notAfter: new Date('2060-01-01Z'),
    },
    algorithm,
  );
  const signedBy = ({ privateKey }: typeof OWN) =>
    sequence([body, algorithm, Buffer.from([3, 65, 0, ...sign(null, body, privateKey)])]);

  test('is encoded so that OpenSSL reads it', () => {
    const read = new X509Certificate(signedBy(OWN));
    expect([read.subject, read.subjectAltName, read.serialNumber, read.validTo, read.verify(OWN.publicKey)]).toEqual([
      'O=Acme\nCN=web',
      'DNS:a, IP Address:0:0:0:0:0:0:0:1',
      '80',
      'Jan  1 00:00:00 2060 GMT',
      true,
    ]);
  });

  const dates = { ignore_timestamps: false, selfsigned_not_before: '202001010100+0100' };
  test.each([
    [{ selfsigned_not_after: '+1d' }, {}, OWN, undefined],
    [{ ...dates, selfsigned_not_after: '20600101000000Z' }, {}, OWN, undefined],
    [dates, {}, OWN, 'its start or end differs'],
    [{ selfsigned_create_subject_key_identifier: 'never_create' }, {}, OWN, 'its extensions differ'],
    [{}, requested({ ...WEB, common_name: 'other' }), OWN, 'its subject differs'],
    [{}, {}, OTHER, 'another key has signed it'],
  ])('is kept or replaced under %j', (args, request, signer, mismatch) => {
    const inputs = { request: input({ ...REQUEST, ...request }), ownKey: input(KEY) };
    const issue = { inputs, occasion: { now: 1_800_000_000, serialNumber: 1n } };
    const old = output(parseCertificate(signedBy(signer)));
    expect(mismatchIn(planOf(certificate, { provider: 'selfsigned', ...args }, { old, issue }))).toBe(mismatch);
  });
});

test('times and names that are wrong are refused, and those that the collection rewrites are left to it', () => {
  expect(formatTime(parseTime('+1w1d1h1m1', 'end', 0))).toBe('19700109010101Z');
  for (const time of ['+', '1y', '20300230000000Z', '19000101000000Z', '+99999999999999d'])
    expect(() => parseTime(time, 'end', 0), time).toThrow('is invalid');
  for (const name of ['example.com', ' DNS:a', 'IP:1.2.3', 'IP:127.0.0.1/8'])
    expect(() => generalName(name), name).toThrow(/Cannot parse|is not an IP|host bits/);
  for (const name of ['DNS:bücher.example', 'URI:https://Example.com', 'URI:https://example.com/?', 'RID:1.2.3'])
    expect(() => generalName(name), name).toThrow(Unsupported);
});

describe('a password hash', () => {
  const task = { rendering: async <T>(work: () => T) => work() };

  // From "openssl passwd" and the C library.
  test.each([
    '$apr1$abcdefgh$.Fr/DDh9JmGMSRofke5SS/',
    '$6$rounds=5000$salt$whIf2nZk33VHJmxC3hbk1flcQZexCCGu7hV/yDGHihwLsBmFa55jubGvAnkWapP23jxXy04SI2brnx4nT4htk0',
    '$1$ab$rM9DcgRjgkbRt/.bIGHfZ.',
    '$2y$04$abcdefghijklmnopqrstuugfpUF7SER1kY3JwaW0LOYfCkc9iA8AS',
  ])('%s stays for its password and no other', async (hash) => {
    const verdicts = ['pä55', 'pass'].map((password) => isGoodHash(hash, password, 'apr_md5_crypt', task));
    expect(await Promise.all(verdicts)).toEqual([true, false]);
  });

  test.each(['abJnggxhB/yWI', '$y$j9T$salt$0123456789012345678901234567890123456789012'])(
    '%s cannot be checked, so it is not taken for a wrong one',
    (hash) => expect(isGoodHash(hash, 'pä55', 'apr_md5_crypt', task)).rejects.toThrow(Unsupported),
  );
});
