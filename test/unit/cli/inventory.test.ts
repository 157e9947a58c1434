import { test } from 'vitest';
import { encrypt } from '../../../src/vault/cipher.ts';
import { dedent, scratchProject } from '../../support/project.ts';

const SEALED = encrypt(Buffer.from('swordfish'), Buffer.from('example'));

const project = scratchProject({
  inventory: 'lone\n[web]\nw1 port=80\nw2\n[prod:children]\nweb\n[prod:vars]\nurl={{ port }}\n',
  'other/host_vars/w2.yml': `raw: !unsafe '{{ x }}'\nword: !vault |\n${SEALED.replace(/^(?=.)/gm, '  ')}`,
});

async function show(line, source = 'inventory') {
  return (await project.runner(['inventory', '-i', source, ...line.split(' ')])).succeeded().stdout;
}

test.concurrent('--list gives hosts all their variables, as written', async ({ expect }) => {
  expect(JSON.parse(await show('--list --limit w1 -e more=1'))).toEqual({
    _meta: { hostvars: { w1: { more: '1', port: 80, url: '{{ port }}' } }, profile: 'inventory_legacy' },
    all: { children: ['ungrouped', 'prod'] },
    prod: { children: ['web'] },
    web: { hosts: ['w1'] },
  });
});

test.concurrent('--host keeps vaults shut and marks unsafe text', async ({ expect }) => {
  expect(JSON.parse(await show('--host w2 --playbook-dir other'))).toEqual({
    raw: { __ansible_unsafe: '{{ x }}' },
    url: '{{ port }}',
    word: { __ansible_vault: SEALED },
  });
});

test.concurrent('--graph draws a group', async ({ expect }) => {
  expect(await show('--graph web --vars')).toBe(
    dedent(`
      @web:
        |--w1
        |  |--{port = 80}
        |  |--{url = {{ port }}}
        |--w2
        |  |--{url = {{ port }}}
    `),
  );
});

test.concurrent('an export reads back as the same inventory', async ({ expect }) => {
  await show('--list --yaml --export --output copy.yml');
  expect(await show('--list', 'copy.yml')).toBe(await show('--list'));
});

test.concurrent.for([
  ['--graph webs', 'Did you mean "web"?'],
  ['--host web', 'matches 2'],
  ['--yaml', '--list, --graph or --host'],
])('%s is refused', async ([line, said], { expect }) => {
  const { status, stderr } = await project.runner(['inventory', '-i', 'inventory', ...line.split(' ')]);
  expect([status, stderr]).toEqual([5, expect.stringContaining(said)]);
});

test('--output takes no format for the name of a file, except under the name of ansible-inventory', async ({
  expect,
}) => {
  const project = scratchProject();
  const refused = await project.runner(['inventory', '-i', 'inventory', '--list', '--output', 'json']);
  expect([refused.stderr, project.exists('json')]).toEqual([expect.stringContaining('write ./json'), false]);
  (await project.runner(['shims', 'bin'])).succeeded();
  (
    await project.run([project.path('bin/ansible-inventory'), '-i', 'inventory', '--list', '--output', 'json'])
  ).succeeded();
  expect(project.exists('json')).toBe(true);
});
