import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { loadSettings } from '../../../src/config/settings.ts';
import { Dict } from '../../../src/values/value.ts';
import { FactCache } from '../../../src/vars/fact-cache.ts';
import { scratchProject } from '../../support/project.ts';

const SAMPLE = readFileSync(new URL('fixtures/fact-cache-v1.json', import.meta.url), 'utf8');

function cacheWith(text: string) {
  const project = scratchProject({
    'ansible.cfg': '[defaults]\nfact_caching = jsonfile\nfact_caching_connection = cache\n',
    'cache/a': text,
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
