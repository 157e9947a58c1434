import fs from 'node:fs';
import { expect, test } from 'vitest';
import { loadSettings } from '../../../src/config/settings.ts';
import { SETTINGS } from '../../../src/config/table.ts';
import { locate } from '../../../src/errors/source.ts';
import { playbook, scratchProject } from '../../support/project.ts';

function load(files, env = {}, prepare = (_project) => {}) {
  const project = scratchProject(files);
  const warnings = [];
  fs.chmodSync(project.dir, 0o755);
  prepare(project);
  const settings = loadSettings({
    env: { HOME: project.home, ...env },
    cwd: project.dir,
    warn: (one) => warnings.push(one),
  });
  return { project, settings, warnings };
}

test('defaults, with paths under the home folder', () => {
  const { project, settings } = load({ 'ansible.cfg': '' });
  expect(settings.get('DEFAULT_FORKS')).toBe(5);
  expect(settings.get('DEFAULT_REMOTE_USER')).toBeUndefined();
  expect(settings.get('DEFAULT_ROLES_PATH')[0]).toBe(`${project.home}/.ansible/roles`);
  expect(load({ 'ansible.cfg': '' }, { ANSIBLE_HOME: '/srv/a' }).settings.get('COLLECTIONS_PATHS')[0]).toBe(
    '/srv/a/collections',
  );
});

const CLEAN =
  '# note\n[defaults]\nForks: 7 ; why\nansible_managed = "Géré # 管理"\n[tags]\nrun = a,\n  "b"\n[ssh_connection]\nssh_args = -o A=%h\n';

test.each([
  ['clean', CLEAN],
  ['with a byte order mark', `\uFEFF${CLEAN}`],
  ['with CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['with no final newline', CLEAN.trimEnd()],
])('ansible.cfg, %s', (_, text) => {
  const { settings, warnings } = load({ 'ansible.cfg': text });
  const values = ['DEFAULT_FORKS', 'DEFAULT_MANAGED_STR', 'TAGS_RUN', 'SSH_ARGS'].map((name) => settings.value(name));
  expect([values, warnings]).toEqual([[7n, 'Géré # 管理', ['a', 'b'], '-o A=%h'], []]);
});

test.each([
  ['UTF-16', Buffer.from(`\uFEFF${CLEAN}`, 'utf16le')],
  ['UTF-16 with no mark', Buffer.from('[defaults]\n', 'utf16le')],
  ['Latin-1', Buffer.from('[defaults]\n# é\n', 'latin1')],
])('ansible.cfg in %s is refused', (_, bytes) => {
  expect(() => load({ 'ansible.cfg': bytes })).toThrow(expect.objectContaining({ code: 'not-utf8' }));
});

test('the environment beats the file, and options beat both', () => {
  const { settings } = load({ 'ansible.cfg': '[defaults]\nforks=7\ntimeout=3\n' }, { ANSIBLE_FORKS: '8' });
  expect(settings.get('DEFAULT_FORKS')).toBe(8);
  const changed = settings.with({ DEFAULT_FORKS: 9, DEFAULT_TIMEOUT: undefined });
  expect([changed.get('DEFAULT_FORKS'), changed.get('DEFAULT_TIMEOUT'), settings.get('DEFAULT_FORKS')]).toEqual([
    9, 3, 8,
  ]);
});

test('paths are relative to the file that names them, or else to the working folder', () => {
  const files = {
    'conf/ansible.cfg': '[defaults]\nroles_path = roles:~/r:$TOP/r\ninventory = a, b\n',
    'ansible.cfg': '[broken',
  };
  const { project, settings } = load(files, { ANSIBLE_CONFIG: 'conf', TOP: '/srv', ANSIBLE_LIBRARY: 'lib' });
  expect(settings.value('CONFIG_FILE')).toBe(project.path('conf/ansible.cfg'));
  expect(settings.get('DEFAULT_ROLES_PATH')).toEqual([project.path('conf/roles'), `${project.home}/r`, '/srv/r']);
  expect(settings.get('DEFAULT_HOST_LIST')).toEqual([project.path('conf/a'), project.path('conf/b')]);
  expect(settings.get('DEFAULT_MODULE_PATH')).toEqual([project.path('lib')]);
});

test('a file in a folder that anyone can write to is passed over for the one at home', () => {
  const files = { 'ansible.cfg': '[defaults]\nforks=1\n', '../home/.ansible.cfg': '[defaults]\nforks=2\n' };
  const { settings, warnings } = load(files, {}, ({ dir }) => fs.chmodSync(dir, 0o777));
  expect([settings.get('DEFAULT_FORKS'), warnings.map(({ code }) => code)]).toEqual([2, ['settings-file-unsafe']]);
});

test('settings that cannot matter are listed, and doubtful ones draw a warning', () => {
  const text = '[defaults]\nnocows=1\nstrategy=mitogen_free\nforce_handlers = yes # why\n[runner]\njurnal=no\n';
  const { settings, warnings } = load({ 'ansible.cfg': text }, { ANSIBLE_PIPELINING: '1' });
  expect(settings.unread['passed-over']).toEqual(['[defaults] nocows', 'ANSIBLE_PIPELINING']);
  expect([settings.get('DEFAULT_STRATEGY'), settings.get('DEFAULT_FORCE_HANDLERS')]).toEqual(['free', false]);
  expect(warnings.map(({ code, at }) => [code, locate(at).line])).toEqual([
    ['bad-setting', 4],
    ['unknown-setting', 6],
  ]);
  expect([settings.value('DEFAULT_REMOTE_USER'), settings.value('constructor')]).toEqual([null, undefined]);
});

test.each([
  ['[connection]\nssh_agent = auto', /ssh_agent = auto is not supported/],
  ['[runner]\nansible_version = 9.1.0', /is not a release of ansible-core that runner knows/],
  ['[defaults]\nrun_vars_plugins = never', /run_vars_plugins = never is not supported/],
  ['[inventory_plugin_yaml]\nyaml_valid_extensions = .yml', /yaml_valid_extensions = .yml is not supported/],
  ['[defaults]\nforks = many', /not a whole number/],
  ['[defaults]\nforks = 0', /less than 1/],
  ['[defaults]\nforks = 1\nforks = 2', /set twice/],
  ['[defaults]\nforks', /key = value/],
  ['forks = 1', /no section/],
])('%j is refused at its last line', (text, message) => {
  const at = expect.objectContaining({ end: text.length });
  expect(() => load({ 'ansible.cfg': text })).toThrow(
    expect.objectContaining({ message: expect.stringMatching(message), at }),
  );
});

test('the manual names every key and variable', () => {
  const manual = fs.readFileSync(new URL('../../../docs/generated/settings.md', import.meta.url), 'utf8');
  const names = Object.values(SETTINGS).flatMap(({ keys, variables }) => [...keys, ...variables]);
  expect(names.filter((name) => !manual.includes(`\`${name.replace(/^defaults\./, '')}\``))).toEqual([]);
});

test('defaults that are spelt out, as by "ansible-config init", are accepted', () => {
  const text = `
    [defaults]
    allow_broken_conditionals=False
    inventory=['/etc/ansible/hosts']
    jinja2_extensions=[]
    remote_port=
    gather_subset=
    gather_timeout=
    module_ignore_exts=.pyc, .pyo, .swp, .bak, ~, .rpm, .md, .txt, .rst, .yaml, .yml, .ini
    python_module_rlimit_nofile=0
    [paramiko_connection]
    look_for_keys=True
    host_key_auto_add=False
    [inventory_plugin_yaml]
    yaml_valid_extensions=.yaml, .yml, .json
    [url_lookup]
    ca_path=
    [vars_host_group_vars]
    stage=
  `;
  const { settings, warnings } = load({ 'ansible.cfg': text });
  const unset =
    'DEFAULT_REMOTE_PORT DEFAULT_GATHER_SUBSET PYTHON_MODULE_RLIMIT_NOFILE PARAMIKO_LOOK_FOR_KEYS LOOKUP_URL_CA_PATH';
  expect(unset.split(' ').filter((name) => settings.value(name) !== null)).toEqual([]);
  expect([settings.get('DEFAULT_HOST_LIST'), settings.get('DEFAULT_JINJA2_EXTENSIONS'), warnings]).toEqual([
    ['/etc/ansible/hosts'],
    [],
    [],
  ]);
});

test('a setting for Python modules, collections or podman does not stop a run that has none', async () => {
  const project = scratchProject({
    'ansible.cfg':
      '[defaults]\npython_module_rlimit_nofile=4096\npodman_timeout=9\ncollections_on_ansible_version_mismatch=error\nmodule_strict_utf8_response=no\n',
    'collections/ansible_collections/acme/shop/plugins/modules/order.sh': '#!/bin/sh\necho {}\n',
    'site.yml': playbook(`
      - { name: native, ping: }
      - { name: podman, ping: , vars: { ansible_connection: podman }, ignore_errors: true }
      - { name: collection, acme.shop.order: }
    `),
  });
  const run = await project.play();
  expect(run.task('native').status).toBe('ok');
  expect(run.task('podman').result?.msg).toContain('podman_timeout is not supported');
  expect(run.task('collection').result?.msg).toContain('version_mismatch = error is not supported');
});

test('module_ignore_exts hides a module, and the order is the playbook, -M, a role, the setting', async () => {
  const says = (text) => `#!/bin/sh\necho '{"msg": "${text}"}'\n`;
  const project = scratchProject({
    'library/who.new': says('ignored'),
    'library/who.sh': says('playbook'),
    'other/who.sh': says('other'),
    'other/whose.sh': says('other'),
    'roles/app/library/whose.sh': says('role'),
    'site.yml': playbook('[{ who: }, { whose: }]', { roles: ['app'] }),
  });
  const answers = async (args, env) => {
    const run = await project.play(['-v', ...args], { env: { ANSIBLE_MODULE_IGNORE_EXTS: '.new', ...env } });
    return ['who', 'whose'].map((name) => run.task(name).result?.msg);
  };
  expect(await answers([], { ANSIBLE_LIBRARY: 'other' })).toEqual(['playbook', 'role']);
  expect(await answers(['-M', 'other'], {})).toEqual(['playbook', 'other']);
});
