// YAML as PyYAML writes it through libyaml, to the byte: a file made by `to_yaml` must not change when runner takes over.
import { RunnerError } from '../../errors/error.ts';
import { compare } from '../compare.ts';
import { Moment, STORED_MOMENTS } from '../dates.ts';
import { Encrypted } from '../markers.ts';
import { reprFloat } from '../print.ts';
import { checkNesting, Dict, PyObject, type Value } from '../value.ts';
import { chooseStyle, KEEPS_END, LINE_BREAK, Page, type ScalarStyle, writeScalar } from './dump-scalars.ts';
import { resolvePlain } from './scalars.ts';

export interface DumpOptions {
  /** What to write in place of a `!vault` value. */
  readonly vaulted?: (value: Encrypted) => string | Encrypted;
  /** From 2, the default, to 9. */
  readonly indent?: number | undefined;
  /** Lines fold after this column: 80 by default, never if it is negative. */
  readonly width?: number | undefined;
  /** True is `[a, b]` everywhere, false (the default) nowhere, and null for lists and dicts that hold only scalars. */
  readonly flowStyle?: boolean | null | undefined;
  readonly scalarStyle?: ScalarStyle | undefined;
  /** Whether a text of several lines is a literal block wherever it can be. */
  readonly blocks?: boolean | undefined;
  /** True by default. */
  readonly sortKeys?: boolean | undefined;
  /** True by default. */
  readonly allowUnicode?: boolean | undefined;
  readonly explicitStart?: boolean | undefined;
  readonly explicitEnd?: boolean | undefined;
  /** Whether a list or dict that occurs twice is written once, with an anchor. By default none is. */
  readonly mayAlias?: ((container: Value[] | Dict) => boolean) | undefined;
}

interface Anchored {
  anchor?: string;
  written?: boolean;
}

interface Scalar extends Anchored {
  readonly text: string;
  /** It must be plain to keep its type. */
  readonly typed?: boolean;
  readonly tag?: string;
}

interface Collection extends Anchored {
  /** For a dict, keys and values in turn. */
  readonly children: Node[];
  readonly isDict: boolean;
}

type Node = Scalar | Collection;

/** A longer key is written as `? key`. */
const MAX_SIMPLE_KEY_BYTES = 128;

export function toYaml(value: Value, options: DumpOptions = {}): string {
  return new Writer(options).document(buildTree(value, options));
}

function buildTree(root: Value, { sortKeys = true, mayAlias, vaulted }: DumpOptions): Node {
  const seen = new Map<Value, Node>();
  let anchors = 0;

  function build(value: Value, depth: number): Node {
    const earlier = typeof value === 'object' ? seen.get(value) : undefined;
    if (earlier) {
      earlier.anchor ??= `id${String(++anchors).padStart(3, '0')}`;
      return earlier;
    }
    // Ansible copies a stored date wherever it turns up.
    if (value instanceof Moment && mayAlias && !STORED_MOMENTS.has(value))
      return seen.set(value, scalarOf(value)).get(value)!;
    if (!Array.isArray(value) && !(value instanceof Dict)) {
      if (value instanceof Encrypted) return scalarOf(vaulted?.(value) ?? value);
      if (!(value instanceof PyObject) || value instanceof Moment) return scalarOf(value);
      if (value.bytes)
        return {
          text: value
            .bytes()
            .toString('base64')
            .replace(/.{1,76}/g, '$&\n'),
          tag: '!!binary',
        };
      if (value.plain) return build(value.plain(), depth);
      throw new RunnerError('type-error', `a value of type ${value.typeName} has no YAML form`);
    }
    checkNesting(depth);
    const node: Collection = { children: [], isDict: value instanceof Dict };
    if (mayAlias?.(value)) seen.set(value, node);
    const members = value instanceof Dict ? (sortKeys ? sortedEntries(value) : value.entries()).flat() : value;
    for (const member of members) node.children.push(build(member, depth + 1));
    return node;
  }

  return build(root, 0);
}

/** Keys that have no order among them stay as they are. */
function sortedEntries(dict: Dict): [Value, Value][] {
  const entries = dict.entries();
  try {
    return entries.toSorted(([left], [right]) => compare(left, right));
  } catch {
    return entries;
  }
}

function scalarOf(value: null | boolean | bigint | number | string | Moment | Encrypted): Scalar {
  if (typeof value === 'string') return { text: value };
  if (value instanceof Encrypted) return { text: value.envelope, tag: '!vault' };
  if (value instanceof Moment) return { text: value.text(), typed: true };
  if (typeof value !== 'number') return { text: String(value), typed: true };
  return {
    text: reprFloat(value)
      .replace(/nan|inf/, '.$&')
      .replace(/^(-?\d+)e/, '$1.0e'),
    typed: true,
  };
}

/** Where a node stands. The root's `indent` is -1. */
interface Context {
  readonly indent: number;
  readonly inFlow: boolean;
  readonly inDict?: boolean;
  readonly isKey?: boolean;
}

class Writer {
  private readonly page: Page;
  private readonly step: number;
  /** The last scalar keeps its trailing empty lines, so the document needs an end mark. */
  private openEnded = false;

  constructor(private readonly options: DumpOptions) {
    const { indent = 2, width = 80 } = options;
    this.step = indent > 1 && indent < 10 ? indent : 2;
    this.page = new Page(width < 0 ? Infinity : width > this.step * 2 ? width : 80);
  }

  document(root: Node): string {
    if (this.options.explicitStart) this.page.write('---');
    this.node(root, { indent: -1, inFlow: false });
    this.page.indent(0);
    return this.page.text + (this.options.explicitEnd || this.openEnded ? '...\n' : '');
  }

  private node(node: Node, context: Context): void {
    if (node.anchor) this.page.word((node.written ? '*' : '&') + node.anchor);
    if (node.anchor && node.written) return;
    node.written = true;
    if ('text' in node) this.scalar(node, context);
    else if (context.inFlow || this.prefersFlow(node)) this.flow(node, context);
    else if (node.isDict) this.blockDict(node, context);
    else this.blockList(node, context);
  }

  private prefersFlow({ children }: Collection): boolean {
    const { flowStyle = false, scalarStyle } = this.options;
    if (children.length === 0) return true;
    return flowStyle ?? (!scalarStyle && children.every((child) => 'text' in child && !child.tag));
  }

  private scalar({ text, typed, tag }: Scalar, { indent, inFlow, isKey = false }: Context): void {
    const { allowUnicode = true, scalarStyle, blocks } = this.options;
    const place = { indent: Math.max(indent, 0) + this.step, inFlow, isKey, allowUnicode };
    const wanted =
      tag || (blocks && text.includes('\n')) ? '|' : scalarStyle || (!typed && looksTyped(text) ? "'" : '');
    const style = chooseStyle(text, wanted, place);
    if (tag || (typed && style)) this.page.word(tag ?? '!');
    if (style === '|') this.openEnded = KEEPS_END.test(text);
    writeScalar(this.page, text, style, place, this.step);
  }

  private flow({ children, isDict }: Collection, outer: Context): void {
    const { page } = this;
    const inner = { indent: Math.max(outer.indent, 0) + this.step, inFlow: true };
    page.word(isDict ? '{' : '[');
    page.spaced = true;
    for (let index = 0; index < children.length; index += isDict ? 2 : 1) {
      if (index > 0) page.write(',');
      if (page.column > page.width) page.indent(inner.indent);
      if (isDict) this.entry(children[index]!, children[index + 1]!, inner);
      else this.node(children[index]!, inner);
    }
    page.write(isDict ? '}' : ']');
  }

  private blockList({ children }: Collection, outer: Context): void {
    // A list under a key is not indented.
    const isFlush = outer.inDict && !this.page.onlyIndented;
    const indent = outer.indent < 0 ? 0 : outer.indent + (isFlush ? 0 : this.step);
    for (const child of children) {
      this.blockMark('-', indent);
      this.node(child, { indent, inFlow: false });
    }
  }

  private blockDict({ children }: Collection, outer: Context): void {
    const inner = { indent: outer.indent < 0 ? 0 : outer.indent + this.step, inFlow: false, inDict: true };
    for (let index = 0; index < children.length; index += 2) {
      this.page.indent(inner.indent);
      this.entry(children[index]!, children[index + 1]!, inner);
    }
  }

  private entry(key: Node, value: Node, context: Context): void {
    const { page } = this;
    if (isSimpleKey(key)) {
      const isAlias = key.anchor && key.written;
      this.node(key, { ...context, isKey: true });
      page.write(isAlias ? ' :' : ':');
    } else if (context.inFlow) {
      page.word('?');
      this.node(key, context);
      if (page.column > page.width) page.indent(context.indent);
      page.word(':');
    } else {
      this.blockMark('?', context.indent);
      this.node(key, context);
      this.blockMark(':', context.indent);
    }
    this.node(value, context);
  }

  private blockMark(mark: string, indent: number): void {
    this.page.indent(indent);
    this.page.write(mark);
    this.page.onlyIndented = true;
  }
}

function isSimpleKey(key: Node): boolean {
  if (!('text' in key)) return key.children.length === 0;
  return Buffer.byteLength(key.text) <= MAX_SIMPLE_KEY_BYTES && !LINE_BREAK.test(key.text);
}

/** Whether text would be read back as something else unless it is quoted. */
function looksTyped(text: string): boolean {
  try {
    return /^(?:<<|=|[-+]?0[bx]_+)$/.test(text) || resolvePlain(text) !== text;
  } catch {
    // It has the form of a date, but there is no such day.
    return true;
  }
}
