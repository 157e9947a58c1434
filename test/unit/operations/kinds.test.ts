import fs from 'node:fs';
import { applyChanges, inspectFile, planCommand, planFile, sh } from 'playbook-runner';
import { expect, test } from 'vitest';
import { operations } from '../../../modules/shared/operations.ts';
import { KINDS } from '../../../src/operations/catalog.ts';
import { StalePlan } from '../../../src/operations/failure.ts';
import { differencesOf, resourcesOf } from '../../../src/operations/operation.ts';
import { deserialise, serialise } from '../../../src/operations/serialise.ts';
import { scratchProject } from '../../support/project.ts';
import { rig } from '../host/support.ts';
import { SAMPLES } from './samples.ts';

function localHost(files = {}) {
  const { dir } = scratchProject(files);
  return { dir, host: rig({ ansible_connection: 'local' }).host({ env: { PATH: `${dir}/bin:${process.env.PATH}` } }) };
}

test('every kind has a sample', () => {
  expect(Object.keys(SAMPLES).sort()).toEqual([...Object.keys(KINDS), ...Object.keys(operations)].sort());
});

test.each(Object.entries(SAMPLES))('%s is serialised, applied, and applied again', async (kind, sample) => {
  const { dir, host } = localHost(sample.files);
  const planned = await sample.plan(host, dir);
  const restored = await Promise.all(planned.map((change) => deserialise(serialise(change)!, operations)));
  expect(restored.map((operation) => operation.kind)).toContain(kind);
  expect(restored.map(({ data }) => data)).toEqual(planned.map((change) => change['data']));
  for (const part of [resourcesOf, differencesOf]) expect(restored.map(part)).toEqual(planned.map(part));

  await applyChanges(restored, host);
  expect(await sample.plan(host, dir)).toEqual([]);
  const again = applyChanges(restored, host);
  const refusal = sample.again === 'stale' ? StalePlan : /already exists/;
  await (sample.again === 'harmless' ? again : expect(again).rejects.toThrow(refusal));
  expect(await sample.plan(host, dir)).toEqual([]);
});

test('keys like those of the format survive, and an unknown kind or format is refused', async () => {
  const env = { $bytes: 'a', $$script: 'b' };
  const text = serialise(planCommand({ subject: 'a', script: sh`:`, env }))!;
  expect((await deserialise(text, {})).data).toMatchObject({ env });
  for (const later of [text.replace('"command"', '"constructor"'), text.replace('"format":1', '"format":2')])
    await expect(deserialise(later, {})).rejects.toThrow('needs a later runner');
});

test("an operation keeps neither the module's other arguments nor the login's environment", async () => {
  const { dir, host } = localHost();
  const [change] = planFile(await inspectFile(host, `${dir}/a`), { content: 'a', password: 'hunter2' } as never);
  expect(serialise(change!)).not.toMatch(/hunter2|PATH/);
});

test('a copy of an operation stays one with its report, unless it gets an apply of its own', async () => {
  const { dir, host } = localHost();
  const [change] = planFile(await inspectFile(host, `${dir}/a`), {
    content: 'ab',
    report: ({ stat }) => ({ size: stat!.size }),
  });
  const [reworded, opaque] = [
    { ...change!, subject: 'b' },
    { ...change!, apply: async () => ({ own: true }) },
  ];
  expect([serialise(reworded), serialise(opaque)]).toEqual([serialise(change!), undefined]);
  expect([await applyChanges([opaque], host), fs.existsSync(`${dir}/a`)]).toEqual([{ own: true }, false]);
  expect(await applyChanges([reworded], host)).toEqual({ size: 2 });
});
