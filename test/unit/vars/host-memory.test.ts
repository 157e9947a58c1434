import { expect, test, vi } from 'vitest';
import { Dict } from '../../../src/values/value.ts';
import { HostMemory } from '../../../src/vars/host-memory.ts';

test('only the stage of a variable that is read is finished, once, even after an undo', () => {
  const memory = new HostMemory(new Dict(), true);
  const read = () => memory.runtimeLayers[1].values.get('a');
  const finish = vi.fn((value) => `marked ${value}`);
  for (const stage of ['1', '2', '3']) memory.set('a', stage, false, finish);
  memory.set('a', '4', false, finish)();
  expect([read(), read(), finish.mock.calls]).toEqual(['marked 3', 'marked 3', [['3']]]);
});
