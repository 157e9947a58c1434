import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { collectionArchive, Galaxy } from '../../support/galaxy.ts';
import { serve } from '../../support/serve.ts';
import { installer } from './support.ts';

const BASE = 'collections: [acme.base]';
const stocked = async (authorization?: string) =>
  (await Galaxy.start(authorization)).addCollection('acme.base', '1.0.0');
const listing = (keys: string) => ({ 'ansible.cfg': `[galaxy]\nserver_list = hub\n[galaxy_server.hub]\n${keys}` });

test('the newest version on any listed server wins, and the earlier server wins a tie', async () => {
  const [first, second] = [await stocked('Token one'), await stocked('Token two')];
  second.addCollection('acme.base', '2.0.0').addRole('acme.web', '1.0');
  const files = {
    'ansible.cfg': `[galaxy]\nserver_list = a, b\n[galaxy_server.a]\nurl = ${first.url}/api/\ntoken = one\n[galaxy_server.b]\nurl = ${second.url}`,
  };
  const install = (list: string, options = {}) =>
    installer(first, files).install(list, { env: { ANSIBLE_GALAXY_SERVER_B_TOKEN: 'two' }, ...options });
  expect(await install('collections: ["acme.base:1.0.0"]')).toEqual(['acme.base 1.0.0']);
  expect([first, second].map(({ requests }) => requests.some(({ path }) => path.startsWith('/download')))).toEqual([
    true,
    false,
  ]);
  expect(await install(`roles: [acme.web]\n${BASE}`)).toEqual(['acme.web 1.0', 'acme.base 2.0.0']);
  expect(await install('collections: [{name: acme.base, source: a}]')).toEqual(['acme.base 1.0.0']);
  expect(await install(`collections: [{name: acme.base, source: "${first.url}/api"}]`)).toEqual(['acme.base 1.0.0']);
  expect(await install(BASE, { server: 'a' })).toEqual(['acme.base 1.0.0']);
});

test('a token comes from the flag or the saved file, and goes to its own server alone', async () => {
  const [galaxy, other] = [await stocked('Token secret'), await stocked()];
  galaxy.routes.set('/download/acme-base-1.0.0.tar.gz', (request, response) =>
    response.writeHead(302, { location: other.url + request.url }).end(),
  );
  await expect(installer(galaxy).install(BASE)).rejects.toThrow('answered with HTTP 401');
  expect(await installer(galaxy, { '../home/.ansible/galaxy_token': 'token: secret' }).install(BASE)).toHaveLength(1);
  expect(await installer(galaxy).install(BASE, { token: 'secret' })).toHaveLength(1);
  await installer(galaxy).install(`collections: [{name: acme.base, source: "${other.url}"}]`, { token: 'secret' });
  expect(new Set(other.requests.map(({ authorization }) => authorization))).toEqual(new Set([undefined]));
});

test('a name and password log in, from the settings or the URL, and are in no error', async () => {
  const galaxy = await stocked(`Basic ${btoa('ann:p@ss')}`);
  expect(
    await installer(galaxy, listing(`url = ${galaxy.url}\nusername = ann\npassword = p@ss`)).install(BASE),
  ).toHaveLength(1);
  const withLogin = galaxy.url.replace('//', '//ann:p%40ss@');
  expect(await installer(galaxy).install(BASE, { server: withLogin })).toHaveLength(1);
  await expect(installer(galaxy).install(`["${withLogin}/none.tar.gz?key=1"]`)).rejects.toMatchObject({
    message: `${galaxy.url}/none.tar.gz answered with HTTP 404`,
    at: undefined,
  });
});

test('auth_url trades the token for a short-lived one', async () => {
  const galaxy = await stocked('Bearer brief');
  const forms: string[] = [];
  const signOn = await serve(async (request, response) => {
    forms.push(await text(request));
    response.end('{"access_token": "brief", "expires_in": 900}');
  });
  await installer(galaxy, listing(`url = ${galaxy.url}\nauth_url = ${signOn}\ntoken = lasting`)).install(BASE);
  expect(forms).toEqual(['client_id=cloud-services&grant_type=refresh_token&refresh_token=lasting']);
});

test('client_secret asks for the scope of the console, and the type of the token is heeded', async () => {
  const galaxy = await stocked('Other brief');
  const forms: string[] = [];
  const signOn = await serve(async (request, response) => {
    forms.push(await text(request));
    response.end('{"access_token": "brief", "token_type": "Other"}');
  });
  const keys = `url = ${galaxy.url}\nauth_url = ${signOn}\nclient_id = me\nclient_secret = mine`;
  await installer(galaxy, listing(keys)).install(BASE);
  expect(forms).toEqual(['client_id=me&grant_type=client_credentials&client_secret=mine&scope=api.console']);
});

test.each(['up, down', 'down, up'])(
  'a server that is down is passed over if another has the collection: %s',
  async (list) => {
    const galaxy = await stocked();
    const down = await serve((_, response) => response.writeHead(403).end());
    const servers = `[galaxy_server.up]\nurl = ${galaxy.url}\n[galaxy_server.down]\nurl = ${down}`;
    const project = installer(galaxy, { 'ansible.cfg': `[galaxy]\nserver_list = ${list}\n${servers}` });
    expect(await project.install(BASE)).toEqual(['acme.base 1.0.0']);
    expect(JSON.stringify(project.warnings)).toContain('is passed over for acme.base');
    await expect(project.install('collections: [acme.other]')).rejects.toThrow('403');
  },
);

test('a busy server is asked again', async () => {
  const galaxy = await stocked();
  const statuses = [429, 200];
  galaxy.routes.set('/download/acme-base-1.0.0.tar.gz', (_, response) =>
    response.writeHead(statuses.shift()!).end(collectionArchive('acme.base', '1.0.0')),
  );
  expect(await installer(galaxy).install(BASE)).toEqual(['acme.base 1.0.0']);
  expect(statuses).toEqual([]);
});

test('a server or a setting that cannot work is named', async () => {
  const galaxy = await stocked();
  const page = await serve((_, response) => response.end('<html>'));
  const circle = await serve((_, response) => response.writeHead(302, { location: '/' }).end());
  const cut = await serve((request) => request.destroy());
  await expect(installer(galaxy).install(BASE, { server: page })).rejects.toThrow('is not a Galaxy server');
  await expect(installer(galaxy).install(BASE, { server: circle })).rejects.toThrow('redirects more than 10 times');
  await expect(installer(galaxy).install(BASE, { server: cut })).rejects.toThrow(`could not fetch ${cut}`);
  await expect(installer(galaxy).install(BASE, { server: 'hub' })).rejects.toThrow('is not an http or https URL');
  await expect(installer(galaxy, listing('token = x')).install(BASE)).rejects.toThrow('"hub" has no url');
  await expect(installer(galaxy).install(BASE, { env: { ANSIBLE_GALAXY_GPG_KEYRING: 'keys' } })).rejects.toThrow(
    'cannot verify signatures',
  );
});
