// What runner promises its users. After a deliberate change, `npm run update-pins` records it anew.
import { fileURLToPath } from 'node:url';
import { Command } from 'commander';
import { expect, test } from 'vitest';
import manifest from '../../../package.json' with { type: 'json' };
import { DeclarationReader, withoutComments } from '../../../scripts/docs/declarations.ts';
import { declarations } from '../../../src/cli/declarations.ts';
import { scratchProject } from '../../support/project.ts';

const PACKAGE = fileURLToPath(new URL('../../../', import.meta.url));

const program = new Command('runner');
for (const declare of declarations) declare(program);

function commandsUnder(parent: Command): Command[] {
  return parent.commands.flatMap((command) => [command, ...commandsUnder(command)]);
}

function helpOf(command: Command): string {
  let text = '';
  command.configureOutput({ writeOut: (part) => (text += part), getOutHelpWidth: () => 80 }).outputHelp();
  return text;
}

test('every --help has examples, and is pinned', async () => {
  const pages = [(await scratchProject().runner(['--help'])).stdout, ...commandsUnder(program).map(helpOf)];
  expect(pages.filter((page) => !/\nExamples:\n {2}.*runner/.test(page))).toEqual([]);
  await expect(pages.join(`\n${'='.repeat(80)}\n`)).toMatchFileSnapshot('pins/help.txt');
});

test("the package's exports are pinned, with their types and those types' members", async () => {
  const project = scratchProject();
  const tsc = [`${PACKAGE}node_modules/.bin/tsc`, '-p', `${PACKAGE}scripts/tsconfig.types.json`];
  (await project.run([...tsc, '--outDir', 'dist/types'])).succeeded();
  const lines: string[] = [];
  const reader = new DeclarationReader();
  for (const [entry, { types, default: built }] of Object.entries(manifest.exports)) {
    const source = project.read(types);
    const values = Object.keys(await import(`${PACKAGE}${built}`));
    const exported = source.matchAll(/^export (?:(?:type )?\{([^}]*)\}|(?:interface|type) (\w+))/gm);
    const names = [...exported].flatMap(([, list, one]) => (list ?? one!).match(/\w+(?=\s*(,|$))/g) ?? []);
    expect(source).not.toMatch(/^export (type )?\*/m);
    const typeNames = names.filter((name) => !values.includes(name)).map((name) => `type ${name}`);
    lines.push(manifest.name + entry.slice(1), ...[...values.sort(), ...typeNames.sort()].map((name) => `  ${name}`));
    for (const name of [...values, ...names]) reader.find(project.path(types), name);
  }
  await expect(`${lines.join('\n')}\n`).toMatchFileSnapshot('pins/exports.txt');
  const statements = reader.all.flatMap((one) => one.statements.map(({ code }) => withoutComments(code)));
  await expect([...new Set(statements)].sort().join('')).toMatchFileSnapshot('pins/types.txt');
});
