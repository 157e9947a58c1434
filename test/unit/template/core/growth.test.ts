import { expect, test, vi } from 'vitest';
import { builtinPlugins } from '../../../../src/template/library.ts';
import type { TemplateEnvironment } from '../../../../src/template/plugins.ts';
import { Templar } from '../../../../src/template/templar.ts';
import { Template } from '../../../../src/values/markers.ts';
import { share } from '../../../../src/values/shared.ts';
import { Dict, type Value } from '../../../../src/values/value.ts';

function render(source: string, values: Record<string, Value>) {
  const variables = {
    find: (name) => (name in values ? { value: values[name], tainted: false } : undefined),
    names: () => [],
  };
  return new Templar({ plugins: builtinPlugins } as TemplateEnvironment, variables, []).render(new Template(source));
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
