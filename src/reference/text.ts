// The manual of modules for a terminal.
import { wrapLine } from '../text/wrap.ts';
import { argumentRows, remarksOn, titleOf, type NamedModule } from './manual.ts';

export function listModules(modules: readonly NamedModule[], width: number): string[] {
  const own = modules.filter(({ path }) => path !== undefined);
  const list = (some: readonly NamedModule[]): string[] =>
    columns(
      some.map((named) => [titleOf(named), named.module.summary]),
      width,
    );
  return [
    ...section("The project's modules", list(own)),
    ...section('Built-in modules', list(modules.filter((named) => !own.includes(named)))),
    '',
    'Run "runner doc MODULE" for its arguments.',
  ].slice(1);
}

export function describeModule(named: NamedModule, width: number): string[] {
  const { module, names, path } = named;
  const args = argumentRows(module.args).map(
    ({ name, type, doc, facts }) => [name, [`(${type})`, doc, ...facts].join(' ')] as const,
  );
  return [
    `${titleOf(named)} (${path ?? names.join(', ')})`,
    ...hanging('', module.summary, width),
    ...section('Arguments', columns(args, width)),
    ...section('Returns', columns(Object.entries(module.returns ?? {}), width)),
    ...section(
      'Notes',
      remarksOn(module).flatMap((remark) => hanging('  - ', remark, width)),
    ),
    ...section('Example', module.example?.split('\n').map((line) => `  ${line}`.trimEnd()) ?? []),
  ];
}

function section(title: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? ['', `${title}:`, ...lines] : [];
}

function columns(rows: readonly (readonly [string, string])[], width: number): string[] {
  const widest = Math.max(...rows.map(([name]) => name.length));
  return rows.flatMap(([name, text]) => hanging(`  ${name.padEnd(widest)}  `, text, width));
}

/** However narrow the terminal, text gets this many columns. */
const LEAST_ROOM = 30;
const WHOLE_WORDS = { breakLongWords: false, breakOnHyphens: false };

function hanging(lead: string, text: string, width: number): string[] {
  const lines = wrapLine(text.replace(/\s+/g, ' '), Math.max(LEAST_ROOM, width - lead.length), WHOLE_WORDS);
  return lines.map((line, index) => (index === 0 ? lead : ' '.repeat(lead.length)) + line);
}
