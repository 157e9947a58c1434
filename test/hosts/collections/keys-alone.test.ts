// What no comparison shows of the key modules: plans, old and failing programs, and who can see a secret. All on the local host.
import { generateKeyPairSync } from 'node:crypto';
import path from 'node:path';
import { expect, test } from 'vitest';
import { condaTool, playbook, scratchProject } from '../../system/support/lab.ts';
import { resultsOf, snapshot } from '../../unit/plan/support.ts';

const NO_BRIDGE = { RUNNER_BRIDGE_PYTHON: '/nonexistent/python3' };
const P256 = 'type: ECC, curve: secp256r1';
const LOCKED = 'privatekey_passphrase: open-sesame';

/** `@` stands for the folder that plays the host. */
function site(lines: readonly string[], files: Record<string, string> = {}) {
  const project = scratchProject({ 'host/': '', ...files });
  const write = (tasks: readonly string[]) =>
    project.write({
      'site.yml': playbook(tasks.map((task) => `- { ${task.replaceAll('@', project.path('host'))} }\n`).join('')),
    });
  write(lines);
  Object.assign(project.env, NO_BRIDGE, { PATH: `${project.path('bin')}:${process.env.PATH}` });
  const sh = async (code: string) => (await project.run(['sh', '-ec', `cd host; ${code}`])).succeeded().stdout;
  return { project, write, sh };
}

const chain = (key: string, [first, second, third]: readonly string[]) => [
  `name: key ${first}, ${key}`,
  `name: request ${second}, openssl_csr: { path: @/csr, privatekey_path: @/key, CN: web }`,
  `name: certificate ${third}, x509_certificate: { path: @/crt, provider: selfsigned, privatekey_path: @/key, csr_path: @/csr }`,
];

test('a plan gives each task the status in its name, and the run bears it out', async () => {
  const fixed = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' });
  const { project, write } = site([], { 'fixed.pem': String(fixed) });
  const generate = `openssl_privatekey: { path: @/key, ${P256} }`;
  const rounds = [
    [
      ...chain(generate, ['changed', 'changed', 'changed']),
      ...chain(`${generate}, register: made`, ['again ok', 'again ok', 'again ok']),
      'name: fingerprint unknown, debug: { msg: "{{ made.fingerprint.sha256 }}" }',
      'name: type ok, assert: { that: made.type == "ECC" }',
      'name: pair changed, openssh_keypair: { path: @/id, type: ed25519 }',
      'name: pair ok, openssh_keypair: { path: @/id, type: ed25519 }, register: pair',
      'name: public key unknown, debug: { msg: "{{ pair.public_key }}" }',
      'name: user changed, htpasswd: { path: @/users, name: a, password: open-sesame, hash_scheme: bcrypt }',
      'name: user ok, htpasswd: { path: @/users, name: a, password: open-sesame }',
    ],
    chain('file: { path: @/key, mode: "0400" }', ['changed', 'ok', 'ok']),
    chain('copy: { src: @/key, dest: @/spare, remote_src: true }', ['changed', 'ok', 'ok']),
    chain('copy: { src: fixed.pem, dest: @/key }', ['changed', 'changed', 'changed']),
    chain('copy: { src: @/spare, dest: @/key, remote_src: true }', ['changed', 'changed', 'changed']),
    [
      'name: ask changed, command: "true", register: asked',
      ...chain(`openssl_privatekey: { path: @/key, force: true, ${P256} }, when: asked.stdout != ""`, [
        'unknown',
        'unknown',
        'unknown',
      ]),
    ],
    ['name: key changed, file: { path: @/key, state: absent }', chain('', ['', 'failed'])[1]!],
  ];
  for (const tasks of rounds) {
    write(tasks);
    const before = await snapshot(project, project.path('host'));
    const { statuses } = await resultsOf(project);
    expect(await snapshot(project, project.path('host'))).toBe(before);
    const names = tasks.map((task) => /^name: ([^,]+)/.exec(task)![1]!);
    expect(statuses).toEqual(Object.fromEntries(names.map((name) => [name, name.split(' ').at(-1)])));
    const claimed = Object.entries(statuses).filter(([, status]) => status !== 'unknown');
    expect((await resultsOf(project, [], { command: 'play' })).statuses).toMatchObject(Object.fromEntries(claimed));
  }
});

test('OpenSSL 1.1.1 makes what OpenSSL 3 keeps, and signs with all but an Edwards key', async () => {
  const { project, write, sh } = site(
    ['size: 2048', P256, `${P256}, format: pkcs8`].flatMap((kind, n) => [
      `openssl_privatekey: { path: @/${n}.key, passphrase: open-sesame, ${kind} }`,
      `openssl_csr: { path: @/${n}.csr, privatekey_path: @/${n}.key, ${LOCKED}, CN: n${n}, basic_constraints: "CA:TRUE" }`,
      `x509_certificate: { path: @/${n}.crt, provider: selfsigned, csr_path: @/${n}.csr, privatekey_path: @/${n}.key, ${LOCKED} }`,
    ]),
  );
  const env = { PATH: `${path.dirname(condaTool('openssl-1', 'openssl'))}:${process.env.PATH}` };
  expect((await project.run(['openssl', 'version'], { env })).stdout).toContain('1.1.1');
  expect((await project.play([], { env })).succeeded().recap.a).toMatchObject({ changed: 9 });
  expect((await project.play()).succeeded().recap.a).toMatchObject({ changed: 0 });
  expect(
    await sh('for n in 0 1 2; do head -n 1 $n.key; openssl verify -check_ss_sig -CAfile $n.crt $n.crt; done'),
  ).toBe(['RSA', 'EC', 'ENCRYPTED'].map((label, n) => `-----BEGIN ${label} PRIVATE KEY-----\n${n}.crt: OK\n`).join(''));
  write([
    `name: rekey, openssl_privatekey: { path: @/2.key, passphrase: other, ${P256} }`,
    ...chain('openssl_privatekey: { path: @/key, type: Ed25519 }', ['', '', '']),
  ]);
  const run = await project.play([], { env });
  expect(run.statuses()).toEqual({ rekey: 'changed', key: 'changed', request: 'failed' });
  expect(run.stdout).toContain('signing with an Ed25519 key before OpenSSL 3');
});

test('a key is not replaced because openssl fails, lacks its cipher, or finds it in another encoding', async () => {
  const { project, sh } = site([
    `name: DES, openssl_privatekey: { path: @/des, passphrase: open-sesame, ${P256} }, ignore_errors: true`,
    `name: DER, openssl_privatekey: { path: @/der, ${P256} }, ignore_errors: true`,
    `name: good, openssl_privatekey: { path: @/good, ${P256} }, ignore_errors: true`,
    `name: forced, openssl_privatekey: { path: @/good, size: 1, force: true }, ignore_errors: true`,
  ]);
  await sh(`umask 077; openssl ecparam -name prime256v1 -genkey -noout >good; openssl pkey -in good -outform DER >der
    openssl ec -in good -des -provider legacy -provider default -passout pass:open-sesame >des`);
  const state = () => sh('ls -A; sha256sum *');
  const before = await state();
  expect((await project.play()).statuses()).toEqual({ DES: 'failed', DER: 'failed', good: 'ok', forced: 'failed' });
  project.write({ 'bin/openssl': '#!/bin/sh\necho out of order >&2; exit 1\n' });
  expect((await project.play()).task('good').result?.msg).toContain('openssl does not work on this host');
  expect(await state()).toBe(before);
});

test("no secret is in a command line or the output, and a folder's default access list opens no key", async () => {
  const spy = (program: string) => `#!/bin/sh
echo "$*" >>"$HOME/commands"; find "$HOME/../project/host" -name '.runner-*' -printf '%m\\n' >>"$HOME/modes"
exec /usr/bin/${program} "$@"\n`;
  const { project, sh } = site(
    [
      `openssl_privatekey: { path: @/key, passphrase: open-sesame, ${P256} }`,
      `openssl_csr: { path: @/csr, privatekey_path: @/key, ${LOCKED}, CN: web, mode: "0600" }`,
      'openssh_keypair: { path: @/id, type: ed25519, passphrase: open-sesame, mode: "0600" }',
      'htpasswd: { path: @/users, name: a, password: open-sesame, mode: "0600" }',
    ],
    Object.fromEntries(['openssl', 'ssh-keygen', 'setsid'].map((program) => [`bin/${program}`, spy(program)])),
  );
  await sh('setfacl -d -m u:nobody:r,o:r .');
  const { stdout, stderr } = (await project.play(['-vvv', '--diff'])).succeeded();
  const commands = project.read('../home/commands');
  expect(commands).toMatch(/genpkey[^]*dgst[^]*ed25519/);
  expect(commands + stdout + stderr).not.toMatch(/open-sesame|PRIVATE KEY|\$apr1/);
  expect(new Set(project.read('../home/modes').trim().split('\n'))).toEqual(new Set(['600']));
  expect(await sh('stat -c %a key id')).toBe('600\n600\n');
});
