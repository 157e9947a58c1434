import { expect, test } from 'vitest';
import { parseSimulation } from '../../../../modules/packages/manager/apt-get.ts';
import { parseTransaction } from '../../../../modules/packages/manager/dnf-command.ts';
import { aptSyntax, rpmSyntax, satisfying } from '../../../../modules/packages/manager/entries.ts';
import { deltasBetween } from '../../../../modules/packages/manager/deltas.ts';
import { parseSurvey } from '../../../../modules/packages/manager/survey.ts';
import { compareDebVersions, compareRpmVersions } from '../../../../modules/packages/manager/versions.ts';
import { parseProperties } from '../../../../modules/system/service/systemctl.ts';

/** Each package is its name, architecture, version and, unless it is installed, status. */
function database(...packages: string[]) {
  return parseSurvey(packages.map((text) => `package ${text} installed`.replaceAll(' ', '\t')).join('\n'));
}

test.each([
  ['deb', compareDebVersions, ['1.0~rc1-1', '1.0-1', '1.0-1+b1', '1.0-2', '1.0a-1', '1.0+x-1', '1.9', '1.10', '1:0.1']],
  [
    'rpm',
    compareRpmVersions,
    ['1.0~rc1-1', '1.0-1', '1.0-2.el9', '1.0^git1-1', '1.0a-1', '1.0.1-1', '1.10-1', '1:0.1-1'],
  ],
])('%s versions are ordered', (_, compare, ascending) => {
  for (const [i, left] of ascending.entries()) {
    expect(ascending.map((right) => Math.sign(compare(left, right)) || 0)).toEqual(
      ascending.map((__, j) => Math.sign(i - j)),
    );
  }
});

test.each([
  ['docker-ce-19.03.15-3.el9.x86_64', 'docker-ce', '19.03.15-3.el9'],
  ['docker-ce-19.03*', 'docker-ce', '19.03*'],
  ['docker-ce-*', 'docker-ce', '*'],
  ['java-11-openjdk', 'java-11-openjdk', undefined],
  ['keepalived-1:2.2-1', 'keepalived', '1:2.2-1'],
  ['containerd.io', 'containerd.io', undefined],
  ['gcc-toolset-12', 'gcc-toolset-12', undefined],
  ['gcc-toolset-12-12.0', 'gcc-toolset-12', '12.0'],
  ['gcc-toolset-13', 'gcc-toolset', '13'],
])('the rpm entry %s is %s', (text, name, version) => {
  expect(rpmSyntax.parse(text, database('gcc-toolset-12 x86_64 12.0-1'))).toMatchObject({ name, version });
});

test.each([
  [
    aptSyntax,
    ['demo', 'demo=1:3.0*', 'de*', 'demo:amd64', 'demo>=4', 'doc:amd64', 'lib:i386'],
    ['demo=3.0*', 'demo:i386', 'lib', 'gone', 'half'],
  ],
  [
    rpmSyntax,
    ['demo-3.0', 'demo-3.0-1', 'demo-1:3.0*', 'demo > 2', 'demo <= 3.0', 'demo = 1:3.0-1'],
    ['demo-3', 'demo-0:3.0', 'demo < 3.0', 'demo.i686'],
  ],
])('entries are satisfied only by what is installed', (syntax, met, unmet) => {
  const others = ['doc all 1', 'lib i386 1', 'gone amd64 1 config-files', 'half amd64 1 unpacked'];
  const survey = database('dpkg amd64 1', 'demo amd64 1:3.0-1', ...others);
  const isMet = (text: string) => satisfying(syntax, syntax.parse(text, survey), survey).length > 0;
  expect([...met, ...unmet].filter(isMet)).toEqual(met);
});

test('deltas follow from the database', () => {
  const before = database(
    'kernel x 1',
    'up all 1',
    'off x 1',
    'residue x 1 config-files',
    'half x 1 unpacked',
    'same x 1',
  );
  const after = database('kernel x 1', 'kernel x 2', 'up x 2', 'off x 1 config-files', 'half x 1', 'same x 1');
  expect(deltasBetween(before, after).map((delta) => `${delta.name} ${delta.before} ${delta.after}`)).toEqual([
    'kernel null 2',
    'up 1 2',
    'off 1 null',
    'half 1 1',
    'residue 1 null',
  ]);
});

test("apt's simulation is read", () => {
  const output =
    'Purg old [1-1]\nInst lib:i386 [1] (2 Debian:12 [i386]) []\nInst new (1:3 x [all])\nConf new (1:3 x [all])\n';
  expect(parseSimulation(output)).toEqual([
    { name: 'old', arch: '', before: '1-1', after: null },
    { name: 'lib', arch: 'i386', before: '1', after: '2' },
    { name: 'new', arch: '', before: null, after: '1:3' },
  ]);
});

test("dnf's table is read, with long names and replacements", () => {
  const output = [
    'Upgrading:',
    ' demo      noarch   0:2.0-1   tiny   6 k',
    '   replacing demo noarch 1.0-1 tiny 6 k',
    'Installing dependencies:',
    ' a-very-long-name',
    '           x86_64   1:1.0-1   tiny   6 k',
    'Removing unused dependencies:',
    ' old       noarch   1.0-1     @tiny  0',
    '',
    'Transaction Summary',
  ].join('\n');
  expect(parseTransaction(output, database('demo noarch 1.0-1'))).toEqual([
    { name: 'demo', arch: 'noarch', before: '1.0-1', after: '2.0-1' },
    { name: 'a-very-long-name', arch: 'x86_64', before: null, after: '1:1.0-1' },
    { name: 'old', arch: 'noarch', before: '1.0-1', after: null },
  ]);
});

test("only a unit's commands go over several lines", () => {
  expect(parseProperties('Description={ odd\nExecStart={ argv[]=sh -c a\nb=1 ; pid=0 }\nId=x.service\n')).toEqual({
    Description: '{ odd',
    ExecStart: '{ argv[]=sh -c a\nb=1 ; pid=0 }',
    Id: 'x.service',
  });
});
