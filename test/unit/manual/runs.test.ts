// The manual's playbooks, templates, settings and code that need no other host, run as they are written.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { FakeEc2 } from '../../support/fake-ec2.ts';
import { example, EXAMPLES, filesOn, readOwnFile, ROOT } from '../../support/manual.ts';
import { playbook, scratchProject, type Files } from '../../support/project.ts';
import { check } from '../check/support.ts';

function withRunnerInstalled(files: Files) {
  const project = scratchProject({ ...files, 'node_modules/': '' });
  fs.symlinkSync(ROOT, project.path('node_modules/playbook-runner'));
  return project;
}

test.concurrent('a block that loops', async () => {
  const run = await scratchProject({ 'site.yml': example('docs/playbooks.md', 'loop: [api, worker]') }).play();
  expect(run.succeeded().recap.a).toMatchObject({ changed: 4, rescued: 0 });
});

test.concurrent("a variable that reads itself, and a template's first line", async () => {
  const project = scratchProject({
    'group_vars/all.yml': example('docs/templates.md', 'database.host'),
    'url.j2': `#jinja2: lstrip_blocks: True, variable_start_string: '[%', variable_end_string: '%]'\n  {% if true %}\n[% database.url %] {{ kept }}\n  {% endif %}\n`,
    'site.yml': playbook('- template: { src: url.j2, dest: "{{ playbook_dir }}/url" }'),
  });
  (await project.play()).succeeded();
  expect(project.read('url')).toBe('postgres://db1/app {{ kept }}\n');
});

test.concurrent("the reference's examples of modules that change nothing and name no path", async () => {
  const modules = /^- (add_host|assert|debug|group_by|ping|set_fact|set_stats|gather_facts|validate_argument_spec):/;
  const texts = EXAMPLES.filter(({ page, text }) => page === 'docs/reference.md' && modules.test(text));
  const vars = { created: { name: 'new' }, workers: 2, port: 80 };
  const site = playbook(texts.map(({ text }) => text).join(''), { gather_facts: true, vars });
  const run = await scratchProject({ 'site.yml': site }).play();
  expect(run.succeeded().recap.a).toMatchObject({ ok: 10 });
});

test.concurrent('bridge_modules takes a module away from runner', async () => {
  const project = scratchProject({
    'ansible.cfg': example('docs/bridge.md', 'bridge_modules'),
    'site.yml': playbook('- unarchive:\n- community.general.ini_file:\n- ping:'),
  });
  const { bridged, missing, tasks } = await check(project);
  expect([bridged.length + missing.length, tasks.native]).toEqual([2, 1]);
});

test.concurrent('the command that sudo gets', async () => {
  const project = scratchProject({
    'ansible.cfg': '[privilege_escalation]\nbecome_allow_same_user = true\n',
    'bin/sudo': `#!/bin/sh\nprintf '%s\\n' "$@" >"$HOME/words"\nexit 1\n`,
    'site.yml': playbook('- command: id', { become: true }),
  });
  await project.play([], { env: { PATH: `${project.path('bin')}:${process.env.PATH}` } });
  const words = project.read('../home/words').trimEnd().split('\n');
  const line = words.map((word) => (word.includes(' ') ? `'${word}'` : word)).join(' ');
  expect(`sudo ${line.replace(/started-\w+/, 'started-…')}\n`).toBe(example('docs/security.md', 'runner-started'));
});

test.concurrent('reserving capacity, from a stand-in for EC2', async () => {
  const ec2 = await FakeEc2.start({
    regions: { 'us-east-2': 'ab', 'us-west-2': 'ab' },
    capacity: (zone, type) => (zone === 'us-east-2a' && type === 'm5a.2xlarge' ? 0 : 9),
  });
  const project = scratchProject({
    'site.yml': `${example('docs/modules/agnosticd_odcr.md', 'register: capacity')}    - { name: show, debug: var=capacity }\n`,
  });
  const env = { AWS_ENDPOINT_URL: ec2.url };
  const run = await project.play(['-e', 'vault_key_id=dummykey vault_secret=dummysecret'], { env });
  const anyId = (text: string) => parse(text.replace(/cr-[\da-f]+/g, 'ID'));
  const shown = anyId(example('docs/modules/agnosticd_odcr.md', 'cancelled_ids'));
  expect(anyId(JSON.stringify(run.succeeded().task('show').result)).capacity).toMatchObject(shown);
});

const authored = filesOn('docs/guides/writing-modules.md', 'docs/extending.md');

test.concurrent('modules and filters of your own, from the command line and a program', async () => {
  const project = withRunnerInstalled({
    ...authored,
    inventory: 'b ansible_connection=local\na ansible_connection=local\n',
  });
  const tour = await project.runner(['play', 'tour.yml', '-i', 'inventory']);
  expect(tour.succeeded().recap.b).toMatchObject({ ok: 4 });
  expect([project.read('motd'), project.mode('motd')]).toEqual(['Hi!!\n', '0600']);
  project.write({ inventory: 'a ansible_connection=local' });
  expect((await project.run([process.execPath, 'deploy.mjs'])).succeeded().stdout).toBe('a ok\na changed\n');
  expect(project.read('gitconfig')).toContain("name = Ada O'Neill");
});

test.concurrent(
  'modules from an npm package, as TypeScript or ES modules, get the SDK of the runner that runs',
  async () => {
    const project = withRunnerInstalled({
      'ansible.cfg': example('docs/guides/writing-modules.md', 'library = '),
      'node_modules/acme-modules/package.json': '{"name": "acme-modules", "type": "module"}',
      'node_modules/acme-modules/modules/git_setting.js': authored['modules/git_setting.ts']!,
      'node_modules/acme-modules/modules/thing.ts': authored['modules/count_words.ts']!,
      'node_modules/acme-modules/node_modules/playbook-runner/index.js': 'throw new Error("the wrong copy")',
      'modules/renamed.ts': /`(export \{ default \}.*?)`/.exec(readOwnFile('docs/guides/writing-modules.md'))![1]!,
      'site.yml': `${authored['site.yml']}    - thing: text=a\n    - renamed: text=a\n`,
    });
    expect((await project.play()).succeeded().recap.a).toMatchObject({ ok: 4, changed: 1 });
  },
);
