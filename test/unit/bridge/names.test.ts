import { describe, expect, test, vi } from 'vitest';
import { bundle } from '../../../src/bridge/modules/imports.ts';
import { BridgedModules } from '../../../src/bridge/names/modules.ts';
import { PluginPaths } from '../../../src/bridge/names/plugin-paths.ts';
import { loadSettings } from '../../../src/config/settings.ts';
import { findAnsibleInFiles } from '../../../src/project/ansible.ts';
import { ModuleLibrary } from '../../../src/project/modules/library.ts';
import { scratchProject } from '../../support/project.ts';
import { SITE_COLLECTIONS, STAND_IN_ANSIBLE, USES_ANSIBLE } from './support.ts';

const SHOP = 'collections/ansible_collections/acme/shop';

const project = scratchProject({
  ...STAND_IN_ANSIBLE,
  [`${SHOP}/meta/runtime.yml`]: `
    action_groups: { till: [sum] }
    plugin_routing:
      modules:
        sum: { redirect: acme.shop.total }
        ini: { redirect: community.general.ini_file }
        moved: { redirect: acme.away.moved }
        round: { redirect: acme.shop.round }
        gone: { tombstone: { warning_text: Use total. } }
      module_utils:
        old: { redirect: acme.site.shared }
  `,
  [`${SHOP}/plugins/modules/total.py`]: `
    from ansible_collections.acme.shop.plugins.module_utils.money import (  # (a remark)
        cents,
        coins as change,
    )
    try: from ..module_utils import old
    except ImportError: import os, ansible.module_utils.own
  `,
  [`${SHOP}/plugins/modules/ping.py`]: USES_ANSIBLE,
  [`${SHOP}/plugins/action/acted.py`]: '',
  [`${SHOP}/plugins/module_utils/money/__init__.py`]: 'from . import rates\n',
  [`${SHOP}/plugins/module_utils/money/rates.py`]: '',
  [`${SHOP}/plugins/module_utils/money/coins.py`]: '',
  [`${SHOP}/plugins/module_utils/unused.py`]: '',
  [`${SITE_COLLECTIONS}/acme/site/plugins/modules/deep/down.py`]: USES_ANSIBLE,
  [`${SITE_COLLECTIONS}/acme/site/plugins/module_utils/shared.py`]: '',
  'module_utils/own.py': '',
  'library/stat.sh': '#!/bin/sh\n',
  'library/notes.md': '',
  'action_plugins/audit.py': '',
});

function open(python: string, bridged: string[] = []) {
  const env = { HOME: project.home, RUNNER_BRIDGE_PYTHON: project.path(python) };
  const settings = loadSettings({ env, cwd: project.dir, warn: () => {} });
  const pluginPaths = new PluginPaths(settings, () => {});
  const never = () => Promise.reject(new Error('nothing is loaded'));
  const ours = ['ansible.builtin.ping', 'ansible.builtin.stat', 'community.general.ini_file', 'runner.cluster.audit'];
  const notices: string[] = [];
  const library = new ModuleLibrary({
    catalog: Object.fromEntries(ours.map((name) => [name, never])),
    bridge: new BridgedModules(pluginPaths, never),
    bridged,
    files: undefined as never,
    warn: () => {},
    notice: (text) => notices.push(text),
  });
  library.addBeside(project.dir);
  const where = (collections: string[] = []) => ({ collections, playbookFolder: project.dir });
  const meaning = (name: string, collections?: string[]) => {
    const entry = library.find(name, where(collections));
    return entry && [entry.origin, entry.name, ...(entry.lacks ?? [])].join(' ');
  };
  return { library, pluginPaths, where, meaning, notices };
}

describe('with Ansible installed', () => {
  const { library, pluginPaths, where, meaning, notices } = open('venv/bin/python');

  test.for<[string, string | undefined, string[]?]>([
    ['ping', 'builtin ansible.builtin.ping'],
    ['ping', 'bridge acme.shop.ping', ['acme.shop']],
    ['ping', 'builtin ansible.builtin.ping', ['acme.absent']],
    ['stat', 'bridge stat'],
    ['ansible.legacy.stat', 'bridge stat'],
    ['ansible.builtin.stat', 'builtin ansible.builtin.stat'],
    ['expect', 'bridge ansible.builtin.expect'],
    ['total', 'bridge acme.shop.total'],
    ['sum', 'bridge acme.shop.total', ['acme.absent', 'acme.shop']],
    ['acme.shop.acted', 'bridge acme.shop.acted'],
    ['acme.shop.ini', 'builtin community.general.ini_file'],
    ['acme.site.deep.down', 'bridge acme.site.deep.down'],
    ['acme.shop.moved', 'missing acme.away.moved acme.away'],
    ['portage', 'missing community.general.portage community.general'],
    ['anything', 'missing acme.absent.anything acme.absent', ['acme.absent']],
    ['acme.shop.round', undefined],
    ['acme.shop.constructor', undefined],
    ['notes', undefined],
    ['snap', undefined],
  ])('%s is %s', ([name, expected, collections]) => expect(meaning(name, collections)).toBe(expected));

  test.for([
    ['acme.shop.gone', 'Use total.'],
    ['include', 'Use include_tasks.'],
    ['acme.shop.totl', 'acme.shop.total'],
  ])('%s stops the run', ([name, hint]) => {
    expect(() => library.require(name!, where(), undefined)).toThrow(
      expect.objectContaining({ exitCode: 4, hint: expect.stringContaining(hint!) }),
    );
  });

  test("a cluster module wins over the project's plugin, and says so once", () => {
    expect([meaning('audit'), meaning('audit')]).toEqual(Array(2).fill('builtin runner.cluster.audit'));
    expect(notices).toHaveLength(1);
    expect(open('venv/bin/python', ['audit']).meaning('audit')).toBe('bridge audit');
  });

  test('action groups follow redirects and extend one another', () => {
    const isIn = (name: string, group: string) => library.isInGroup(library.find(name, where())!, group, where());
    expect([isIn('total', 'acme.shop.till'), isIn('total', 'till'), isIn('acme.shop.ping', 'till')]).toEqual([
      true,
      true,
      false,
    ]);
  });

  test('a module takes along what it imports, and no more', () => {
    const module = { name: 'acme.shop.total', path: project.path(`${SHOP}/plugins/modules/total.py`) };
    const paths = [...bundle(module, pluginPaths, pluginPaths.ansible!, new Map()).files.keys()];
    const short = paths.map((path) => path.replace(/^ansible_collections\/acme\/(\w+)\/plugins\//, '$1:'));
    expect(short.filter((path) => /:.*\/.*[^_]\.py$|own|old/.test(path)).toSorted()).toEqual([
      'ansible/module_utils/own.py',
      'shop:module_utils/money/coins.py',
      'shop:module_utils/money/rates.py',
      'shop:module_utils/old/__init__.py',
      'shop:modules/total.py',
      'site:module_utils/shared.py',
    ]);
  });
});

describe('without Ansible', () => {
  const { meaning } = open('no/python');

  test.for([
    ['stat', 'bridge stat'],
    ['expect', 'missing ansible.builtin.expect ansible-core'],
    ['postgresql_slot', 'missing community.postgresql.postgresql_slot ansible-core community.postgresql'],
    ['snap', 'missing community.general.snap ansible-core community.general'],
    ['acme.shop.sum', 'missing acme.shop.total ansible-core'],
    ['snapp', undefined],
    ['ansible.builtin.snapp', undefined],
  ])('%s is %s', ([name, expected]) => expect(meaning(name!)).toBe(expected));
});

test.for(['#!PYTHON\n', '#! PYTHON -I\n', `#!/bin/sh\n'''exec' "PYTHON" "$0" "$@"\n' '''\n`])(
  'Ansible is found from a script that starts with %j',
  (start) => {
    project.write({ 'bin/ansible-playbook': start.replace('PYTHON', project.path('venv/bin/python')) });
    vi.stubEnv('PATH', project.path('bin'));
    const found = findAnsibleInFiles(loadSettings({ env: { HOME: project.home }, cwd: project.dir, warn: () => {} }));
    vi.unstubAllEnvs();
    expect(found).toMatchObject({ python: project.path('venv/bin/python'), version: '2.20.0' });
  },
);
