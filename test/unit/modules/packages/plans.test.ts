// Plans as tables. Each stage is given what it would have read, so no process is started.
import { expect, test } from 'vitest';
import { planRulesAndLoad } from '../../../../modules/cluster/audit/load.ts';
import { rulesFile } from '../../../../modules/cluster/audit/rules.ts';
import { converge } from '../../../../modules/cluster/packages/converge.ts';
import { NO_PACKAGES } from '../../../../modules/cluster/packages/steps.ts';
import apt from '../../../../modules/packages/apt/apt.ts';
import dnf from '../../../../modules/packages/dnf/dnf.ts';
import { assumed } from '../../../../modules/packages/manager/command.ts';
import { simulate } from '../../../../modules/packages/manager/simulate.ts';
import { parseSurvey } from '../../../../modules/packages/manager/survey.ts';
import { planTransaction } from '../../../../modules/packages/manager/transaction.ts';
import aptRepository from '../../../../modules/repositories/apt/apt-repository.ts';
import dpkgSelections from '../../../../modules/repositories/apt/dpkg-selections.ts';
import { parseReport } from '../../../../modules/repositories/pip/install.ts';
import { planOf, seen, summaryOf } from '../../../support/plans.ts';

const delta = (name, before, after) => ({ name, arch: '', before, after });
const GIT = 'host\tdebian\t12\tapt-get\npackage\tgit\tall\t1\tinstalled\nclock\t100\t200\n';
const survey = parseSurvey(`${GIT}indexed\n`);
const FRESH = { cache_updated: false };
const CACHE = ['packages.cache package-cache'];
const APP = assumed([delta('app', null, '2'), delta('lib', null, '3')]);
const INSTALL = ['packages.transaction package:app package:lib', ['', 'app 2\nlib 3\n']];
const NEEDLESS = { ...assumed([]), isNeedless: true };

/** The operations of the plan and of the stages after it, which get these states in turn. */
function through(plan, states: unknown[]) {
  return [...summaryOf(plan), ...(states.length > 0 ? through(plan.next.plan(states[0]), states.slice(1)) : [])];
}

test.each([
  ['fresh indexes', { cache_valid_time: 101 }, survey, [], []],
  ['old indexes', { cache_valid_time: 100 }, survey, [], [CACHE]],
  ['no indexes', { name: ['app'] }, parseSurvey(GIT), [], [CACHE]],
  ['installed', { name: ['git'] }, survey, [FRESH, { entries: [{ name: 'git' }], missing: [] }], []],
  [
    'only as a dependency',
    { name: ['git'] },
    { ...survey, automatic: new Set(['git']) },
    [FRESH, { entries: [{ name: 'git' }], missing: [] }],
    [['packages.setting package-mark:git']],
  ],
  ['with a dependency', { name: ['app'] }, survey, [FRESH, { entries: [], missing: ['app=2'] }, APP], [INSTALL]],
  [
    'removal',
    { name: ['git'], state: 'absent' },
    survey,
    [FRESH, assumed([delta('git', '1', null)])],
    [['packages.transaction package:git', ['git 1\n', '']]],
  ],
  ['nothing to upgrade', { upgrade: 'dist' }, survey, [FRESH, NEEDLESS], []],
  [
    'a simulation that failed',
    { upgrade: 'dist' },
    survey,
    [FRESH, { ...assumed([]), rc: 100 }],
    [['packages.transaction packages']],
  ],
])('apt: %s', (_, args, found, states, expected) => {
  expect(through(planOf(apt, args, { survey: found }), states)).toEqual(expected);
});

test.each([
  ['refresh', { update_cache: true }, [undefined, undefined, undefined], [CACHE, CACHE]],
  ['with a dependency', { name: ['app'] }, [{ survey, commands: [['install', 'app']] }, APP], [INSTALL]],
  ['up to date', { name: ['git'] }, [{ survey, commands: [['upgrade', 'git']] }, NEEDLESS], []],
  [
    'download',
    { name: ['app'] },
    [{ survey, commands: [['install', '--downloadonly', 'app']] }, APP],
    [['packages.transaction packages']],
  ],
])('dnf: %s', (_, args, states, expected) => {
  expect(through(planOf(dnf, args, undefined), states)).toEqual(expected);
});

test.each([
  [0, 'Nothing to do.\n', '', true],
  [1, 'Transaction Summary\n', '', false],
  [1, '', 'Error: no\n', false],
  [0, 'Nothing to do.\n', 'Ignoring repositories: signed\n', false],
])('dnf is left out only if its simulation is sure: %#', async (rc, stdout, stderr, isNeedless) => {
  const host = { query: async () => ({ rc, stdout, stderr }) } as never;
  expect(await simulate(host, { program: 'dnf', words: [], lockTimeout: 0 }, survey)).toMatchObject({ isNeedless });
});

test('a transaction also shows what its simulation did not tell', () => {
  const { next } = planTransaction({ program: 'apt-get', words: [], lockTimeout: 0 }, survey, APP, () => ({
    changes: [],
  }));
  expect(next!['plan']({ deltas: [...APP.deltas, delta('git', '1', null)] }).differences).toEqual([
    { subject: 'packages', before: 'git 1\n', after: '' },
  ]);
});

test.each([
  ['converged', [false], []],
  [
    'missing',
    [true, undefined, [{ action: 'install', entries: [{ text: 'app', name: 'app' }] }], APP],
    [CACHE, INSTALL],
  ],
])("a cluster's packages: %s", (_, states, expected) => {
  const wanted = { managed: ['app'], associated: [], install: NO_PACKAGES, upgrade: NO_PACKAGES, remove: NO_PACKAGES };
  const next = converge({
    wanted,
    start: survey,
    allowDowngrade: false,
    lockTimeout: 0,
    warn() {},
    finish: () => ({ changes: [] }),
  });
  expect(through({ changes: [], next }, states)).toEqual(expected);
});

const RULE = '-w /a -p wa';

test.each([
  ['converged', [RULE], { active: [RULE] }, []],
  ['not active', [RULE], { active: [] }, ['command audit-rules']],
  ['not in the file', [], { active: [] }, ['file.write file:/a.rules', 'command audit-rules']],
])('audit rules: %s', (_, written, kernel, expected) => {
  const file = seen('/a.rules', { text: rulesFile(written), mode: 0o640 });
  Object.assign(file['fileSystem'].ids, { 'user root': 0 });
  const plan = planRulesAndLoad({ file, rules: [RULE], restart: [] } as never, kernel as never);
  expect(through(plan, [undefined]).map(([name]) => name)).toEqual(expected);
});

test.each([
  [dpkgSelections, { name: 'git', selection: 'hold' }, 'hold', []],
  [dpkgSelections, { name: 'git', selection: 'hold' }, 'install', ['packages.setting package-selection:git']],
  [aptRepository, {}, { lists: [] }, []],
  [aptRepository, {}, { lists: [{ before: seen('/a.list'), content: 'deb' }] }, ['file.write file:/a.list', ...CACHE]],
])('repositories: %#', (module, args, state, expected) => {
  expect(summaryOf(planOf(module, args, state)).map(([name]) => name)).toEqual(expected);
});

test("pip's report gives the packages that came and went", () => {
  const printed =
    '      Successfully uninstalled My_App-1.0\n  Successfully uninstalled old-3\nSuccessfully installed my-app-2.0 lib-0.1rc1\n';
  expect(parseReport(printed)).toEqual([
    delta('my-app', '1.0', '2.0'),
    delta('old', '3', null),
    delta('lib', null, '0.1rc1'),
  ]);
});
