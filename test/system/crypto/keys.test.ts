import fs from 'node:fs';
import { expect, test } from 'vitest';
import { bootHost, playbook, scratchProject } from '../support/lab.ts';

const TASKS = `
  - name: CA key
    openssl_privatekey: { path: /srv/pki/ca.key, type: ECC, curve: secp256r1, passphrase: "it's $ecret" }
  - name: CA request
    openssl_csr:
      { path: /srv/pki/ca.csr, privatekey_path: /srv/pki/ca.key, privatekey_passphrase: "it's $ecret", CN: CA, basic_constraints: "CA:TRUE" }
  - name: CA
    x509_certificate:
      path: /srv/pki/ca.crt
      provider: selfsigned
      csr_path: /srv/pki/ca.csr
      privatekey_path: /srv/pki/ca.key
      privatekey_passphrase: it's $ecret
  - name: key
    openssl_privatekey: { path: /srv/pki/web.key, type: "{{ type | default('Ed25519') }}", owner: deploy }
  - name: request
    openssl_csr: { path: /srv/pki/web.csr, privatekey_path: /srv/pki/web.key, CN: example.com }
  - name: certificate
    x509_certificate:
      path: /srv/pki/web.crt
      provider: ownca
      csr_path: /srv/pki/web.csr
      ownca_path: /srv/pki/ca.crt
      ownca_privatekey_path: /srv/pki/ca.key
      ownca_privatekey_passphrase: it's $ecret
  - name: SSH key
    openssh_keypair: { path: /srv/pki/id, type: ed25519, comment: ada }
  - name: users
    htpasswd: { path: /srv/pki/users, name: "{{ item }}", password: correct-horse }
    loop: [ada, bob]`;

test('keys and certificates are planned, applied, kept, rotated and undone on a host without Python', async () => {
  const host = await bootHost({ image: 'no-python', packages: ['openssl'] });
  await host.sh('mkdir /srv/pki');
  const project = scratchProject({
    inventory: host.inventoryLine('deploy'),
    'site.yml': playbook(TASKS, { become: true }),
  });
  const plan = (...args: string[]) =>
    project.runner(['plan', 'site.yml', '-i', 'inventory', '--out', 'saved', ...args]);
  const state = () => host.sh('cd /srv/pki; stat -c "%n %a %U" *; sha256sum *');
  const verify = 'cd /srv/pki; openssl verify -CAfile ca.crt -verify_hostname example.com web.crt';

  expect((await plan()).stdout).toContain('9 resources to change.');
  expect(await host.sh('ls -A /srv/pki')).toBe('');
  (await project.runner(['apply', 'saved'])).succeeded();
  expect(await host.sh(verify)).toBe('web.crt: OK\n');
  const first = await state();
  expect(first).toMatch(/^ca.key 600 root$[^]*^id 600 root$[^]*^web.key 600 deploy$/m);

  expect((await plan('-e', 'type=Ed448')).stdout).toContain('3 resources to change.');
  const rotation = (await project.runner(['apply', 'saved'])).succeeded();
  expect(rotation.recap[host.name]).toMatchObject({ ok: 8, changed: 3 });
  expect(await host.sh(`${verify}; openssl x509 -in web.crt -noout -text`)).toContain('ED448 Public-Key');
  (await project.runner(['undo'])).succeeded();
  expect(await state()).toBe(first);
});

test('a key that is replaced for a wrong passphrase is kept, and a password file is written where it is', async () => {
  const site = playbook(`
    - openssl_privatekey: { path: ./key, type: Ed25519, passphrase: '{{ word }}' }
    - htpasswd: { path: ./users, name: '{{ word }}', password: sesame, mode: '{{ mode }}' }`);
  const project = scratchProject({ 'site.yml': site });
  (await project.play(['-e', 'word=right mode=0644'])).succeeded();
  const key = project.read('key');
  // A second name follows the inode, as a container's mount of one file does.
  fs.linkSync(project.path('users'), project.path('mounted'));
  (await project.play(['-e', 'word=wrong mode=0640'])).succeeded();
  const backups = fs.readdirSync(project.dir).filter((name) => name.endsWith('~'));
  expect(backups.map((name) => [project.read(name), project.mode(name)])).toEqual([[key, '0600']]);
  expect([project.read('mounted').match(/^\w+/gm), project.mode('mounted')]).toEqual([['right', 'wrong'], '0640']);
});
