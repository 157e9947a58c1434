// Commands, playbooks and code are tested by their kind. Any other example needs a test that asks for it by `example()`.
import fs from 'node:fs';
import path from 'node:path';
import { Command } from 'commander';
import { split } from 'shlex';
import { describe, expect, test } from 'vitest';
import manifest from '../../../package.json' with { type: 'json' };
import { declarations } from '../../../src/cli/declarations.ts';
import { example, EXAMPLES, examplesIn, filesOn, ownFiles, readOwnFile, ROOT } from '../../support/manual.ts';
import { outputOf } from '../../support/process.ts';
import { playbook, scratchProject } from '../../support/project.ts';
import { check } from '../check/support.ts';

const commands = EXAMPLES.filter(({ language }) => language === 'sh');
// guides.test.ts runs a page's sessions, with the files that they use.
const followed = EXAMPLES.filter(
  ({ page, language, file }) => language === 'console' || (file && page.startsWith('docs/guides/')),
);
const playbooks = EXAMPLES.filter(
  (one) => one.language === 'yaml' && /^(#.*\n)*- /.test(one.text) && !followed.includes(one),
);
const code = EXAMPLES.filter(({ language }) => language === 'ts' || language === 'js');
const sourcesIn = (...folders: string[]) => folders.flatMap((folder) => ownFiles(folder, '.ts')).map(readOwnFile);

test('every example has a test', () => {
  const calls = sourcesIn('test').flatMap((text) => [...text.matchAll(/\bexample\(\s*'(.+?)',\s*'(.+?)',?\s*\)/g)]);
  const asked = calls.map(([, page, phrase]) => example(page!, phrase!));
  const others = EXAMPLES.filter((one) => ![...commands, ...followed, ...playbooks, ...code].includes(one));
  expect(others.filter(({ text }) => !asked.includes(text)).map(({ place }) => place)).toEqual([]);
});

test('an example is found however it is fenced', () => {
  const markdown = 'a\n```\nb\n```\n- c\n  ~~~sh title\n  d\n  ~~~\n````md\n```\n````\n';
  expect(examplesIn('page', markdown)).toMatchObject([
    { place: 'page:2', language: '', text: 'b\n' },
    { place: 'page:6', language: 'sh', text: 'd\n' },
    { place: 'page:9', language: 'md', text: '```\n' },
  ]);
});

describe('commands', () => {
  /** The words of each command in a script, and of those in `$(...)`. */
  function commandsIn(script: string): string[][] {
    const inner = Array.from(script.matchAll(/\$\((.*?)\)/g), ([, text]) => text!);
    const lines = [...script.replaceAll('\\\n', ' ').split('\n'), ...inner];
    return lines.flatMap((line) => {
      const words = split(line.replace(/(^|\s)#.*/, '')).join('\0');
      return words.split(/\0(?:&&|[|;])\0/).map((command) => command.replace(/\0\d?[<>].*/, '').split('\0'));
    });
  }

  function parseOnly(args: string[]): void {
    const program = new Command('runner').enablePositionalOptions();
    for (const declare of declarations) declare(program);
    const disarm = (command: Command): void => {
      command.exitOverride().configureOutput({ writeOut: () => {}, writeErr: () => {} });
      if (command.commands.length === 0 || command.name() === 'init') command.action(() => {});
      command.commands.forEach(disarm);
    };
    disarm(program);
    program.parse(
      args.filter((arg) => arg !== '--help'),
      { from: 'user' },
    );
  }

  test.each(commands)('$place is accepted by bash, runner and npm', async ({ text }) => {
    await outputOf(['bash', '-n'], { input: text });
    for (const words of commandsIn(text)) {
      const [program = '', verb, script] = words;
      const start = words.indexOf('dist/runner.js');
      if (program === 'runner' || start !== -1) parseOnly(words.slice(Math.max(start, 0) + 1));
      if (program === 'npm' && verb === 'run') expect(Object.keys(manifest.scripts)).toContain(script);
      if (program.startsWith('test/')) fs.accessSync(path.join(ROOT, program), fs.constants.X_OK);
    }
  });

  test.each(['play site.yml --nonsense', 'pley', 'vault encript'])('%s is refused', (line) => {
    expect(() => parseOnly(split(line))).toThrow(/unknown/);
  });
});

test('playbooks and tasks pass "runner check"', async () => {
  const files = playbooks.map(({ place, text }) => ({ name: `${place.replace(/\W/g, '-')}.yml`, text }));
  const imports = files.map(({ name, text }) =>
    /^[- ] hosts:/m.test(text) ? `- import_playbook: ${name}\n` : playbook(`- import_tasks: ${name}\n`),
  );
  const project = scratchProject({
    ...filesOn('docs/guides/writing-modules.md', 'docs/extending.md'),
    ...Object.fromEntries(files.map(({ name, text }) => [name, text])),
    'site.yml': imports.join(''),
  });
  const { problems, tasks } = await check(project, []);
  // An example brings along neither its files nor its handlers.
  const needsProject = ['missing-file', 'unknown-handler', 'undefined-variable'];
  expect(problems.filter((problem) => !needsProject.includes(problem.code))).toEqual([]);
  expect(tasks.native + tasks.cannot_run).toBeGreaterThanOrEqual(files.length);
});

// The types of code that names its file are checked in ../release/authoring.test.ts.
test("code that names no file is quoted from runner's source or its tests", () => {
  const bare = (text: string) => text.replace(/\s+|,(?=\s*[)}\]])/g, '');
  const sources = sourcesIn('src', 'modules', 'test').map(bare);
  const stray = code.filter(({ file, text }) => !file && !sources.some((source) => source.includes(bare(text))));
  expect(stray.map(({ place }) => place)).toEqual([]);
});
