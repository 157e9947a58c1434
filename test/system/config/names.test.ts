// Holds our lists of settings against the real Ansible's, so that a new name cannot go unnoticed.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { unreadKindOf } from '../../../src/config/other-names.ts';
import { SETTINGS } from '../../../src/config/table.ts';
import { rig } from '../../unit/host/support.ts';
import { ansibleTool, scratchProject } from '../support/lab.ts';

/** Options of these are read only once the plugin is asked for, which runner refuses. */
const REFUSED_PLUGINS = ['runas', 'psrp', 'winrm', 'cmd', 'powershell'];

/** The plugins from collections that runner stands in for. `ansible-config` leaves them out. */
const FROM_COLLECTIONS = {
  become: ['community.general.doas'],
  connection: [
    'community.docker.docker',
    'containers.podman.podman',
    'kubernetes.core.kubectl',
    'community.general.chroot',
  ],
};

/** Variables of options that have no key or environment variable, and that only tune Ansible's own machinery. */
const PASSED_OVER_VARIABLES = [
  'ansible_local_become_strip_preamble',
  'ansible_local_become_success_timeout',
  'ansible_podman_ignore_mount_errors',
  // It switches warnings off, and the setting of the same name does so here.
  'ansible_deprecation_warnings',
  // It only hides lines, as the setting of the same name does here.
  'ansible_display_skipped_hosts',
];

interface Declared {
  ini?: { section: string; key: string }[];
  env?: object[];
  vars?: object[];
}

interface Option {
  plugin?: string;
  names: string[];
  variables: string[];
}

function optionsOf(version): Option[] {
  const { dir, home } = scratchProject();
  const ask = (program, ...args) =>
    JSON.parse(
      execFileSync(ansibleTool(program, version), args, {
        cwd: dir,
        env: { HOME: home, PATH: process.env.PATH, LC_ALL: 'C.UTF-8' },
        maxBuffer: 2 ** 26,
        stdio: ['ignore', 'pipe', 'ignore'],
      }).toString(),
    );
  const { PLUGINS, GALAXY_SERVERS: _, ...base } = ask('ansible-config', 'list', '-t', 'all', '--format', 'json');
  const documented = Object.entries(FROM_COLLECTIONS).flatMap(([type, names]) =>
    Object.entries<{ doc: { options: object } }>(ask('ansible-doc', '-t', type, '--json', ...names)).map(
      ([name, { doc }]) => [name, doc.options],
    ),
  );
  expect(documented).toHaveLength(5);
  const plugins = [[undefined, base], ...Object.values<object>(PLUGINS).flatMap(Object.entries), ...documented];
  // Ansible keeps the names that start with an underscore for its own tests.
  const named = (entries) => (entries ?? []).map(({ name }) => name).filter((name) => !name.startsWith('_'));
  return plugins.flatMap(([plugin, options]) =>
    Object.values<Declared | null>(options ?? {}).map((option) => ({
      plugin,
      names: [...(option?.ini ?? []).map(({ section, key }) => `${section}.${key}`), ...named(option?.env)],
      variables: named(option?.vars).filter((name) => name.startsWith('ansible_')),
    })),
  );
}

/** The variables that runner asks for on its way to a host, by any connection and become method. */
async function connectionVariables() {
  const asked = new Set<string>();
  for (const connection of ['ssh', 'paramiko', 'local', 'docker', 'podman', 'kubectl', 'chroot']) {
    for (const method of ['sudo', 'su', 'doas']) {
      const given = { ansible_connection: connection, ansible_become_method: method, ansible_become_user: 'app' };
      const variable = (name) => (asked.add(name), given[name]);
      const { host } = rig({}, { passwords: { connection: 'hunter2' } });
      await host({ variable, keywords: { become: true } }).route();
    }
  }
  return asked;
}

const READ = new Set(Object.values(SETTINGS).flatMap(({ keys, variables }) => [...keys, ...variables]));

describe.each(['2.22', '2.20', '2.14'])('Ansible %s', (version) => {
  let listed: Option[] | undefined;
  const options = () => (listed ??= optionsOf(version));

  test('each key and environment variable is read, refused or known not to matter', () => {
    const names = new Set(options().flatMap((option) => option.names));
    expect(names.size).toBeGreaterThan(500);
    expect([...names].filter((name) => !READ.has(name) && !unreadKindOf(name))).toEqual([]);
  });

  test("no callback's option is said not to matter", () => {
    const names = options().flatMap((one) => (/^(default|minimal|junit|tree)$/.test(one.plugin!) ? one.names : []));
    expect(names).toContain('ANSIBLE_CHECK_MODE_MARKERS');
    expect(names.filter((name) => !READ.has(name) && unreadKindOf(name) !== 'callback')).toEqual([]);
  });

  test('each variable is read, refused or known not to matter', async () => {
    const asked = await connectionVariables();
    const source = ['src', 'modules']
      .flatMap((top) => readdirSync(top, { recursive: true, encoding: 'utf8' }).map((path) => `${top}/${path}`))
      .filter((path) => path.endsWith('.ts'))
      .map((path) => readFileSync(path, 'utf8'))
      .join('\n');
    const isRead = (name) =>
      asked.has(name) ||
      // The bridge makes this name from a module's `#!` line.
      name === 'ansible_python_interpreter' ||
      source.includes(`ariable('${name}')`) ||
      (name.startsWith('ansible_lookup_url_') && READ.has(name.toUpperCase()));
    const open = options()
      .filter(({ plugin }) => !REFUSED_PLUGINS.includes(plugin!))
      .filter(({ names }) => !names.some((name) => !READ.has(name) && unreadKindOf(name) === 'passed-over'))
      .flatMap(({ variables }) => variables);
    expect(open).toContain('ansible_sudo_user');
    expect(open.filter((name) => !isRead(name) && !PASSED_OVER_VARIABLES.includes(name))).toEqual([]);
  });
});
