// The README and each guide, followed from top to bottom in an empty folder, in one shell.
import fs from 'node:fs';
import { quote } from 'shlex';
import { expect, test } from 'vitest';
import { EXAMPLES, ownFiles } from '../../support/manual.ts';
import { RUNNER } from '../../support/process.ts';
import { scratchProject } from '../../support/project.ts';

const SHOWN_FOLDER = '/home/you/demo';
const END = '@@ exit code ';

interface Exchange {
  readonly command: string;
  /** What the page shows of its output. A file that the page gives has none. */
  readonly shown: string;
}

/** An example that starts with a file's name writes that file. In a `console` example, `$ ` starts each command. */
function exchangesOn(page: string): Exchange[] {
  return EXAMPLES.filter((one) => one.page === page).flatMap(({ language, file, text }) => {
    if (file) return [{ command: `mkdir -p "$(dirname ${file})"; printf %s ${quote(text)} > ${file}`, shown: '' }];
    const parts = language === 'console' ? text.split(/^\$ /m).slice(1) : [];
    return parts.map((part) => ({ command: part.split('\n')[0]!, shown: part.slice(part.indexOf('\n') + 1) }));
  });
}

/** Columns are as wide as the scratch folder's name makes them, so spaces between words do not count. */
function linesOf(text: string): string[] {
  return text
    .split('\n')
    .map((line) => line.trimEnd().replace(/(?<=\S) +/g, ' '))
    .filter((line) => line !== '');
}

/** `…` stands for any lines where it is alone, and otherwise for any text within its line. */
function shows(shown: string, printed: string): boolean {
  const escaped = (line: string) => line.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replaceAll('…', '.*');
  const pattern = linesOf(shown).map((line) => (line === '…' ? '(?:.*\n)*' : `${escaped(line)}\n`));
  const lines = linesOf(printed).map((line) => `${line}\n`);
  return new RegExp(`^${pattern.join('')}$`).test(lines.join(''));
}

const pages = [...new Set(EXAMPLES.filter(({ language }) => language === 'console').map(({ page }) => page))];

test('every guide has commands to follow', () => {
  expect(pages).toEqual(expect.arrayContaining(ownFiles('docs/guides', '.md')));
});

test.concurrent.for(pages)('%s', async (page, { expect }) => {
  const project = scratchProject({ '../home/bin/runner': `#!/bin/sh\nexec ${RUNNER.map(quote).join(' ')} "$@"\n` });
  fs.rmSync(project.path('inventory'));
  const exchanges = exchangesOn(page);
  // The next command must still see this one's exit code.
  const script = exchanges.map(({ command }) => `${command}\ncode=$?; echo "${END}$code"; (exit $code)`);
  const env = { PATH: `${project.home}/bin:${process.env.PATH}` };
  const { stdout } = await project.run(['bash', '-c', `exec 2>&1\n${script.join('\n')}`], { env });
  const parts = stdout.replaceAll(project.dir, SHOWN_FOLDER).split(new RegExp(`${END}(\\d+)\n`));
  exchanges.forEach(({ command, shown }, index) => {
    const [printed = '', code] = parts.slice(index * 2);
    // A mismatch is reported as a diff.
    if (!shows(shown, printed)) expect.soft(printed, command).toBe(shown);
    const isShown = exchanges[index + 1]?.command === 'echo $?';
    const usual = command.startsWith('runner plan') ? ['0', '3'] : ['0'];
    if (!isShown) expect.soft(usual, `${command}\n${printed}`).toContain(code);
  });
});

test.each([
  ['a\n…\nd', 'a\nb\nc\nd\n', true],
  ['a … c', 'a   b c\n', true],
  ['a\n…\nd', 'a\nd\ne\n', false],
  ['a … c', 'a b\nb c\n', false],
  ['a.c', 'abc\n', false],
  ['', 'a warning\n', false],
])('%j for the output %j is %s', (shown, printed, expected) => {
  expect(shows(shown, printed)).toBe(expected);
});
