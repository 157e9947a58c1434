// Molecule and ansible-lint, on a project with a TypeScript module.
import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { expect, test } from 'vitest';
import { example, filesOn } from '../../support/manual.ts';
import { installShims } from '../../support/shims.ts';
import { condaTool, playbook, scratchProject } from '../support/lab.ts';

const MODULE = { 'modules/git_setting.ts': filesOn('docs/guides/writing-modules.md')['modules/git_setting.ts']! };

test('"molecule test" passes for a role, and names the task that is not idempotent', async () => {
  const file = '{{ lookup("env", "MOLECULE_EPHEMERAL_DIRECTORY") }}/gitconfig';
  const project = scratchProject({
    ...MODULE,
    'meta/main.yml': 'galaxy_info: { namespace: acme, role_name: author }',
    'tasks/main.yml': `- git_setting: { file: '${file}', key: user.name, value: Ada }`,
    'vendor/kit/galaxy.yml': '{ namespace: acme, name: kit, version: 1.0.0, readme: README.md, authors: [a] }',
    'vendor/kit/roles/greet/tasks/main.yml': '- debug:',
    'molecule/default/collections.yml': 'collections: [vendor/kit]',
    'molecule/default/molecule.yml': `
      platforms: [{ name: instance }]
      driver: { name: default, options: { managed: false, ansible_connection_options: { ansible_connection: local } } }
    `,
    'molecule/default/converge.yml': '- { hosts: all, roles: [acme.author, acme.kit.greet] }',
    'molecule/default/verify.yml': playbook(`- assert: { that: '"Ada" in lookup("file", file)' }`, { vars: { file } }),
  });
  await installShims(project, `${path.dirname(condaTool('molecule'))}:${process.env.PATH}`);
  const run = (await project.run(['bash', '-c', example('docs/tools.md', 'molecule test')])).succeeded();
  expect(run.stdout + run.stderr).toContain('acme.kit:1.0.0 was installed successfully');
  const plain = stripVTControlCharacters(run.stdout);
  expect(plain.match(/(?<=instance +: )ok=\d+ +changed=\d+/g)?.map((line) => line.split(/ +/))).toEqual([
    ['ok=3', 'changed=1'],
    ['ok=3', 'changed=0'],
    ['ok=1', 'changed=0'],
  ]);

  project.write({ 'tasks/main.yml': '- { name: always, command: "true" }' });
  const again = await project.run(['molecule', 'test']);
  expect(again.status).not.toBe(0);
  expect(again.stdout + again.stderr).toMatch(/=> acme\.author : always/);
});

test('ansible-lint accepts a playbook that uses a TypeScript module, once that is listed', async () => {
  const project = scratchProject({
    ...MODULE,
    'site.yml': `
      ---
      - name: Site
        hosts: all
        tasks:
          - name: Set the author
            git_setting:
              file: "{{ playbook_dir }}/gitconfig"
              key: user.name
              value: Ada
    `,
  });
  const env = { PATH: `${path.dirname(condaTool('ansible-lint'))}:${process.env.PATH}` };
  const lint = () => project.run(['ansible-lint', '--offline', '--nocolor', 'site.yml'], { env });
  expect((await lint()).stdout).toContain('unknown-module');
  project.write({ '.ansible-lint': example('docs/tools.md', 'mock_modules') });
  (await lint()).succeeded();
  // What ansible-lint leaves behind does not take the module's place.
  expect((await project.play()).succeeded().recap.a.changed).toBe(1);
  expect(project.read('gitconfig')).toContain('Ada');
});
