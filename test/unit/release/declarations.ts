// Reads what tsc has declared. It starts each statement in the first column, so no parser is needed.
import fs from 'node:fs';
import path from 'node:path';

const COMMENT = /^ *\/\*\*[^]*?\*\/\n/gm;
const STATEMENT_START = /^(?=\w)/m;
const BORROWED = /^(?:import|export) (?:type )?\{(.*)\} from '(\..*)\.ts';/;
const DECLARED = /^(?:export )?(?:declare )?(?:abstract )?(?:class|const|function|interface|namespace|type|var) (\w+)/;
/** A name, unless it is that of a member or a parameter. */
const MENTIONED = /(?:import\(['"](\.[^'"]*)\.ts['"]\)\.|(?<![\w.']))(\w+)\b(?!\??:)/g;
/** They are mentioned only to be replaced or omitted, so no user meets them. */
const UNMET = ['Dict', 'Excerpt'];

const beside = (file: string, stem: string) => path.join(path.dirname(file), `${stem}.d.ts`);

/** The declarations of these names in a file, and of all that they mention, sorted and without comments. */
export function declarationsOf(wanted: readonly (readonly [file: string, name: string])[]): string[] {
  const seen = new Set<string>();
  const found = new Set<string>();
  const visit = (file: string, name: string) => {
    if (UNMET.includes(name) || seen.has(`${file} ${name}`)) return;
    seen.add(`${file} ${name}`);
    for (const statement of fs.readFileSync(file, 'utf8').replace(COMMENT, '').split(STATEMENT_START)) {
      const [, names, stem] = BORROWED.exec(statement) ?? [];
      if (names?.split(/\W+/).includes(name)) visit(beside(file, stem!), name);
      if (DECLARED.exec(statement)?.[1] !== name) continue;
      found.add(statement.replace(/^(export )?(declare )?/, '').replace(/import\(.*?\)\./g, ''));
      for (const [, from, other] of statement.matchAll(MENTIONED)) visit(from ? beside(file, from) : file, other!);
    }
  };
  for (const [file, name] of wanted) visit(file, name);
  return [...found].sort();
}
