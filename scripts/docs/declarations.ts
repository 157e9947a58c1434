// Reads what tsc has declared. It starts each statement in the first column, so no parser is needed.
import fs from 'node:fs';
import path from 'node:path';

const COMMENT = /^ *\/\*\*[^]*?\*\/\n/gm;
const FINAL_COMMENT = /(?<=^|\n)\/\*\*(?:(?!\*\/)[^])*\*\/\n$/;
const STATEMENT_START = /^(?=\w)/m;
const BORROWED = /^(?:import|export) (?:type )?\{(.*)\} from '(\..*)\.ts';/;
const DECLARED = /^(?:export )?(?:declare )?(?:abstract )?(?:class|const|function|interface|namespace|type|var) (\w+)/;
/** A name, unless it is that of a member or a parameter. */
const MENTIONED = /(?:import\(['"](\.[^'"]*)\.ts['"]\)\.|(?<![\w.']))(\w+)\b(?!\??:)/g;
/** They are mentioned only to be replaced or omitted, so no user meets them. */
const UNMET = ['Dict', 'Excerpt'];

export interface Statement {
  /** The doc comment above it, or empty text. */
  readonly comment: string;
  /** With the comments of its members, and without `export` and `declare`. */
  readonly code: string;
}

export interface Declaration {
  readonly name: string;
  /** More than one for a function that is a namespace too. */
  readonly statements: Statement[];
  readonly mentions: Set<Declaration>;
}

export function withoutComments(code: string): string {
  return code.replace(COMMENT, '');
}

/** Follows names through the files of declarations, and reads each name once. */
export class DeclarationReader {
  readonly #known = new Map<string, Declaration>();

  /** Every declaration that was asked for, and all that those mention. */
  get all(): Declaration[] {
    return [...this.#known.values()];
  }

  /** Undefined if the file neither declares nor imports the name, as for a keyword or a type of Node's. */
  find(file: string, name: string): Declaration | undefined {
    if (UNMET.includes(name)) return undefined;
    const key = `${file} ${name}`;
    if (this.#known.has(key)) return this.#known.get(key);
    const statements = statementsIn(file);
    const own = statements.filter(({ code }) => DECLARED.exec(code)?.[1] === name);
    if (own.length === 0) {
      const borrowed = statements.map(({ code }) => BORROWED.exec(code));
      const stem = borrowed.find((match) => match?.[1]!.split(/\W+/).includes(name))?.[2];
      return stem === undefined ? undefined : this.find(beside(file, stem), name);
    }
    const declaration: Declaration = { name, statements: own.map(tidied), mentions: new Set() };
    this.#known.set(key, declaration);
    for (const [, from, other] of own.flatMap(({ code }) => [...withoutComments(code).matchAll(MENTIONED)])) {
      const mentioned = this.find(from ? beside(file, from) : file, other!);
      if (mentioned && mentioned !== declaration) declaration.mentions.add(mentioned);
    }
    return declaration;
  }
}

function beside(file: string, stem: string): string {
  return path.join(path.dirname(file), `${stem}.d.ts`);
}

function statementsIn(file: string): Statement[] {
  const parts = fs.readFileSync(file, 'utf8').split(STATEMENT_START);
  return parts.map((part, index) => ({
    comment: FINAL_COMMENT.exec(parts[index - 1] ?? '')?.[0] ?? '',
    code: part.replace(FINAL_COMMENT, ''),
  }));
}

function tidied({ comment, code }: Statement): Statement {
  return { comment, code: code.replace(/^(export )?(declare )?/, '').replace(/import\(.*?\)\./g, '') };
}
