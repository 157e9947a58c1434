import { expect, test, vi } from 'vitest';
import { builtinPlugins } from '../../../../src/template/library.ts';
import type { TemplateEnvironment } from '../../../../src/template/plugins.ts';
import { VaultAccess } from '../../../../src/template/runtime/vaults.ts';
import { Templar } from '../../../../src/template/templar.ts';
import { Template } from '../../../../src/values/markers.ts';
import { Secrets } from '../../../../src/values/secrets.ts';
import { share } from '../../../../src/values/shared.ts';
import { Dict, type Value } from '../../../../src/values/value.ts';

// With a secret known, the filters' inputs are searched for it.
const secrets = new Secrets();
secrets.add('an unrelated password');

function render(source: string, values: Record<string, Value>) {
  const variables = {
    find: (name) => (name in values ? { value: values[name], tainted: false } : undefined),
    names: () => [],
  };
  return new Templar(
    { plugins: builtinPlugins, secrets, vaults: new VaultAccess() } as TemplateEnvironment,
    variables,
    [],
  ).render(new Template(source));
}

test('indexing a long list reads a few of its items', () => {
  let reads = 0;
  const items = Array.from({ length: 1000 }, (_, index) => Dict.of({ n: BigInt(index) }));
  const results = new Proxy(items, { get: (list, key) => (reads++, Reflect.get(list, key)) });
  expect(render('{{ r.results[700].n }}', { r: Dict.of({ results }) })).toBe(700n);
  expect(reads).toBeLessThan(20);
});

test.each([
  ["{{ a + [{'n': item}] }}", []],
  ["{{ a | combine({item: {'n': item}}) }}", new Dict()],
  ["{{ a | combine({'inner': {item: item}}, recursive=true) }}", new Dict()],
])('%s writes few members for each item', (source, empty) => {
  const writes = vi.spyOn(Dict.prototype, 'set');
  let a: Value = empty;
  for (let item = 0n; item < 1000n; item++) share((a = render(source, { a, item })));
  const { length } = writes.mock.calls;
  writes.mockRestore();
  expect(render('{{ a.inner | default(a) | length }}', { a })).toBe(1000n);
  expect(length).toBeLessThan(1000 * 40);
});

test('a long list grows without being read again, and its stages stay apart', () => {
  let reads = 0;
  const numbers = Array.from({ length: 10_000 }, (_, index) => BigInt(index));
  let a: Value = new Proxy(numbers, { get: (list, key) => (reads++, Reflect.get(list, key)) });
  share(a);
  const add = (list: Value, item: Value) => {
    const longer = render('{{ list + [item] + [omit] }}', { list, item });
    share(longer);
    return longer;
  };
  const fork = add((a = add(a, 'first')), 'fork');
  const concat = vi.spyOn(Array.prototype, 'concat');
  reads = 0;
  for (let item = 0n; item < 100n; item++) a = add(a, item);
  const longest = Math.max(...concat.mock.contexts.map((list) => (list as Value[]).length));
  concat.mockRestore();
  expect([reads, longest < 10]).toEqual([0, true]);
  const both = { a, fork: add(fork, 'end') };
  expect(render('{{ [a[9999:10003], a[-1], a | length, fork[-3:], "fork" in a] }}', both)).toEqual([
    [9999n, 'first', 0n, 1n],
    99n,
    10_101n,
    ['first', 'fork', 'end'],
    false,
  ]);
  expect(render('{% set _ = fork.append(1) %}{{ (fork | to_json | from_json)[-2:] }}', both)).toEqual(['end', 1n]);
});
