import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compareDebVersions, compareRpmVersions } from '../../../modules/packages/manager/versions.ts';
import { outputOf } from '../../support/process.ts';

function pairsOf(marks: string[]): string[][] {
  const part = fc.array(fc.constantFrom('0', '1', '10', '02', 'a', 'B', '.', '+', '~', ...marks), { maxLength: 3 });
  const version = fc
    .tuple(fc.constantFrom('', '', '', '0:', '1:'), part, part)
    .map(([epoch, upstream, release]) => `${epoch}1${upstream.join('')}-1${release.join('')}`);
  return fc.sample(fc.tuple(version, version), { seed: 7, numRuns: 300 });
}

const signs = (pairs: string[][], compare: typeof compareDebVersions) =>
  pairs.map(([a = '', b = '']) => `${a} ${b} ${Math.sign(compare(a, b)) || 0}\n`).join('');

test('versions are ordered as dpkg orders them', async () => {
  const pairs = pairsOf([]);
  const script = `while read -r a b; do
    if dpkg --compare-versions $a lt $b; then s=-1; elif dpkg --compare-versions $a eq $b; then s=0; else s=1; fi
    echo $a $b $s
  done`;
  const input = pairs.map((pair) => `${pair.join(' ')}\n`).join('');
  expect(signs(pairs, compareDebVersions)).toBe(await outputOf(['sh', '-c', script], { input }));
});

test('versions are ordered as rpm orders them', async () => {
  const pairs = pairsOf(['^', '_']);
  const questions = pairs.flatMap(([a, b]) => ['--eval', `${a} ${b} %{lua:print(rpm.vercmp('${a}', '${b}'))}`]);
  expect(signs(pairs, compareRpmVersions)).toBe(await outputOf(['rpm', ...questions]));
});
