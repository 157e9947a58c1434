import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { condaTool, playbook, scratchProject } from '../support/lab.ts';
import { linkLibraries, printed, VERSIONS, withAnsible } from './support.ts';

const site = playbook(`
  - { name: before, debug: { msg: "{{ visits | default([]) }}" } }
  - set_fact: { cacheable: true, visits: "{{ visits | default([]) + [by] }}" }`);

test.for(VERSIONS)('runner and Ansible %s share the facts in a real Redis', async (version) => {
  const port = version === '2.20' ? '16379' : '16380';
  const redis = spawn(condaTool('redis-server'), ['--port', port, '--bind', '127.0.0.1', '--save', '']);
  onTestFinished(() => void redis.kill());
  await new Promise((ready) => redis.stdout.on('data', (text) => String(text).includes('Ready to accept') && ready(0)));
  const project = scratchProject({
    'ansible.cfg': `[defaults]\nfact_caching = redis\nfact_caching_connection = 127.0.0.1:${port}:0\n`,
    'site.yml': site,
  });
  Object.assign(project.env, withAnsible(version, { PYTHONPATH: linkLibraries('redis-py', project.path('lib')) }).env);
  const before = async (...args: string[]) =>
    printed((await project.play(['-e', 'by=runner', ...args])).succeeded()).before;
  expect(await before()).toEqual([]);
  expect(printed(await project.ansible(['-e', 'by=ansible'], { version })).before).toEqual(['runner']);
  (await project.runner(['plan', 'site.yml', '-i', 'inventory', '-e', 'by=plan'])).succeeded();
  expect(await before()).toEqual(['runner', 'ansible']);
  expect(await before('--flush-cache')).toEqual([]);

  redis.kill();
  await once(redis, 'exit');
  const run = await project.play(['-e', 'by=runner']);
  expect([run.status, run.stderr]).toEqual([4, expect.stringContaining('the cache plugin "redis" failed')]);
});

test('a plugin that lacks its library costs a warning', async () => {
  const project = scratchProject({ 'site.yml': site });
  const env = { ANSIBLE_CACHE_PLUGIN: 'community.general.memcached', ANSIBLE_CACHE_PLUGIN_CONNECTION: '127.0.0.1:1' };
  const run = (await project.play(['-e', 'by=runner'], withAnsible('2.20', env))).succeeded();
  expect(run.stderr).toMatch(/facts are kept only for this run: .*memcached/);
});
