import { lines, write, type Family, type Generator } from '../case.ts';
import type { Random } from '../random.ts';
import { anything, asAnyone, attributes } from './files.ts';

/** Mostly a plain file of some of these lines. */
function textFile(random: Random, pool: readonly string[]): string {
  const whole = lines(random.several(pool, 8));
  const text = random.chance(0.12) ? whole.slice(0, -1) : whole;
  return random.chance(0.25) ? anything(random, 't', text) : write('t', text);
}

function editing(random: Random, dir: string): Record<string, unknown> {
  const path = `${dir}/${random.chance(0.06) ? 'x/y/t' : 't'}`;
  return { path, ...random.some({ backup: [true] }, 0.1), ...attributes(random, 0.08) };
}

const SETTINGS = ['Port 22', '#Port 22', 'Port 2222', 'Host a', '  Port 22', '', '# end', 'Listen é', 'port 22 '];
const PLACES = ['^Host', 'Port', '^# end$', 'nowhere', '^$'];

const place = (random: Random): Record<string, unknown> =>
  random.pick([
    {},
    { insertafter: random.pick([...PLACES, 'EOF']) },
    { insertbefore: random.pick([...PLACES, 'BOF']) },
  ]);

const lineinfile: Generator = (random, { dir }) => ({
  setup: textFile(random, SETTINGS),
  args: {
    ...editing(random, dir),
    ...random.some({ line: ['Port 22', 'Port 2222', 'New \\1', '', 'Host a', 'two\nlines', 'Port \\g<1>0'] }, 0.93),
    ...random.pick([
      {},
      { regexp: random.pick(['^#?Port (\\d+)', '^(Port)', '(?i)port (2+)', '(none)', '', '^(\\s*)$']) },
      { regexp: '^Port (.*)', backrefs: true },
      { search_string: random.pick(['Port 22', '#', 'none', '']) },
    ]),
    ...place(random),
    ...random.some({ state: ['absent'], firstmatch: [true], create: [true] }),
    ...random.some({ validate: ['grep -q Port %s', 'true'] }, 0.04),
  },
});

const [BEGIN, END] = ['BEGIN', 'END'].map((word) => `# ${word} ANSIBLE MANAGED BLOCK`) as [string, string];

const blockinfile: Generator = (random, { dir }) => ({
  setup: textFile(random, [
    ...SETTINGS,
    `${BEGIN}\none\n${END}`,
    `${BEGIN}\nold\n${END}`,
    BEGIN,
    END,
    '<BEGIN>\n<END>',
  ]),
  args: {
    ...editing(random, dir),
    ...random.some({ block: ['one', 'one\n', 'one\ntwo\n\n', '', '  é \\1'] }, 0.92),
    ...place(random),
    ...random.some({ state: ['absent'], create: [true], prepend_newline: [true], append_newline: [true] }),
    ...random.some({ marker: ['<{mark}>', '# same'], marker_begin: ['START'], insertafter: ['(?m)22\\nHost'] }, 0.08),
  },
});

const replace: Generator = (random, { dir }) => ({
  setup: textFile(random, SETTINGS),
  args: {
    ...editing(random, dir),
    regexp: random.pick(['^Port (\\d+)$', '(2)', '^(#?)', '(\\s+)$', '(?i)^(port)\\b', '(.*)', '(\\n\\n+)', '(none)']),
    ...random.some({ replace: ['X', '\\1\\1', '\\g<1>0', '# \\g<0>', 'a\\nb', '\\2', '$1', '\\\\'] }, 0.85),
    ...random.some({ after: ['Host a', '^Port', 'none', '22\\n'], before: ['# end', 'Port', 'none'] }),
  },
});

const INI = [
  '[a]',
  '[a]',
  '[b]',
  '[ a ]',
  'k = 1',
  'k=2',
  '#k = 3',
  '; k = 1',
  'k',
  'j = 1',
  '',
  '  k = 1',
  'kk = 1',
  '# x',
];

const ini_file: Generator = (random, { dir }) => ({
  setup: textFile(random, INI),
  args: {
    ...editing(random, dir),
    ...random.some({ section: ['a', 'a', 'b', 'c'], option: ['k', 'k', 'j', 'new'] }, 0.85),
    ...random.pick([{ value: random.pick(['1', '2', 'x y', '']) }, { value: '1' }, { values: ['1', '4'] }, {}]),
    ...random.some({ state: ['absent'], exclusive: [false] }, 0.3),
    ...random.some(
      {
        allow_no_value: [true],
        no_extra_spaces: [true],
        ignore_spaces: [true],
        modify_inactive_option: [false],
        create: [false],
        follow: [true],
        section_has_values: [[{ option: 'j', value: '1' }]],
      },
      0.13,
    ),
  },
});

export const TEXT: Family = {
  isContained: true,
  modules: {
    lineinfile: asAnyone(lineinfile),
    blockinfile: asAnyone(blockinfile),
    replace: asAnyone(replace),
    ini_file: asAnyone(ini_file),
  },
};
