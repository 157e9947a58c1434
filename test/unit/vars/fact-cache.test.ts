import { readdirSync, readFileSync, utimesSync } from 'node:fs';
import { expect, test } from 'vitest';
import { loadSettings } from '../../../src/config/settings.ts';
import { Dict } from '../../../src/values/value.ts';
import { FactCache } from '../../../src/vars/fact-cache.ts';
import { RUNNER } from '../../support/process.ts';
import { playbook, scratchProject } from '../../support/project.ts';

const SAMPLE = readFileSync(new URL('fixtures/fact-cache-v1.json', import.meta.url), 'utf8');
// Written by ansible-core 2.20.3, after `setup` and a `set_fact` with `cacheable`.
const ANSIBLES = readFileSync(new URL('fixtures/fact-cache-ansible-2.20.txt', import.meta.url), 'utf8');

function cacheWith(text: string, name = 'a') {
  const project = scratchProject({
    'ansible.cfg': '[defaults]\nfact_caching = jsonfile\nfact_caching_connection = cache\n',
    [`cache/${name}`]: text,
  });
  const warnings: string[] = [];
  const warn = ({ message }) => void warnings.push(message);
  const cache = FactCache.open(loadSettings({ env: {}, cwd: project.dir, warn }), warn)!;
  return { project, cache, warnings };
}

test('a file of version 1 opens with its types, and is written back the same', async () => {
  const { project, cache, warnings } = cacheWith(SAMPLE);
  const facts = cache.read('a');
  expect(facts.values()).toEqual([true, 'Linux', 9007199254740993n, 1, '{{ stays text }}']);
  await cache.write('b', facts);
  expect([project.read('cache/b'), project.mode('cache/b'), warnings]).toEqual([SAMPLE, '0600', []]);
});

test('a newer file is not used, replaced or removed', async () => {
  const newer = SAMPLE.replace('cache": 1', 'cache": 2');
  const { project, cache, warnings } = cacheWith(newer);
  expect(cache.read('a').size).toBe(0);
  await cache.write('a', Dict.of({ fresh: true }));
  await cache.write('a', new Dict());
  expect(project.read('cache/a')).toBe(newer);
  expect(warnings).toEqual([expect.stringMatching(/cache\/a are not used: a newer release/)]);
});

test.each([SAMPLE.slice(0, 60), '', '[]'])(
  'a damaged file is named, and gives way to fresh facts (%#)',
  async (text) => {
    const { cache, warnings } = cacheWith(text);
    expect(cache.read('a').size).toBe(0);
    await cache.write('a', Dict.of({ fresh: true }));
    expect(cache.read('a').keys()).toEqual(['fresh']);
    expect(warnings).toEqual([expect.stringContaining('cache/a are not used')]);
  },
);

test('a file of ansible-core 2.20 gives a play its facts, as data', async () => {
  const { project } = cacheWith(ANSIBLES, 's1_a');
  const facts = 'ansible_system, text, braces, big | string, whole | string, nested, day, moment';
  project.write({ 'site.yml': playbook(`- debug: { msg: "{{ [${facts}] }}" }`) });
  const nested = [1, { none: null, flag: true, value: 2 }];
  expect((await project.play()).succeeded().task('debug').result).toEqual({
    msg: ['Linux', 'né', '{{ stays text }}', '9007199254740993', '1.0', nested, '2020-01-02', '2020-01-02T03:04:05'],
  });
});

test("the later of Ansible's file and ours counts, until it expires", async () => {
  const { project, cache } = cacheWith(ANSIBLES, 's1_a');
  const age = (name: string, hours: number) => utimesSync(project.path(name), 0, Date.now() / 1000 - hours * 3600);
  await cache.write('a', Dict.of({ text: 'ours' }));
  age('cache/s1_a', 1);
  expect([cache.read('a').get('text'), project.read('cache/s1_a')]).toEqual(['ours', ANSIBLES]);
  age('cache/a', 30);
  expect(cache.read('a').get('text')).toBe('né');
  age('cache/s1_a', 25);
  expect(cache.read('a').size).toBe(0);
});

test("cleared facts do not come back from Ansible's file", async () => {
  const { cache } = cacheWith(ANSIBLES, 's1_a');
  await cache.write('a', new Dict());
  expect(cache.read('a').size).toBe(0);
});

test("the file of a host named s1_a is not taken for Ansible's file of a", async () => {
  const { project, cache, warnings } = cacheWith(SAMPLE, 's1_a');
  expect(cache.read('a').size).toBe(0);
  await cache.write('a', new Dict());
  expect([project.read('cache/s1_a'), warnings]).toEqual([SAMPLE, []]);
});

test("a value of an unknown type in Ansible's file is named, and none of the file is used", () => {
  const { cache, warnings } = cacheWith(ANSIBLES.replace('_AnsibleTaggedFloat', 'Novelty'), 's1_a');
  expect([cache.read('a').size, warnings]).toEqual([0, [expect.stringContaining('a value of type Novelty')]]);
});

test('one Ctrl-C after facts were cached still ends the run in order, with its recap', async () => {
  const { project } = cacheWith(SAMPLE);
  project.write({
    'site.yml': playbook(`
      - set_fact: { fresh: true, cacheable: true }
      - shell: kill -INT $(cat pid)
      - pause: { minutes: 60 }
    `),
  });
  const play = [...RUNNER, 'play', 'site.yml', '-i', 'inventory'];
  const run = await project.run(['sh', '-c', 'echo $$ > pid; exec "$@"', 'sh', ...play]);
  expect([run.status, run.recap.a?.ok, readdirSync(project.path('cache'))]).toEqual([99, 2, ['a']]);
});
