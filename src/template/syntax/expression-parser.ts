// Jinja's expressions. `or`, `and`, `not`, `**` and signs are Nunjucks's own rules; the rest differ and are here.
import lexer from 'nunjucks/src/lexer.js';
import * as nodes from 'nunjucks/src/nodes.js';
import { type Node, NodeList } from 'nunjucks/src/nodes.js';
import { Arithmetic, Attr, siteOf, Slice, Star, Test, Tuple } from './nodes.ts';
import { TokenParser } from './token-parser.ts';

const CONSTANTS = new Map(
  Object.entries({ true: true, True: true, false: false, False: false, none: null, None: null }),
);
const LITERAL_TYPES = new Set([lexer.TOKEN_STRING, lexer.TOKEN_INT, lexer.TOKEN_FLOAT]);
const TUPLE_ENDS = new Set([lexer.TOKEN_VARIABLE_END, lexer.TOKEN_BLOCK_END, lexer.TOKEN_RIGHT_PAREN]);

function listOf(children: Node[]): NodeList {
  return new NodeList(0, 0, children);
}

export class ExpressionParser extends TokenParser {
  /** Above zero while inside an expression. */
  protected expressionDepth = 0;

  override parseExpression(): Node {
    return this.parseTuple(() => this.parseInlineIf());
  }

  /** One item, or a tuple if there are commas. */
  protected parseTuple(parseItem: () => Node, endWord?: string): Node {
    const start = this.peek().lineno;
    const items = [parseItem()];
    if (!this.sees(',')) return items[0]!;
    while (this.takeAny(',') && !TUPLE_ENDS.has(this.peek().type) && !(endWord && this.sees(endWord))) {
      items.push(parseItem());
    }
    return new Tuple(this.since(start), { items: listOf(items) });
  }

  override parseInlineIf(): Node {
    return this.nested(() => {
      let node = this.parseOr();
      while (this.takeAny('if')) {
        const condition = this.parseOr();
        const otherwise = this.takeAny('else') && this.parseInlineIf();
        node = new nodes.InlineIf(node.lineno, this.peek(-1).colno, condition, node, otherwise);
      }
      return node;
    });
  }

  override parseOr(): Node {
    this.expressionDepth++;
    const node = super.parseOr();
    this.expressionDepth--;
    return node;
  }

  /** All comparisons, which chain as in Python. */
  override parseIn(): Node {
    const first = this.parseAdd();
    const operands: Node[] = [];
    for (;;) {
      const negated = this.sees('not') && this.sees('in', 1) && this.nextToken();
      const operator = this.takeAny('==', '!=', '<', '<=', '>', '>=', 'in');
      if (!operator)
        return operands.length === 0 ? first : new nodes.Compare(first.lineno, first.colno, first, operands);
      const { lineno, colno, value } = operator;
      operands.push(new nodes.CompareOperand(lineno, colno, this.parseAdd(), negated ? 'not in' : value));
    }
  }

  override parseAdd(): Node {
    return this.parseArithmetic(['+', '-'], () => this.parseConcat());
  }

  override parseConcat(): Node {
    let node = this.parseMul();
    for (let tilde; (tilde = this.takeAny('~'));)
      node = new nodes.Concat(tilde.lineno, tilde.colno, node, this.parseMul());
    return node;
  }

  override parseMul(): Node {
    return this.parseArithmetic(['*', '/', '//', '%'], () => this.parsePow());
  }

  private parseArithmetic(operators: string[], parseOperand: () => Node): Node {
    const start = this.peek().lineno;
    let left = parseOperand();
    for (let token; (token = this.takeAny(...operators));) {
      const right = parseOperand();
      left = new Arithmetic(this.since(start), { operator: token.value, left, right });
    }
    return left;
  }

  override parsePrimary(noPostfix = false): Node {
    const start = this.peek().lineno;
    const node = this.parseAtom();
    return noPostfix ? node : this.parsePostfix(node, start);
  }

  private parseAtom(): Node {
    const { type, value, lineno: start, colno: end } = this.peek();
    if (this.takeAny('(')) return this.parseParenthesised(start);
    if (this.takeAny('['))
      return new nodes.Array(
        start,
        end,
        this.parseSeparated(']', () => this.parseInlineIf()),
      );
    if (this.sees('{') && this.sees('{', 1)) this.unexpected('an expression', 'Name variables here without {{ }}.');
    if (this.takeAny('{'))
      return new nodes.Dict(
        start,
        end,
        this.parseSeparated('}', () => this.parsePair()),
      );
    if (type !== lexer.TOKEN_SYMBOL && !LITERAL_TYPES.has(type)) this.unexpected('an expression');
    this.nextToken();
    if (type === lexer.TOKEN_INT) return new nodes.Literal(start, end, BigInt(value.replaceAll('_', '')));
    if (type === lexer.TOKEN_FLOAT) return new nodes.Literal(start, end, Number(value.replaceAll('_', '')));
    if (type === lexer.TOKEN_SYMBOL) {
      return CONSTANTS.has(value)
        ? new nodes.Literal(start, end, CONSTANTS.get(value))
        : new nodes.Symbol(start, end, value);
    }
    let text = value;
    while (this.peek().type === lexer.TOKEN_STRING) text += this.nextToken()!.value;
    return new nodes.Literal(start, this.since(start).end, text);
  }

  private parseParenthesised(start: number): Node {
    if (this.takeAny(')')) return new Tuple(this.since(start), { items: listOf([]) });
    const node = this.parseExpression();
    this.require(')');
    return node;
  }

  private parsePair(): Node {
    const key = this.parseInlineIf();
    this.require(':');
    return new nodes.Pair(key.lineno, key.colno, key, this.parseInlineIf());
  }

  /** Items up to and over `closer`. A last comma is allowed. */
  private parseSeparated<Item>(closer: string, parseItem: () => Item): Item[] {
    const items: Item[] = [];
    while (!this.takeAny(closer)) {
      items.push(parseItem());
      if (!this.takeAny(',') && !this.sees(closer)) this.unexpected(`"," or "${closer}"`);
    }
    return items;
  }

  override parsePostfix(first: Node, start = first.lineno): Node {
    for (let node = first; ;) {
      if (this.sees('(')) node = this.parseCallOf(node, start);
      else if (this.takeAny('[')) node = this.parseSubscript(node, start);
      else if (this.takeAny('.')) node = this.parseDotted(node, start);
      else return node;
    }
  }

  private parseCallOf(callee: Node, start: number): Node {
    const args = this.parseSignature();
    return new nodes.FunCall(start, this.since(start).end, callee, args);
  }

  private parseDotted(target: Node, start: number): Node {
    if (this.peek().type === lexer.TOKEN_INT)
      return new nodes.LookupVal(start, this.peek().colno, target, this.parseAtom());
    const attribute = this.expect(lexer.TOKEN_SYMBOL).value;
    return new Attr(this.since(start), { target, attribute });
  }

  private parseSubscript(target: Node, start: number): Node {
    const keys = this.parseSeparated(']', () => this.parseBounds());
    const site = this.since(start);
    const [first = []] = keys;
    if (keys.length === 1 && first.length > 1) return new Slice(site, { target, bounds: listOf(first) });
    if (keys.some((bounds) => bounds.length > 1)) this.refuse(site, 'a slice cannot be one of several keys');
    const key = keys.length === 1 ? first[0] : new Tuple(site, { items: listOf(keys.flat()) });
    return new nodes.LookupVal(site.start, site.end, target, key);
  }

  /** A key alone, or the two or three parts of a slice, with None for those left out. */
  private parseBounds(): Node[] {
    const bounds: Node[] = [];
    do {
      const isLeftOut = this.sees(':') || (bounds.length > 0 && this.sees(']'));
      bounds.push(isLeftOut ? new nodes.Literal(0, 0, null) : this.parseInlineIf());
    } while (bounds.length < 3 && this.takeAny(':'));
    return bounds;
  }

  /** Positional and starred arguments, then the named ones as one last child, which is where Nunjucks wants them. */
  override parseSignature(tolerant = false): NodeList | null {
    if (tolerant && !this.sees('(')) return null;
    this.require('(');
    const [positional, named] = [listOf([]), new nodes.KeywordArgs(0, 0)];
    this.parseSeparated(')', () => {
      const first = this.peek();
      if (this.takeAny('*', '**')) {
        positional.addChild(new Star(siteOf(first), { stars: first.value, spread: this.parseInlineIf() }));
      } else if (first.type === lexer.TOKEN_SYMBOL && this.sees('=', 1)) {
        const name = this.parseName();
        this.require('=');
        named.addChild(new nodes.Pair(name.lineno, name.colno, name, this.parseInlineIf()));
      } else if (named.children.length > 0) {
        this.refuse(siteOf(first), 'an argument without a name cannot follow one with a name');
      } else positional.addChild(this.parseInlineIf());
    });
    if (named.children.length > 0) positional.addChild(named);
    return positional;
  }

  protected parseName(): nodes.Symbol {
    if (CONSTANTS.has(this.peek().value)) this.unexpected('a name');
    const { lineno, colno, value } = this.expect(lexer.TOKEN_SYMBOL);
    return new nodes.Symbol(lineno, colno, value);
  }

  /** Filters and tests, which bind equally. */
  override parseFilter(input: Node): Node {
    for (let node = input; ;) {
      if (this.takeAny('|')) node = this.parseOneFilter(node);
      else if (this.takeAny('is')) node = this.parseTest(node);
      else if (this.sees('(')) node = this.parseCallOf(node, node.lineno);
      else return node;
    }
  }

  protected parseOneFilter(input: Node): Node {
    const name = this.parseFilterName();
    const { start, end } = this.since(name.lineno);
    return new nodes.Filter(start, end, name, listOf([input, ...(this.parseSignature(true)?.children ?? [])]));
  }

  private parseTest(input: Node): Node {
    const negated = this.takeAny('not');
    const name = this.parseFilterName();
    const site = this.since(name.lineno);
    const args = this.parseSignature(true)?.children ?? (this.seesBareArgument() ? [this.parsePrimary()] : []);
    const test = new Test(site, { name, args: listOf([input, ...args]) });
    return negated ? new nodes.Not(site.start, site.end, test) : test;
  }

  /** As in `n is divisibleby 3`. */
  private seesBareArgument(): boolean {
    const { type, value } = this.peek();
    if (type === lexer.TOKEN_SYMBOL) return !['if', 'else', 'or', 'and'].includes(value);
    return LITERAL_TYPES.has(type) || this.sees('[') || this.sees('{');
  }
}
