import { expect, test } from 'vitest';
import { deltasIn } from '../../../modules/packages/zypper/command.ts';
import pacman from '../../../modules/packages/pacman/pacman.ts';
import apache2Module from '../../../modules/software/apache2-module.ts';
import gitConfig from '../../../modules/software/git-config.ts';
import { planOf, summaryOf } from '../../support/plans.ts';

test.for<[object, string[], string | undefined]>([
  [{ value: 'a' }, ['a'], undefined],
  [{ value: 'a' }, ['a', 'b'], 'a.b = a\n'],
  [{ value: 'a', add_mode: 'add' }, ['b', 'a'], undefined],
  [{ value: 'a', add_mode: 'add' }, ['b'], 'a.b = b\na.b = a\n'],
  [{ state: 'absent' }, [], undefined],
  [{ state: 'absent' }, [''], ''],
])('git_config %j over %j', ([args, values, after]) => {
  expect(planOf(gitConfig, { name: 'a.b', ...args }, { path: '/c', values }).changes[0]?.after).toBe(after);
});

test('apache2_module shows what comes and goes along with a module', () => {
  const plan = (args: object, isEnabled: boolean) => {
    const needs = { top: ['middle'], middle: ['base'], base: [], other: [] };
    const modules = new Map(Object.entries(needs).map(([name, needs]) => [name, { needs, isLinked: isEnabled }]));
    return planOf(apache2Module, args, { isEnabled, isOffered: true, modules });
  };
  expect(plan({ name: 'top' }, false).changes).toMatchObject([{ after: 'top\nmiddle\nbase\n' }]);
  expect(plan({ name: 'base', state: 'absent', force: true }, true)).toMatchObject({
    changes: [{ before: 'base\nmiddle\ntop\n' }],
    problem: undefined,
  });
  expect(plan({ name: 'base', state: 'absent' }, true).problem?.message).toContain('these depend on it: middle, top');
});

test('pacman shows the packages that change, and admits that an upgrade cannot be undone', () => {
  const deltas = [{ name: 'app', arch: '', before: '1-1', after: '2-1' }];
  const plan = planOf(pacman, { name: ['app'] }, { transaction: { commands: [['-S', 'app']], deltas } });
  expect(summaryOf(plan)).toEqual([['packages.program package:app', ['app 1-1\n', 'app 2-1\n']]]);
  expect(plan.changes).toMatchObject([{ data: { undo: [{ irreversible: expect.any(String) }] } }]);
});

test("zypper's summary gives each change once", () => {
  const upgrade =
    '<solvable type="package" name="a" edition="2-1" edition-old="1-1" arch="noarch" summary="&lt;b&gt;"/>';
  const xml = `<to-upgrade>${upgrade}</to-upgrade><to-change-vendor>${upgrade}</to-change-vendor>
    <to-remove><solvable type="pattern" name="a" edition="1-1" arch="noarch"></solvable></to-remove>`;
  expect(deltasIn(xml)).toEqual([
    { name: 'a', arch: 'noarch', before: '1-1', after: '2-1' },
    { name: 'pattern:a', arch: 'noarch', before: '1-1', after: null },
  ]);
});
