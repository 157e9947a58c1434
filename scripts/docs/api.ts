// The pages of the SDK and of events, from the declarations and doc comments that the package ships.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { DeclarationReader, type Declaration } from './declarations.ts';
import { page, readSource, ROOT } from './page.ts';

interface Section {
  readonly title: string;
  readonly exported: readonly Declaration[];
}

const SDK = 'sdk.md';
const EVENTS = 'events.md';

export function apiPages(): Record<string, string> {
  const { events, sections } = readDeclarations();
  const exported = new Set(sections.flatMap((section) => section.exported));
  // A type that is not exported is described once, after the first that mentions it.
  const pageOf = new Map<Declaration, string>();
  const withItsTypes = (declaration: Declaration, name: string): Declaration[] => {
    if (pageOf.has(declaration)) return [];
    pageOf.set(declaration, name);
    const inner = [...declaration.mentions].filter((other) => !exported.has(other));
    return [declaration, ...inner.flatMap((other) => withItsTypes(other, name))];
  };
  const ofEvents = withItsTypes(events, EVENTS);
  const ofSections = sections.map((section) => section.exported.flatMap((one) => withItsTypes(one, SDK)));
  const link = (from: string, to: Declaration): string =>
    `[${to.name}](${pageOf.get(to) === from ? '' : pageOf.get(to)}#${anchorOf(to)})`;
  // GitHub numbers the headings that differ only in case, such as `arg` and `Arg`.
  const anchorOf = (declaration: Declaration): string => {
    const name = declaration.name.toLowerCase();
    const alike = [...pageOf].filter(([one, on]) => on === pageOf.get(declaration) && one.name.toLowerCase() === name);
    const index = alike.findIndex(([one]) => one === declaration);
    return index === 0 ? name : `${name}-${index}`;
  };
  const entry = (level: string, declaration: Declaration): string[] => {
    const links = [...declaration.mentions].map((other) => link(pageOf.get(declaration)!, other));
    return [
      `${level} ${declaration.name}`,
      ...declaration.statements.map(({ comment }) => proseOf(comment)),
      `\`\`\`ts\n${declaration.statements.map(({ code }) => shortened(code)).join('')}\`\`\``,
      links.length > 0 ? `See ${links.join(', ')}.` : '',
    ];
  };
  return {
    [EVENTS]: page('Events', '`src/report/formats/entries.ts`', [
      'Each line of `--output ndjson`, and of the [history](../output.md#history), is an `Entry` in JSON. A `Dict` is an object.',
      ...ofEvents.flatMap((declaration) => entry('##', declaration)),
    ]),
    [SDK]: page('SDK reference', 'the doc comments that your editor shows', [
      '[Writing a module](../guides/writing-modules.md) is the place to start. Only the names in this list can be imported.',
      sections.map((one) => `- ${one.title}: ${one.exported.map((to) => link(SDK, to)).join(', ')}`).join('\n'),
      ...sections.flatMap(({ title }, index) => [
        `## ${title}`,
        ...ofSections[index]!.flatMap((declaration) => entry('###', declaration)),
      ]),
    ]),
  };
}

function readDeclarations(): { events: Declaration; sections: Section[] } {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'runner-docs-'));
  try {
    const tsc = path.join(ROOT, 'node_modules/.bin/tsc');
    execFileSync(tsc, ['-p', path.join(ROOT, 'scripts/tsconfig.types.json'), '--outDir', folder], { stdio: 'inherit' });
    const reader = new DeclarationReader();
    const find = (stem: string, name: string): Declaration => reader.find(`${folder}/src/${stem}.d.ts`, name)!;
    const section = (title: string, stem: string, source: string): Section => ({
      title,
      exported: exportsIn(source).map((name) => find(stem, name)),
    });
    // In the index, a comment after an empty line heads each group of exports.
    const groups = readSource('src/sdk/index.ts').split('\n\n// ').slice(1);
    return {
      events: find('report/formats/entries', 'Entry'),
      sections: [
        ...groups.map((group) => section(group.split('\n')[0]!, 'sdk/index', group)),
        section('From playbook-runner/testing', 'api/testing', readSource('src/api/testing.ts')),
        section('From playbook-runner/run', 'api/run', readSource('src/api/run.ts')),
      ],
    };
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

function exportsIn(source: string): string[] {
  const exports = source.matchAll(/^export (?:(?:type )?\{([^}]*)\}|(?:interface|type|async function\*?) (\w+))/gm);
  return [...exports].flatMap(([, list, one]) => (list ?? one!).match(/\w+(?=\s*(,|$))/g) ?? []);
}

function proseOf(comment: string): string {
  return comment.replace(/^\/\*\*|\*\/\n$|^ \*(?!\/) ?/gm, '').trim();
}

/** Without private members, and without what nearly every member says. */
function shortened(code: string): string {
  return code
    .replace(/^( *\/\*\*(?:(?!\*\/)[^])*\*\/\n)? *(private|protected) .*\n/gm, '')
    .replace(/^( *)readonly (?=[\w[])/gm, '$1')
    .replace(/^( *\w+\?: .*) \| undefined;$/gm, '$1;')
    .replace(/^( {4})+/gm, (indent) => ' '.repeat(indent.length / 2));
}
