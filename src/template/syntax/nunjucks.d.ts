// The parts of Nunjucks 3.2.4 that we build on. They are undocumented, so package.json pins that exact version.

declare module 'nunjucks/src/nodes.js' {
  export class Node {
    static extend(typename: string, properties: { fields: string[] }): unknown;
    constructor(lineno: number, colno: number, ...fields: unknown[]);
    readonly typename: string;
    /** Nunjucks only copies these two from token to node, so we keep the start and end offsets in them. */
    lineno: number;
    colno: number;
    iterFields(visit: (value: unknown) => void): void;
  }
  export class NodeList extends Node {
    children: Node[];
    addChild(node: Node): void;
  }
  export class Literal extends Node {
    value: null | boolean | bigint | number | string;
  }
  export class Symbol extends Node {
    value: string;
  }
  export class Pair extends Node {
    key: Node;
    value: Node;
  }
  export class Array extends NodeList {}
  export class Dict extends NodeList {
    children: Pair[];
  }
  export class KeywordArgs extends Dict {}
  export class Output extends NodeList {}
  export class TemplateData extends Literal {}
  export class Capture extends Node {
    body: Node;
  }
  export class LookupVal extends Node {
    target: Node;
    val: Node;
  }
  export class FunCall extends Node {
    name: Node;
    args: NodeList;
  }
  /** Its input is the first of `args`. */
  export class Filter extends FunCall {
    name: Symbol;
  }
  export class BinOp extends Node {
    left: Node;
    right: Node;
  }
  export class And extends BinOp {}
  export class Or extends BinOp {}
  export class Concat extends BinOp {}
  export class Not extends Node {
    target: Node;
  }
  export class Compare extends Node {
    expr: Node;
    ops: CompareOperand[];
  }
  export class CompareOperand extends Node {
    expr: Node;
    type: string;
  }
  export class If extends Node {
    cond: Node;
    body: Node;
    else_: Node | null;
  }
  export class InlineIf extends If {}
  export class Macro extends Node {
    name: Symbol;
    args: NodeList;
    body: Node;
  }
  export class Extends extends Node {
    template: Node;
  }
  export class Import extends Extends {
    target: Node;
    withContext: boolean | null;
  }
  export class FromImport extends Extends {
    names: NodeList;
    withContext: boolean | null;
  }
}

declare module 'nunjucks/src/lexer.js' {
  export interface Token {
    readonly type: string;
    readonly value: string;
    readonly lineno: number;
    readonly colno: number;
  }
  type Kind = 'DATA' | 'STRING' | 'INT' | 'FLOAT' | 'SYMBOL' | 'OPERATOR' | 'COMMA' | 'COLON' | 'TILDE' | 'PIPE';
  type Paired = `${'BLOCK' | 'VARIABLE'}_${'START' | 'END'}` | `${'LEFT' | 'RIGHT'}_${'PAREN' | 'BRACKET' | 'CURLY'}`;
  const lexer: Readonly<Record<`TOKEN_${Kind | Paired}`, string>>;
  export default lexer;
}

declare module 'nunjucks/src/parser.js' {
  import type { Token } from 'nunjucks/src/lexer.js';
  import type { Node, NodeList, Symbol } from 'nunjucks/src/nodes.js';

  class Parser {
    constructor(tokens: { nextToken(): Token | null; tags: Record<string, string> });
    breakOnBlocks: string[] | null;
    nextToken(): Token | null;
    peekToken(): Token | null;
    skip(type: string): boolean;
    skipValue(type: string, value: string): boolean;
    skipSymbol(name: string): boolean;
    expect(type: string): Token;
    fail(message: string, lineno?: number, colno?: number): never;
    advanceAfterBlockEnd(name?: string): void;
    advanceAfterVariableEnd(): void;
    parseAsRoot(): NodeList;
    parseUntilBlocks(...names: string[]): NodeList;
    parseStatement(): Node | null;
    parseIf(): Node;
    parseFor(): Node;
    parseSet(): Node;
    parseMacro(): Node;
    parseCall(): Node;
    parseBlock(): Node;
    parseExtends(): Node;
    parseInclude(): Node;
    parseImport(): Node;
    parseFrom(): Node;
    parseFilterStatement(): Node;
    parseWithContext(): boolean | null;
    parseExpression(): Node;
    parseInlineIf(): Node;
    parseOr(): Node;
    parseIn(): Node;
    parseAdd(): Node;
    parseConcat(): Node;
    parseMul(): Node;
    parsePow(): Node;
    parsePrimary(noPostfix?: boolean): Node;
    parsePostfix(node: Node): Node;
    parseFilter(node: Node): Node;
    parseFilterName(): Symbol;
    parseSignature(tolerant?: boolean): NodeList | null;
  }
  const parser: { Parser: typeof Parser };
  export default parser;
}

declare module 'nunjucks/src/compiler.js' {
  import type { Node, NodeList } from 'nunjucks/src/nodes.js';

  class Compiler {
    /** Calls the method named `compile` and the node's type name. */
    compile(node: Node): void;
    compileArray(node: NodeList): void;
    getCode(): string;
    _emit(code: string): void;
  }
  const compiler: { Compiler: typeof Compiler };
  export default compiler;
}

declare module 'nunjucks/src/runtime.js' {
  export interface Frame<Held> {
    readonly variables: Readonly<Record<string, Held>>;
    set(name: string, value: Held): void;
    lookup(name: string): Held | undefined;
    push(): Frame<Held>;
  }
  const runtime: { Frame: new <Held>() => Frame<Held> };
  export default runtime;
}
