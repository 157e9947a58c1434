import fs from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { FILES, httpRows, withLogin } from '../../support/http-rows.ts';
import { outputOf } from '../../support/process.ts';
import { serve } from '../../support/serve.ts';
import { LOGIN, startProxy, startWebServer } from '../../support/web-server.ts';
import { bootHost, CONTROLLER_ADDRESS as address, scratchProject } from '../support/lab.ts';
import { prepares, prints, says, tablePlaybook, type Row } from '../../support/task-table.ts';
import { makeCertificate, playRows } from './support.ts';

test.each([
  ['curl', { image: 'no-python', packages: ['curl'] }],
  ['bash and openssl', { image: 'no-python', packages: [] }],
  ['BusyBox', { image: 'busybox', packages: [] }],
] as const)('get_url and uri through %s', async (_, { image, packages }) => {
  const [host, tls] = await Promise.all([bootHost({ image, packages: [...packages] }), makeCertificate()]);
  const servers = await Promise.all([
    startWebServer({ address, files: FILES }),
    startWebServer({ address, tls }),
    startWebServer({ address, tls: { ...tls, ca: tls.cert, requestCert: true } }),
    startProxy(address),
  ]);
  onTestFinished(() => servers.forEach((server) => server.close()));
  const [plain, secure, mutual, proxy] = servers;
  fs.writeFileSync(host.path('/root/both.pem'), Buffer.concat([tls.cert, tls.key]));
  fs.appendFileSync(host.path('/etc/hosts'), `${address} other.example.com\n`);
  const ca_path = '/root/both.pem';
  const uri = (url: string, args = {}) => ({ uri: { url: `${url}/echo`, ...args } });
  const tlsRows: Row[] = [
    ['unknown authority', uri(secure.url), 'failed', says('CERTIFICATE_VERIFY_FAILED')],
    ['known authority', uri(secure.url, { ca_path }), 'ok'],
    [
      'other name',
      uri(secure.url.replace(address, 'other.example.com'), { ca_path }),
      'failed',
      says('CERTIFICATE_VERIFY_FAILED'),
    ],
    ['unverified', uri(secure.url, { validate_certs: false }), 'ok'],
    ['no client certificate', uri(mutual.url, { ca_path }), 'failed', { status: -1 }],
    ['client certificate', uri(mutual.url, { ca_path, client_cert: ca_path }), 'ok'],
    ['tunnel refused', { ...uri(secure.url, { ca_path }), environment: { https_proxy: proxy.url } }, 'failed'],
    ['tunnel', { ...uri(secure.url, { ca_path }), environment: { https_proxy: withLogin(proxy.url) } }, 'ok'],
  ];
  const run = await playRows(host, [
    prepares('folder', 'mkdir /root/out'),
    ...httpRows(plain.url, proxy.url, '/root/out'),
    ...(image === 'busybox'
      ? [['no TLS', uri(secure.url), 'failed', says('needs curl or openssl')] satisfies Row]
      : tlsRows),
    ['port', { wait_for: { port: 22, search_regex: '^SSH-' } }, 'ok'],
    ['closed port', { wait_for: { port: 23, state: 'stopped', timeout: 0 } }, 'ok'],
    [
      'drained',
      { wait_for: { host: '0.0.0.0', port: 22, state: 'drained', exclude_hosts: [address], timeout: 0 } },
      'ok',
    ],
  ]);
  expect(run.status).toBe(0);
});

test('git keeps a login out of command lines, and in the clone', async () => {
  const host = await bootHost({ image: 'no-python', packages: ['git'] });
  const { dir } = scratchProject();
  const make = 'git init -qb main && git -c user.name=Ann -c user.email=ann@example.com commit -q --allow-empty -m one';
  await outputOf(['sh', '-c', `${make} && git update-server-info`], { cwd: dir });
  const commandLines: string[] = [];
  const site = await serve(({ url = '', headers }, response) => {
    const file = dir + url.replace(/\?.*/, '');
    if (headers.authorization !== `Basic ${btoa(`${LOGIN.user}:${LOGIN.password}`)}`) {
      response.writeHead(401, { 'WWW-Authenticate': 'Basic realm="git"' }).end();
      return;
    }
    void host.sh('ps -eww -o args').then((listing) => {
      commandLines.push(listing);
      response.writeHead(fs.existsSync(file) ? 200 : 404).end(fs.existsSync(file) ? fs.readFileSync(file) : '');
    });
  }, address);
  const repo = withLogin(`${site}/.git`);
  await playRows(host, [
    ['no login', { git: { repo: `${site}/.git`, dest: '/srv/app' } }, 'failed'],
    ['first', { git: { repo, dest: '/srv/app' } }, 'changed'],
    ['second', { git: { repo, dest: '/srv/app' } }, 'ok', { remote_url_changed: false }],
  ]);
  expect(await host.sh('git -C /srv/app config remote.origin.url')).toBe(`${repo}\n`);
  expect(commandLines.join('')).toContain('remote-http');
  expect(commandLines.join('')).not.toContain('sesame');
});

test('reboot restarts a host and waits for it', async () => {
  const host = await bootHost({ image: 'no-python' });
  const run = await playRows(host, [
    prepares('mark', 'touch /run/mark'),
    ['check', { reboot: {}, check_mode: true }, 'changed'],
    ['no program', { reboot: { search_paths: ['/nowhere'] } }, 'failed', says('Unable to find command')],
    ['refused', { reboot: { reboot_command: 'false' } }, 'failed', { rebooted: false }],
    ['never goes down', { reboot: { reboot_command: 'true', reboot_timeout: 2 } }, 'failed', says('Timed out')],
    prints('still up', 'ls /run/mark', '/run/mark'),
    ['reboot', { reboot: {} }, 'changed', { rebooted: true }],
    prints('fresh', 'test -e /run/mark || echo gone', 'gone'),
  ]);
  expect(run.status).toBe(0);
  await host.sh("systemctl stop ssh && systemd-run sh -c 'sleep 2; systemctl start ssh'");
  await playRows(host, [['back', { wait_for_connection: { timeout: 120 } }, 'ok']]);
  await host.stop();
  const rows: Row[] = [['gone', { wait_for_connection: { timeout: 2, connect_timeout: 1 } }, 'failed']];
  const late = await scratchProject({ inventory: host.inventoryLine(), 'site.yml': tablePlaybook(rows) }).play();
  expect(late.task('gone')).toMatchObject({ status: 'failed', result: says('timed out waiting') });
});

test('reboot refuses a local connection', async () => {
  // Were the refusal lost, check mode and this command would still restart nothing.
  const rows: Row[] = [['local', { reboot: { reboot_command: 'false' }, check_mode: true }, 'failed']];
  const run = await scratchProject({ 'site.yml': tablePlaybook(rows) }).play();
  expect(run.task('local')).toMatchObject({ status: 'failed', result: says('local connection') });
});
