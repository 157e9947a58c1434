// Jinja's statements. `if`, `macro`, `call`, `extends`, `import` and `from` are Nunjucks's own rules.
import lexer, { type Token } from 'nunjucks/src/lexer.js';
import * as nodes from 'nunjucks/src/nodes.js';
import type { Node, NodeList } from 'nunjucks/src/nodes.js';
import { didYouMean } from '../../errors/suggest.ts';
import { ExpressionParser } from './expression-parser.ts';
import { Assign, Attr, Block, Extension, For, Include, type Site, siteOf, With } from './nodes.ts';

const STATEMENTS = new Map<string, (parser: Parser) => Node>([
  ['if', (parser) => parser.parseIf()],
  ['for', (parser) => parser.parseFor()],
  ['set', (parser) => parser.parseSet()],
  ['with', (parser) => parser.parseWith()],
  ['macro', (parser) => parser.parseMacro()],
  ['call', (parser) => parser.parseCall()],
  ['filter', (parser) => parser.parseFilterStatement()],
  ['block', (parser) => parser.parseBlock()],
  ['extends', (parser) => parser.parseExtends()],
  ['include', (parser) => parser.parseInclude()],
  ['import', (parser) => parser.parseImport()],
  ['from', (parser) => parser.parseFrom()],
  ['autoescape', (parser) => parser.parseAutoescape()],
  ['print', (parser) => parser.parsePrint()],
  ['do', (parser) => parser.parseExtension()],
  ['break', (parser) => parser.parseExtension()],
  ['continue', (parser) => parser.parseExtension()],
]);

export class Parser extends ExpressionParser {
  /** The tags of the statements being parsed, outermost first. */
  private readonly open: Token[] = [];

  /** An expression with no marks around it, as in `when`. */
  parseBareExpression(): Node {
    const node = this.parseInlineIf();
    this.advanceAfterVariableEnd();
    return node;
  }

  override parseStatement(): Node | null {
    const tag = this.peek();
    if (tag.type !== lexer.TOKEN_SYMBOL) this.unexpected('the name of a statement');
    if (tag.value === 'elseif') this.refuse(siteOf(tag), 'there is no "elseif" statement', 'Write "elif".');
    if (this.breakOnBlocks?.includes(tag.value)) return null;
    const parse = STATEMENTS.get(tag.value) ?? this.refuseTag(tag);
    this.open.push(tag);
    const node = this.nested(() => parse(this));
    this.open.pop();
    return node;
  }

  private refuseTag(tag: Token): never {
    const innermost = this.open.at(-1)?.value;
    const known = [...STATEMENTS.keys(), 'raw', ...(this.breakOnBlocks ?? [])];
    if (!/^(end.*|else|elif)$/.test(tag.value)) {
      this.refuse(siteOf(tag), `there is no "${tag.value}" statement`, didYouMean(tag.value, known));
    }
    const hint = innermost && `The innermost open statement is "${innermost}", which "end${innermost}" closes.`;
    return this.refuse(siteOf(tag), `unexpected "${tag.value}"`, hint);
  }

  override parseUntilBlocks(...names: string[]): NodeList {
    const body = super.parseUntilBlocks(...names);
    if (this.peekToken()) return body;
    const tag = this.open.at(-1)!;
    return this.refuse(siteOf(tag), `this "${tag.value}" is never closed`, `End it with "end${tag.value}".`);
  }

  /** Without a name, the tag's own word has yet to be taken. Jinja allows a colon after it, as in Python. */
  override advanceAfterBlockEnd(name?: string): void {
    if (!name) this.nextToken();
    this.takeAny(':');
    if (this.skip(lexer.TOKEN_BLOCK_END)) return;
    this.unexpected('the end of the statement', this.sees('=') ? 'Write "==" to compare.' : undefined);
  }

  /** Nunjucks's statements call this where only a name will do, or in `call` only a call, and do not check. */
  override parsePrimary(noPostfix?: boolean): Node {
    if (this.expressionDepth > 0) return super.parsePrimary(noPostfix);
    if (this.open.at(-1)?.value !== 'call') return this.parseName();
    const call = this.parseInlineIf();
    return call.typename === 'FunCall' ? call : this.refuse(siteOf(call), 'expected a call of a macro');
  }

  private takeTag(): Site {
    return siteOf(this.nextToken()!);
  }

  /** Ends the opening tag, then reads the body and the closing tag. */
  private parseBody(name: string): NodeList {
    this.advanceAfterBlockEnd(name);
    const body = this.parseUntilBlocks(`end${name}`);
    this.advanceAfterBlockEnd();
    return body;
  }

  /** What is assigned to: a name, a namespace's member, or a tuple of those. */
  private parseTarget(endWord?: string): Node {
    return this.parseTuple(() => {
      if (this.takeAny('(')) {
        const inner = this.nested(() => this.parseTarget());
        this.require(')');
        return inner;
      }
      const target = this.parseName();
      if (this.open.at(-1)?.value !== 'set' || !this.takeAny('.')) return target;
      const attribute = this.expect(lexer.TOKEN_SYMBOL).value;
      return new Attr(this.since(target.lineno), { target, attribute });
    }, endWord);
  }

  override parseFor(): Node {
    this.takeTag();
    const target = this.parseTarget('in');
    this.require('in');
    const start = this.peek().lineno;
    const sequence = this.parseTuple(() => this.parseOr(), 'recursive');
    const site = this.since(start);
    const condition = this.takeAny('if') ? this.parseInlineIf() : null;
    const recursive = this.skipSymbol('recursive');
    this.advanceAfterBlockEnd('for');
    const body = this.parseUntilBlocks('endfor', 'else');
    const otherwise = this.takeAny('else') ? this.parseBody('for') : null;
    if (!otherwise) this.advanceAfterBlockEnd();
    return new For(site, { target, sequence, condition, recursive, body, otherwise });
  }

  override parseSet(): Node {
    const site = this.takeTag();
    const target = this.parseTarget();
    if (!this.takeAny('=')) return new Assign(site, { target, assigned: this.parseCapture('set', false) });
    const assigned = this.parseExpression();
    this.advanceAfterBlockEnd('set');
    return new Assign(site, { target, assigned });
  }

  override parseFilterStatement(): Node {
    const { start, end } = this.takeTag();
    return new nodes.Output(start, end, [this.parseCapture('filter', true)]);
  }

  /** The filters in an opening tag, applied to the body that follows. */
  private parseCapture(name: string, startsWithFilter: boolean): Node {
    const capture = new nodes.Capture(this.peek().lineno, this.peek().colno);
    let node: Node = startsWithFilter ? this.parseOneFilter(capture) : capture;
    while (this.takeAny('|')) node = this.parseOneFilter(node);
    capture.body = this.parseBody(name);
    return node;
  }

  parseWith(): Node {
    const site = this.takeTag();
    const bindings = new nodes.Dict(0, 0);
    while (this.peek().type !== lexer.TOKEN_BLOCK_END) {
      if (bindings.children.length > 0) this.require(',');
      const target = this.parseTarget();
      this.require('=');
      bindings.addChild(new nodes.Pair(target.lineno, target.colno, target, this.parseInlineIf()));
    }
    return new With(site, { bindings, body: this.parseBody('with') });
  }

  override parseBlock(): Node {
    this.takeTag();
    const name = this.parseName();
    const [scoped, required] = [this.skipSymbol('scoped'), this.skipSymbol('required')];
    this.advanceAfterBlockEnd('block');
    const body = this.parseUntilBlocks('endblock');
    this.takeTag();
    this.skipSymbol(name.value);
    this.advanceAfterBlockEnd('endblock');
    return new Block(siteOf(name), { name: name.value, scoped, required, body });
  }

  override parseInclude(): Node {
    this.takeTag();
    const start = this.peek().lineno;
    const template = this.parseInlineIf();
    const site = this.since(start);
    const ignoreMissing = Boolean(this.takeAny('ignore') && this.require('missing'));
    const withContext = this.parseWithContext() ?? true;
    this.advanceAfterBlockEnd('include');
    return new Include(site, { template, ignoreMissing, withContext });
  }

  /** Ansible does not escape what variables print, whatever this says. All that is left of it is a frame. */
  parseAutoescape(): Node {
    const site = this.takeTag();
    this.parseInlineIf();
    return new With(site, { bindings: new nodes.Dict(0, 0), body: this.parseBody('autoescape') });
  }

  parsePrint(): Node {
    const { start, end } = this.takeTag();
    const printed: Node[] = [];
    do printed.push(this.parseInlineIf());
    while (this.takeAny(','));
    this.advanceAfterBlockEnd('print');
    return new nodes.Output(start, end, printed);
  }

  parseExtension(): Node {
    const tag = this.nextToken()!;
    const expression = tag.value === 'do' ? this.parseExpression() : null;
    this.advanceAfterBlockEnd(tag.value);
    return new Extension(siteOf(tag), { tag: tag.value, expression });
  }
}
