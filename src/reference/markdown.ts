// docs/reference.md
import { catalogEntries, fullNames, type Catalog } from '../sdk/catalog.ts';
import type { Module } from '../sdk/module.ts';
import { argumentRows, gather, remarksOn, titleOf, type NamedModule } from './manual.ts';

export async function referencePage(catalog: Catalog): Promise<string> {
  const loaded: [string, Module][] = [];
  for (const [listed, entry] of catalogEntries(catalog))
    for (const name of fullNames(listed, entry)) loaded.push([name, (await entry.load()).default]);
  const modules = gather(loaded);
  const index = modules.map((named) => [`[${titleOf(named)}](#${titleOf(named)})`, named.module.summary]);
  const paragraphs = [
    '# Module reference',
    '`npm run docs` writes this page from the declarations in `modules/`. `runner doc MODULE` prints the same, for your\n' +
      'own modules too. Each module answers to its short name and to the full ones below it.',
    ...table(['Module', 'Does'], index),
    ...modules.flatMap(describe),
  ];
  return `${paragraphs.join('\n\n')}\n`;
}

function describe(named: NamedModule): string[] {
  const { module, names } = named;
  const args = argumentRows(module.args).map(({ name, type, doc, facts }) => [
    `\`${name}\``,
    type,
    [doc, ...facts].join(' '),
  ]);
  const returns = Object.entries(module.returns ?? {}).map(([name, doc]) => [`\`${name}\``, doc]);
  const remarks = remarksOn(module).map((remark) => `- ${prose(remark)}`);
  return [
    `## ${titleOf(named)}`,
    names.map((name) => `\`${name}\``).join(', '),
    prose(module.summary),
    ...table(['Argument', 'Type', 'Meaning'], args),
    ...table(['Returns', 'Meaning'], returns),
    ...(remarks.length > 0 ? [remarks.join('\n')] : []),
    ...(module.example ? [`\`\`\`yaml\n${module.example}\n\`\`\``] : []),
  ];
}

export function table(heads: readonly string[], rows: readonly (readonly string[])[]): string[] {
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell) => prose(cell).replaceAll('|', '\\|')).join(' | ')} |`;
  return rows.length > 0 ? [[line(heads), `|${'---|'.repeat(heads.length)}`, ...rows.map(line)].join('\n')] : [];
}

/** Declarations mark code with backticks. Everything else in them is plain text. */
function prose(text: string): string {
  return text.replace(/\s+/g, ' ').replace(/`[^`]*`|[\\<*]/g, (found) => (found.length > 1 ? found : `\\${found}`));
}
