import { generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { compareWithCollection, type Step } from './compare.ts';

const packages = ['openssl', 'python3-cryptography'];

// Both hosts get this key, so what follows from it can be compared byte for byte.
const KEY = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ type: 'pkcs1', format: 'pem' });

/** `fate FILE` says whether the file is still what it was when last asked. `show FILE` leaves out what is drawn by chance. */
const TOOLS = String.raw`
cat >/usr/local/bin/fate <<'END'
#!/bin/sh
seen=/var/tmp/seen$(echo "$1" | tr / -)
if [ ! -e "$1" ]; then echo absent; elif cmp -s "$1" "$seen"; then echo kept; else echo new; cp "$1" "$seen"; fi
END
cat >/usr/local/bin/show <<'END'
#!/bin/sh
stat -c '%n %F %a %U:%G' "$1"
case $1 in
  *.key) grep -E '^(-----BEGIN|Proc)' "$1"; openssl pkey -in "$1" -passin pass:"s3 'cr\$t" -noout -text_pub 2>/dev/null;;
  *.csr) openssl req -in "$1" -noout -text -verify -nameopt oneline,show_type,-esc_msb 2>&1;;
  *.crt) openssl x509 -in "$1" -noout -text -certopt no_serial,no_validity -nameopt oneline,show_type,-esc_msb
    time() { date +%s -d "$(openssl x509 -in "$1" -noout "$2" | cut -d = -f 2)"; }
    echo "minutes $((($(time "$1" -enddate) - $(time "$1" -startdate) + 30) / 60))";;
esac | grep -vE '^ +([0-9a-fA-F]{2}:)*[0-9a-fA-F]{2}:?$'
END
chmod +x /usr/local/bin/fate /usr/local/bin/show
mkdir /srv/pki; cd /srv/pki; printf %s '${String(KEY)}' >fixed.key; chmod 600 fixed.key
`;

const PASSPHRASE = "s3 'cr$t";
const STATE =
  'cd /srv/pki; for file in *.key *.csr *.crt; do [ ! -e $file ] || show $file; done; ls -A | sed "s/[0-9].*~/~/"';
const KEPT = 'sha256sum /srv/pki/*';

type Options = Partial<Step> & { readonly check?: boolean };

function stepOf(module: string, fields: string[]) {
  return (name: string, file: string, args: object, { check, ...options }: Options = {}): Step => ({
    name,
    task: { [`community.crypto.${module}`]: { path: `/srv/pki/${file}`, ...args }, ...(check && { check_mode: true }) },
    fields,
    state: `fate /srv/pki/${file}`,
    ...options,
  });
}

const key = stepOf('openssl_privatekey', ['type', 'size', 'curve', 'filename']);
const request = stepOf('openssl_csr', [
  'privatekey',
  'subject',
  'subjectAltName',
  'keyUsage',
  'extendedKeyUsage',
  'basicConstraints',
  'ocspMustStaple',
  'name_constraints_permitted',
  'name_constraints_excluded',
  'filename',
]);
const certificate = stepOf('x509_certificate', ['filename', 'privatekey', 'csr', 'ca_cert', 'ca_privatekey']);

const once = { converges: false };
const P256 = { type: 'ECC', curve: 'secp256r1' };

test('openssl_privatekey makes, keeps and replaces the keys that the collection does', async () => {
  const locked = { ...P256, passphrase: PASSPHRASE };
  const { runner } = await compareWithCollection({
    packages,
    setup: `${TOOLS}
cp fixed.key convert.key; cp fixed.key gone.key; cp fixed.key target.pem; ln -s target.pem link.key
head -n 9 fixed.key >cut.key; : >empty.key; for file in *.key; do fate /srv/pki/$file; done`,
    steps: [
      key('kept', 'fixed.key', { size: 2048, return_content: true }, { fields: ['fingerprint', 'privatekey'] }),
      key('check mode', 'rsa.key', { size: 2048 }, { ...once, check: true, fields: ['fingerprint'] }),
      key('RSA', 'rsa.key', { size: 2048, owner: 'deploy', group: 'adm', mode: '0640' }),
      key('Ed25519', 'ed.key', { type: 'Ed25519' }),
      key('X448 with a passphrase', 'x.key', { type: 'X448', passphrase: PASSPHRASE }),
      key('P-384 as pkcs8', 'p384.key', { type: 'ECC', curve: 'secp384r1', format: 'pkcs8' }),
      key('Ed25519 as pkcs1', 'no.key', { type: 'Ed25519', format: 'pkcs1' }, { ...once, fields: [] }),
      key('no folder', 'no/no.key', P256, { ...once, fields: ['msg', 'name'] }),
      key('first', 'rules.key', P256, once),
      key('another type, never', 'rules.key', { type: 'Ed448', regenerate: 'never' }, once),
      key('another type, fail', 'rules.key', { type: 'Ed448', regenerate: 'fail' }, once),
      key('another format, fail', 'rules.key', { ...P256, format: 'pkcs8', regenerate: 'fail' }, once),
      key('another format', 'rules.key', { ...P256, format: 'pkcs8' }, once),
      key('another curve', 'rules.key', { ...P256, curve: 'secp521r1', regenerate: 'partial_idempotence' }, once),
      key('a needless passphrase, partial', 'rules.key', { ...locked, regenerate: 'partial_idempotence' }, once),
      key('a needless passphrase', 'rules.key', { ...locked, passphrase: 'other', backup: true }, once),
      key('a wrong passphrase, never', 'rules.key', { ...locked, regenerate: 'never' }, once),
      key('no passphrase, partial', 'rules.key', { ...P256, regenerate: 'partial_idempotence' }, once),
      key('a wrong passphrase', 'rules.key', { ...locked, backup: true }),
      key('a passphrase, never', 'rules.key', { ...locked, regenerate: 'never' }),
      key('force', 'forced.key', P256),
      key('force again', 'forced.key', { ...P256, force: true, backup: true }, once),
      key('cut short, partial', 'cut.key', { ...P256, regenerate: 'partial_idempotence' }, once),
      key('cut short', 'cut.key', { ...P256, backup: true }),
      key('empty', 'empty.key', P256),
      key(
        'convert',
        'convert.key',
        { size: 2048, format: 'pkcs8', format_mismatch: 'convert' },
        { fields: ['fingerprint'] },
      ),
      key('a link', 'link.key', { size: 2048 }),
      key('absent', 'gone.key', { state: 'absent' }),
    ],
    state: STATE,
    kept: KEPT,
  });
  expect(runner['a wrong passphrase, never']).toMatchObject({ status: 'failed', state: 'kept\n' });
  expect(runner['a wrong passphrase']).toMatchObject({ status: 'changed', state: 'new\n' });
});

test('openssl_csr writes the very bytes that the collection does, and replaces a request when it does', async () => {
  const own = { privatekey_path: '/srv/pki/fixed.key' };
  const web = { ...own, common_name: 'example.com', subject_alt_name: ['DNS:example.com', 'IP:127.0.0.1'] };
  const { runner } = await compareWithCollection({
    packages,
    setup: `${TOOLS}
openssl genpkey -algorithm ED25519 -out ed.key; echo nonsense >broken.csr
openssl req -new -key fixed.key -subj /CN=old/O=Acme -addext subjectAltName=DNS:old -out foreign.csr; fate /srv/pki/foreign.csr`,
    steps: [
      request('bare', 'bare.csr', own),
      request(
        'common name',
        'name.csr',
        { ...own, CN: 'example.com', return_content: true },
        { fields: ['csr', 'subjectAltName'] },
      ),
      request('everything', 'all.csr', {
        ...own,
        digest: 'sha512',
        country_name: 'BR',
        state_or_province_name: 'São Paulo',
        locality_name: '$ENV::HOME # "x"\n[req]',
        organization_name: "O'Neill, Sons + Co/=\\",
        email_address: 'ops@example.com',
        subject: { OU: ['one', 'two'], DC: 'example', serialNumber: '42', '1.2.3.4': 'own', commonName: 'CA' },
        subject_alt_name: 'DNS:*.example.com,IP:::1,IP:::ffff:127.0.0.1,email:a@example.com,URI:spiffe://example.com/a',
        subject_alt_name_critical: true,
        key_usage: ['Certificate Sign', 'cRLSign', 'keyAgreement', 'decipherOnly'],
        key_usage_critical: true,
        extended_key_usage: ['serverAuth', 'TLS Web Client Authentication', '1.3.6.1.4.1.99999.1'],
        basic_constraints: ['CA:TRUE', 'pathlen:200'],
        basic_constraints_critical: true,
        ocsp_must_staple: true,
        name_constraints_permitted: ['DNS:.example.com', 'IP:127.0.0.0/8'],
        name_constraints_excluded: ['IP:fd00::/8'],
        create_subject_key_identifier: true,
        mode: '0640',
      }),
      request('ordered', 'ordered.csr', { ...own, subject_ordered: [{ O: 'Acme' }, { CN: 'a' }] }, once),
      request('reordered', 'ordered.csr', { ...own, subject_ordered: [{ CN: 'a' }, { O: 'Acme' }] }),
      request('key as text', 'text.csr', { privatekey_content: KEY, CN: 'a', basic_constraints: 'CA:FALSE' }),
      request("openssl's own", 'foreign.csr', { ...own, O: 'Acme', CN: 'old' }),
      request(
        'Ed25519',
        'web.csr',
        { ...web, privatekey_path: '/srv/pki/ed.key' },
        { ...once, state: 'show /srv/pki/web.csr' },
      ),
      request('another key', 'web.csr', web, once),
      request(
        'another order',
        'web.csr',
        { ...web, subject_alt_name: web.subject_alt_name.toReversed(), digest: 'sha384' },
        once,
      ),
      request('critical', 'web.csr', { ...web, subject_alt_name_critical: true }, once),
      request('another subject', 'web.csr', { ...web, O: 'Acme', use_common_name_for_san: false }),
      request('broken', 'broken.csr', web),
      request('no key, check mode', 'no.csr', { privatekey_path: '/srv/pki/no.key' }, { ...once, check: true }),
      request('no key', 'no.csr', { privatekey_path: '/srv/pki/no.key' }, once),
      request('a needless passphrase', 'web.csr', { ...web, privatekey_passphrase: PASSPHRASE }, once),
      request('no prefix', 'no.csr', { ...own, subject_alt_name: 'example.com' }, once),
      request('a long country', 'no.csr', { ...own, C: 'Brazil' }, once),
      request('absent', 'no.csr', { state: 'absent' }),
    ],
    state: `${STATE}; sha256sum *.csr`,
    kept: KEPT,
  });
  expect(runner['another order']).toMatchObject({ status: 'ok', state: 'kept\n' });
});

test('x509_certificate issues and keeps the certificates that the collection does', async () => {
  const self = { provider: 'selfsigned', privatekey_path: '/srv/pki/fixed.key' };
  const authority = { privatekey_path: '/srv/pki/ca.key', privatekey_passphrase: PASSPHRASE };
  const signed = {
    provider: 'ownca',
    csr_path: '/srv/pki/web.csr',
    ownca_path: '/srv/pki/ca.crt',
    ownca_privatekey_path: '/srv/pki/ca.key',
    ownca_privatekey_passphrase: PASSPHRASE,
  };
  const dated = { ...self, selfsigned_not_before: '20200101000000Z', selfsigned_not_after: '206001011200+0130' };
  const dates = { fields: ['notBefore', 'notAfter'] };
  const web = { privatekey_path: '/srv/pki/fixed.key', CN: 'example.com', extended_key_usage: 'serverAuth' };
  const { runner } = await compareWithCollection({
    packages,
    setup: `${TOOLS}
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-384 -nodes -keyout other.key -subj /CN=Other -out other.crt
openssl genpkey -algorithm ED25519 -out ed.key`,
    steps: [
      key('CA key', 'ca.key', { ...P256, passphrase: PASSPHRASE }),
      request('CA request', 'ca.csr', {
        ...authority,
        CN: 'Test CA',
        basic_constraints: 'CA:TRUE',
        key_usage: 'keyCertSign',
      }),
      certificate('CA', 'ca.crt', { provider: 'selfsigned', csr_path: '/srv/pki/ca.csr', ...authority }),
      request('request', 'web.csr', web, once),
      certificate('check mode', 'web.crt', signed, { ...once, check: true }),
      certificate('signed', 'web.crt', { ...signed, ownca_not_after: '+1w2d3h4m' }, once),
      certificate('another end and digest', 'web.crt', { ...signed, ownca_digest: 'sha512' }, once),
      request('a further name', 'web.csr', {
        ...web,
        subject_alt_name: 'DNS:a,DNS:b',
        create_subject_key_identifier: true,
      }),
      certificate('follows its request', 'web.crt', { ...signed, ownca_not_before: '-1d', mode: '0444', backup: true }),
      certificate(
        'other CA',
        'moved.crt',
        {
          ...signed,
          ownca_path: '/srv/pki/other.crt',
          ownca_privatekey_path: '/srv/pki/other.key',
          ownca_privatekey_passphrase: undefined,
        },
        { ...once, state: 'cd /srv/pki; fate $PWD/moved.crt; openssl verify -CAfile other.crt moved.crt' },
      ),
      certificate('follows its CA', 'moved.crt', signed, once),
      certificate('no identifiers', 'moved.crt', { ...signed, ownca_create_authority_key_identifier: false }),
      {
        name: 'fetch',
        task: {
          fetch: { src: '/srv/pki/{{ item }}', dest: 'fetched/', flat: true },
          loop: ['ca.crt', 'ca.csr'],
          changed_when: false,
        },
      },
      certificate('from text', 'text.crt', {
        ...signed,
        ownca_path: undefined,
        ownca_content: "{{ lookup('file', 'fetched/ca.crt') }}",
        csr_path: undefined,
        csr_content: "{{ lookup('file', 'fetched/ca.csr') }}",
        ownca_create_subject_key_identifier: 'never_create',
      }),
      certificate('Ed25519', 'ed.crt', { ...self, privatekey_path: '/srv/pki/ed.key' }),
      certificate('no request', 'bare.crt', { ...self, selfsigned_digest: 'sha384' }),
      certificate('dates', 'dated.crt', { ...dated, selfsigned_not_after: '20210101000000Z' }, { ...once, ...dates }),
      certificate('expired', 'dated.crt', dated, { ...once, ...dates }),
      certificate('dates count', 'dated.crt', { ...dated, ignore_timestamps: false }, dates),
      certificate('force', 'bare.crt', { ...self, force: true }, once),
      certificate(
        'a wrong CA key',
        'web.crt',
        { ...signed, ownca_path: '/srv/pki/other.crt' },
        { ...once, fields: ['msg'] },
      ),
      certificate('a wrong passphrase', 'web.crt', { ...signed, ownca_privatekey_passphrase: 'wrong' }, once),
      certificate('a missing request', 'web.crt', { ...signed, csr_path: '/no' }, { ...once, fields: ['msg'] }),
      certificate('a bad time', 'web.crt', { ...signed, ownca_not_after: '1y' }, once),
      certificate('absent', 'no/no.crt', { state: 'absent' }),
      {
        name: 'the old name',
        task: { openssl_certificate: { ...self, path: '/srv/pki/old.crt', csr_path: '/srv/pki/web.csr' } },
      },
    ],
    state: `${STATE}; openssl verify -CAfile ca.crt web.crt moved.crt; openssl verify -check_ss_sig -CAfile ca.crt ca.crt`,
    kept: KEPT,
  });
  expect(runner.expired).toMatchObject({ status: 'ok', state: 'kept\n' });
  expect(runner['follows its CA']).toMatchObject({ status: 'changed', state: 'new\n' });
});
