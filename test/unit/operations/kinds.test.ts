import fs from 'node:fs';
import { inspect } from 'node:util';
import { applyChanges, inspectFile, planFile } from 'playbook-runner';
import { expect, test } from 'vitest';
import { StalePlan } from '../../../src/operations/failure.ts';
import { isOperation, partsOf } from '../../../src/operations/operation.ts';
import { scratchProject } from '../../support/project.ts';
import { rig } from '../host/support.ts';
import { SAMPLES } from './samples.ts';

function localHost(files = {}) {
  const { dir } = scratchProject(files);
  return { dir, host: rig({ ansible_connection: 'local' }).host({ env: { PATH: `${dir}/bin:${process.env.PATH}` } }) };
}

test('every kind has a sample', () => {
  const sources = ['src', 'modules'].flatMap((top) =>
    fs
      .readdirSync(top, { recursive: true, encoding: 'utf8' })
      .filter((name) => name.endsWith('.ts'))
      .map((name) => fs.readFileSync(`${top}/${name}`, 'utf8')),
  );
  const kinds = Array.from(sources.join('').matchAll(/= defineOperation\b[^]*?name: '(.+?)'/g), ([, name]) => name!);
  expect(Object.keys(SAMPLES).sort()).toEqual(kinds.sort());
});

test.each(Object.entries(SAMPLES))('%s is applied, and applied again', async (kind, sample) => {
  const { dir, host } = localHost(sample.files);
  const planned = await sample.plan(host, dir);
  expect(planned.filter(isOperation).map((operation) => operation.kind)).toContain(kind);
  expect(planned.every(isOperation)).toBe(true);

  await applyChanges(planned, host);
  expect(await sample.plan(host, dir)).toEqual([]);
  const again = applyChanges(planned, host);
  const refusal = sample.again === 'stale' ? StalePlan : /already exists/;
  await (sample.again === 'harmless' ? again : expect(again).rejects.toThrow(refusal));
  expect(await sample.plan(host, dir)).toEqual([]);
});

test("an operation keeps neither the module's other arguments nor the login's environment", async () => {
  const { dir, host } = localHost();
  const [change] = planFile(await inspectFile(host, `${dir}/a`), { content: 'a', password: 'hunter2' } as never);
  expect(inspect(partsOf(change!).data, { depth: null })).not.toMatch(/hunter2|PATH/);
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
  expect([partsOf(reworded), isOperation(opaque)]).toEqual([partsOf(change!), false]);
  expect([await applyChanges([opaque], host), fs.existsSync(`${dir}/a`)]).toEqual([{ own: true }, false]);
  expect(await applyChanges([reworded], host)).toEqual({ size: 2 });
});
