import { expect, test } from 'vitest';
import { fileNameFor, including, without } from '../../../../modules/repositories/apt/source-lines.ts';
import { isMet, requirementsOf } from '../../../../modules/repositories/pip/requirements.ts';

test.each([
  ['my_App', '1.0', true],
  ['other', '1.0', false],
  ['my-app==1', '1.0.0', true],
  ['my-app[x]>=1.9,<2', '1.10', true],
  ['my-app~=1.4.2', '1.5', false],
  ['my-app==1.*', '1.7', true],
  ['my-app!=1.7', '1.7+local', false],
  ['my-app>=2.0', '2.0rc1', false],
  ['my-app>=2.0a1', '2.0.dev3', false],
  ['my-app>=2.0.post1', '2.0', false],
])('%s with version %s installed is met: %s', (requirement, version, met) => {
  expect(isMet(requirement, new Map([['my-app', version]]))).toBe(met);
});

test('commas within a requirement do not split it', () => {
  expect(requirementsOf(['a>1', '<2', 'b[x', 'y]', 'c'], undefined)).toEqual(['a>1,<2', 'b[x,y]', 'c']);
});

test('an edit of sources keeps the other lines', () => {
  const source = 'deb http://example.com/ a main';
  expect(including(`# why\r\n#  ${source} # note\r\n`, source)).toBe(`# why\r\n${source} # note\r\n`);
  expect(including('deb  file:/x ./', source)).toBe(`deb  file:/x ./\n${source}\n`);
  expect(without(`# ${source}\ndeb\thttp://example.com/  a main\n`, source)).toBe(`# ${source}\n`);
  expect(fileNameFor('deb [arch=amd64] https://u:p@example.com/a-b/ c main')).toBe('example_com_a_b');
});
