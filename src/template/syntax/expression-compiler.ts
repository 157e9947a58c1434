// Expressions to JavaScript. Every operation is a call on `r`, the `Execution`; `f` is the frame of local names and
// `s` the table of sites. Whatever the template spelled reaches the code only through `JSON.stringify`.
// oxlint-disable no-unused-expressions -- The `code` tag emits.
import nunjucks from 'nunjucks/src/compiler.js';
import * as nodes from 'nunjucks/src/nodes.js';
import { Node } from 'nunjucks/src/nodes.js';
import type { Embedded } from './embedded.ts';
import { type Arithmetic, type Attr, type Site, siteOf, type Slice, Star, type Test, type Tuple } from './nodes.ts';

/** Nodes are compiled, functions are run for what they emit, and the rest is emitted as JSON. */
type Part = Node | (() => void) | string | boolean | null | readonly string[];

export class ExpressionCompiler extends nunjucks.Compiler {
  readonly sites: Site[] = [];

  constructor(
    private readonly embedded: Embedded,
    private readonly shadowed: ReadonlySet<Node>,
  ) {
    super();
  }

  protected code(fragments: TemplateStringsArray, ...parts: Part[]): void {
    for (const [index, fragment] of fragments.entries()) {
      this._emit(fragment);
      const part = parts[index];
      if (part instanceof Node) this.compile(part);
      else if (typeof part === 'function') part();
      else if (part !== undefined) this._emit(JSON.stringify(part));
    }
  }

  protected site(node: Node): Part {
    return () => this._emit(`s[${this.sites.push(siteOf(node)) - 1}]`);
  }

  protected each<Item>(items: readonly Item[], emit: (item: Item) => void): Part {
    return () => {
      for (const item of items) emit(item);
    };
  }

  compileLiteral(node: nodes.Literal): void {
    const { value } = node;
    if (typeof value === 'bigint') this._emit(`${value}n`);
    else if (typeof value === 'number') this._emit(String(value));
    else if (this.embedded.has(node)) this.code`r.embedded(${this.site(node)},${value})`;
    else this.code`${value}`;
  }

  compileSymbol(node: nodes.Symbol): void {
    const read = (): void => {
      if (this.shadowed.has(node)) this.code`r.local(${this.site(node)},f,${node.value})`;
      else this.code`r.name(${this.site(node)},f,${node.value})`;
    };
    const sources = this.embedded.get(node);
    if (!sources) return read();
    this.code`r.embeddedIn(${this.site(node)},${read}${this.each(sources, (source) => this.code`,${source}`)})`;
  }

  override compileArray(node: nodes.NodeList): void {
    this.code`r.list(${() => super.compileArray(node)})`;
  }

  compileTuple({ items }: Tuple): void {
    this.code`r.tuple(${() => super.compileArray(items)})`;
  }

  compileDict(node: nodes.Dict): void {
    this.code`r.dict(${this.site(node)},${() => super.compileArray(node)})`;
  }

  compilePair({ key, value }: nodes.Pair): void {
    this.code`[${key},${value}]`;
  }

  compileAttr(node: Attr): void {
    this.code`r.attribute(${this.site(node)},${node.target},${node.attribute})`;
  }

  compileLookupVal(node: nodes.LookupVal): void {
    this.code`r.item(${this.site(node)},${node.target},${node.val})`;
  }

  compileSlice(node: Slice): void {
    this.code`r.slice(${this.site(node)},${node.target},${() => super.compileArray(node.bounds)})`;
  }

  compileArithmetic(node: Arithmetic): void {
    this.code`r.arithmetic(${this.site(node)},${node.operator},${node.left},${node.right})`;
  }

  compilePow(node: nodes.BinOp): void {
    this.code`r.arithmetic(${this.site(node)},"**",${node.left},${node.right})`;
  }

  compileNeg(node: nodes.Not): void {
    this.code`r.sign(${this.site(node)},"-",${node.target})`;
  }

  compilePos(node: nodes.Not): void {
    this.code`r.sign(${this.site(node)},"+",${node.target})`;
  }

  compileConcat(node: nodes.Concat): void {
    this.code`r.concat(${this.site(node)},${node.left},${node.right})`;
  }

  compileNot({ target }: nodes.Not): void {
    this.code`!r.truthy(${target})`;
  }

  // `t` holds an operand only until the next step reads it, so one variable serves the whole template.
  compileOr({ left, right }: nodes.Or): void {
    this.code`(r.truthy(t=${left})?t:${right})`;
  }

  compileAnd({ left, right }: nodes.And): void {
    this.code`(r.truthy(t=${left})?${right}:t)`;
  }

  compileInlineIf({ cond, body, else_: otherwise }: nodes.InlineIf): void {
    this.code`(r.truthy(${cond})?${body}:${otherwise ?? (() => this._emit('r.nothing'))})`;
  }

  compileCompare({ expr, ops }: nodes.Compare): void {
    // Comparing may render a lazy member, but that is another run of another function, with a `t` of its own.
    const link = (operand: nodes.CompareOperand): void =>
      this.code`&&r.compare(${this.site(operand)},${operand.type},t,t=${operand.expr})`;
    this.code`(t=${expr},true${this.each(ops, link)})`;
  }

  compileFunCall(node: nodes.FunCall): void {
    this.code`r.call(${this.site(node)},${node.name},${this.arguments(node.args.children)})`;
  }

  compileFilter(node: nodes.Filter): void {
    this.plugin('filter', node);
  }

  compileTest(node: Test): void {
    this.plugin('test', node);
  }

  private plugin(kind: string, node: Test): void {
    const [input, ...rest] = node.args.children;
    this.code`r.plugin(${this.site(node)},${kind},${node.name.value},${input!},${this.arguments(rest)})`;
  }

  private arguments(all: Node[]): Part {
    if (all.length === 0) return () => this._emit('r.noArguments');
    const isNamed = (node: Node): boolean =>
      node instanceof nodes.KeywordArgs || (node instanceof Star && node.stars === '**');
    const positional = this.each(
      all.filter((node) => !isNamed(node)),
      (node) => this.code`${node},`,
    );
    const named = this.each(
      // In Jinja, what is unpacked with `**` comes after the keywords that are written out.
      all.filter(isNamed).sort((one, other) => Number(one instanceof Star) - Number(other instanceof Star)),
      (node) => this.code`${node},`,
    );
    return () => this.code`r.arguments([${positional}],[${named}])`;
  }

  compileStar(node: InstanceType<typeof Star>): void {
    if (node.stars === '*') this.code`...r.items(${this.site(node)},${node.spread})`;
    else this.code`...r.entries(${this.site(node)},${node.spread})`;
  }

  /** Never empty, and its pairs go straight into the list of named arguments. */
  compileKeywordArgs({ children }: nodes.KeywordArgs): void {
    const pair = ({ key, value }: nodes.Pair): void => this.code`[${(key as nodes.Symbol).value},${value}],`;
    this.code`...[${this.each(children, pair)}]`;
  }
}
