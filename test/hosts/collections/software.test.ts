import { expect, test } from 'vitest';
import { expectRoundTrip } from '../../system/plan/round-trip.ts';
import { bootHost } from '../../system/support/lab.ts';
import { compareWithCollection, type Step } from './compare.ts';

const GIT_SETUP = `git init -q /srv/work; printf '[a]\\n\\tmany = 1\\n\\tmany = 2\\n\\tgone = 1\\n' >/srv/config`;
const GIT_STATE = 'tail -n 99 /etc/gitconfig /root/.gitconfig /srv/config /srv/work/.git/config 2>&1; true';
const APACHE_STATE = 'cd /etc/apache2/mods-enabled; find . /var/lib/apache2/module ! -type d -printf "%p %l\\n" | sort';

test('git_config and apache2_module do what the modules of community.general do', async () => {
  const git = (name: string, args: object, converges = true): Step => ({
    name,
    task: { 'community.general.git_config': args },
    fields: converges ? ['msg'] : [],
    converges,
  });
  const apache = (name: string, args: object, converges = true): Step => ({
    name,
    task: { 'community.general.apache2_module': args },
    fields: ['result'],
    converges,
  });
  const file = { scope: 'file', file: '/srv/config' };
  const { runner } = await compareWithCollection({
    packages: ['git', 'apache2'],
    setup: GIT_SETUP,
    steps: [
      git('system', { name: 'safe.directory', value: '/srv/a', add_mode: 'add' }),
      git('second value', { name: 'safe.directory', value: '/srv/b', add_mode: 'add' }),
      git('global', { name: 'user.name', value: `Ada O'Neill $(id) "x" #`, scope: 'global' }),
      git('local', { name: 'url.ssh://A b/.insteadOf', value: 'x:', scope: 'local', repo: '/srv/work' }),
      git('replace', { name: 'a.many', value: 2, ...file }),
      git('unset', { name: 'a.gone', state: 'absent', ...file }),
      git('never set', { name: 'a.none', state: 'absent', ...file }),
      git('no section', { name: 'plain', value: 'x' }, false),
      git('no repository', { name: 'a.b', value: 'x', scope: 'local', repo: '/srv' }, false),
      git('empty', { name: 'a.b', value: '' }, false),
      apache('enable', { name: 'rewrite' }),
      apache('with what it needs', { name: 'proxy_http' }),
      apache('needed', { name: 'proxy', state: 'absent' }, false),
      apache('disable', { name: 'status', state: 'absent' }),
      apache('essential', { name: 'autoindex', state: 'absent' }, false),
      apache('forced', { name: 'autoindex', state: 'absent', force: true }),
      apache('identifier', { name: 'dump_io', identifier: 'dumpio_module' }),
      apache('threaded', { name: 'cgi' }, false),
      apache('no such', { name: 'none' }, false),
      apache('conflict', { name: 'mpm_prefork' }, false),
      apache('old MPM', { name: 'mpm_event', state: 'absent', ignore_configcheck: true }),
      apache('invalid', { name: 'headers' }, false),
      apache('new MPM', { name: 'mpm_prefork', ignore_configcheck: true }),
    ],
    state: `${GIT_STATE}; ${APACHE_STATE}`,
  });
  expect(['global', 'never set', 'new MPM', 'needed'].map((name) => runner[name]!.status)).toEqual([
    'changed',
    'ok',
    'changed',
    'failed',
  ]);
});

test('git_config and apache2_module are foreseen and undone', async () => {
  const host = await bootHost({ packages: ['git', 'apache2'] });
  await host.sh(GIT_SETUP);
  await expectRoundTrip(host, {
    state: `${GIT_STATE}; ${APACHE_STATE}`,
    tasks: [
      [{ git_config: { name: 'user.name', value: 'a', scope: 'global' } }, 'changed'],
      [{ git_config: { name: 'User.Name', value: 'a', scope: 'file', file: '~/.gitconfig' } }, 'ok'],
      [{ git_config: { name: 'user.email', value: '-b\nc', scope: 'global' } }, 'changed'],
      [{ git_config: { name: 'core.pager', value: 'cat' } }, 'changed'],
      [{ git_config: { name: 'core.bare', state: 'absent', scope: 'local', repo: '/srv/work' } }, 'changed'],
      [{ copy: { content: '[a]\nb = c\n', dest: '/srv/config' } }, 'changed'],
      [{ git_config: { name: 'a.b', value: 'c', scope: 'file', file: '/srv/config' } }, 'ok', 'unknown'],
      [{ apache2_module: { name: 'proxy_http' } }, 'changed'],
      [{ apache2_module: { name: 'proxy' } }, 'ok'],
      [{ apache2_module: { name: 'proxy', state: 'absent' } }, 'failed'],
      [{ apache2_module: { name: 'status', state: 'absent' } }, 'changed'],
      [{ apache2_module: { name: 'status', state: 'absent' } }, 'ok'],
      [{ apache2_module: { name: 'none' } }, 'failed'],
    ],
  });
});
