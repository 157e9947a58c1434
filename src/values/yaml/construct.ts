// The `yaml` library's nodes to values: types, tags, aliases, merges and positions.
import { isAlias, isMap, isScalar, type Alias, type ParsedNode, type Scalar, type YAMLMap, type YAMLSeq } from 'yaml';
import { ParseError, withPosition } from '../../errors/error.ts';
import type { SourceFile, Span } from '../../errors/source.ts';
import { authored } from '../markers.ts';
import { keySpan, type Positions, recordPositions, valueSpan } from '../positions.ts';
import { repr } from '../print.ts';
import { Dict, MAX_NESTING, tuple, type Value } from '../value.ts';
import { invalidYaml, QUOTE_TEMPLATE, tooDeep } from './mistakes.ts';
import { vaultValue, type YamlOptions } from './options.ts';
import { resolvePlain, TYPED_SCALARS } from './scalars.ts';

/** How much a document's aliases may add to it, counted in values. Long text counts as several. */
const MAX_ALIAS_EXPANSION = 5_000_000;
const CHARACTERS_PER_VALUE = 32;

interface Anchor {
  readonly value: Value;
  /** Its size and its depth with every alias in it written out. */
  readonly weight: number;
  readonly height: number;
}

/** Positions as bare offsets, so that a large file costs little until one is asked for. */
class Offsets implements Positions {
  /** Start and end of each member's key, then of its value. */
  readonly offsets: number[] = [];
  /** A dict's own keys, as written. */
  readonly keys: Value[] = [];
  /** The dicts merged into it, the weakest first. */
  merged: Dict[] | undefined;
  private indexes: Dict | undefined;

  constructor(
    readonly whole: Span,
    private readonly isList: boolean,
  ) {}

  member(key: Value): { key?: Span; value: Span } | undefined {
    if (this.isList)
      return typeof key === 'number' && key * 4 < this.offsets.length ? { value: this.span(key * 4 + 2) } : undefined;
    this.indexes ??= new Dict(this.keys.map((own, index) => [own, index]));
    const index = this.indexes.get(key);
    if (typeof index === 'number') return { key: this.span(index * 4), value: this.span(index * 4 + 2) };
    const source = this.merged?.findLast((dict) => dict.has(key));
    const value = source && valueSpan(source, key);
    return value && { key: keySpan(source, key) ?? value, value };
  }

  private span(at: number): Span {
    return { file: this.whole.file, start: this.offsets[at]!, end: this.offsets[at + 1]! };
  }
}

/** Builds the value of one document. */
export class Constructor {
  private readonly anchors = new Map<string, Anchor | 'unfinished'>();
  private weight = 0;
  private aliasWeight = 0;
  private deepest = 0;

  constructor(
    private readonly file: SourceFile,
    private readonly options: YamlOptions,
  ) {}

  build(node: ParsedNode | null, depth = 0, trusted = this.options.authored === true): Value {
    if (node === null) return null;
    if (isAlias(node)) return this.follow(node, depth);
    if (!node.anchor) return this.content(node, depth, trusted);
    const { weight, deepest } = this;
    this.anchors.set(node.anchor, 'unfinished');
    this.deepest = depth;
    const value = this.content(node, depth, trusted);
    this.anchors.set(node.anchor, { value, weight: this.weight - weight, height: this.deepest - depth });
    this.deepest = Math.max(deepest, this.deepest);
    return value;
  }

  private follow(node: Alias.Parsed, depth: number): Value {
    const anchor = this.anchors.get(node.source);
    if (anchor === 'unfinished') throw invalidYaml(this.span(node), 'an alias is used inside its own anchor');
    if (!anchor) {
      const hint = 'Define the anchor above with "&name". If this is text that starts with "*", put it in quotes.';
      throw invalidYaml(this.span(node), 'unknown alias', hint, node.source);
    }
    this.reach(depth + anchor.height, node);
    this.weight += anchor.weight;
    this.aliasWeight += anchor.weight;
    if (this.aliasWeight <= MAX_ALIAS_EXPANSION) return anchor.value;
    throw new ParseError('too-large', `aliases expand this file by more than ${MAX_ALIAS_EXPANSION} values`, {
      at: this.span(node),
      hint: 'Keep the shared data in a variable and refer to it with "{{ name }}".',
    });
  }

  private reach(depth: number, node: ParsedNode): void {
    if (depth > MAX_NESTING) throw tooDeep(this.span(node));
    if (depth > this.deepest) this.deepest = depth;
  }

  private content(node: Exclude<ParsedNode, Alias.Parsed>, depth: number, trusted: boolean): Value {
    this.reach(depth, node);
    this.weight++;
    const tag = node.tag?.replace('tag:yaml.org,2002:', '!!');
    if (tag === '!unsafe') trusted = false;
    if (isScalar(node)) {
      const value = this.scalar(node, tag);
      return trusted && typeof value === 'string' && value.includes('{') ? authored(value, this.span(node)) : value;
    }
    const value = isMap(node) ? this.dict(node, depth + 1, trusted) : this.list(node, depth + 1, trusted);
    return tag === undefined || tag === '!unsafe' || tag === '!' ? value : this.taggedCollection(value, tag, node);
  }

  private scalar(node: Scalar.Parsed, tag: string | undefined): Value {
    const text = node.source;
    this.weight += Math.floor(text.length / CHARACTERS_PER_VALUE);
    if (tag === undefined && node.type !== 'PLAIN') return text;
    if (tag === '!vault' || tag === '!vault-encrypted') {
      const at = this.span(node);
      return vaultValue(text, () => at, this.options);
    }
    // Ansible types text under these two tags as if it had no quotes.
    const read = tag === undefined || tag === '!unsafe' || tag === '!' ? resolvePlain : TYPED_SCALARS.get(tag);
    if (!read) throw this.unknownTag(node, tag);
    const value = withPosition(this.span(node), () => read(text));
    if (value === undefined)
      throw invalidYaml(
        this.span(node),
        tag === '!!binary' ? '!!binary data must be UTF-8 text' : `this value is not a valid ${tag}`,
      );
    return value;
  }

  private list(node: YAMLSeq.Parsed, depth: number, trusted: boolean): Value[] {
    const positions = new Offsets(this.span(node), true);
    const list = node.items.map((item) => {
      positions.offsets.push(0, 0, item.range[0], item.range[1]);
      return this.build(item, depth, trusted);
    });
    recordPositions(list, positions);
    return list;
  }

  private dict(node: YAMLMap.Parsed, depth: number, trusted: boolean): Dict {
    const positions = new Offsets(this.span(node), false);
    const own = new Dict();
    for (const { key: keyNode, value: valueNode } of node.items) {
      if (isScalar(keyNode) && keyNode.source === '<<' && keyNode.type === 'PLAIN') {
        (positions.merged ??= []).push(...this.mergeSources(this.build(valueNode, depth, trusted), keyNode));
        continue;
      }
      const key = this.key(keyNode, depth, trusted);
      if (own.has(key)) this.warnOfDuplicate(key, keyNode);
      own.set(key, this.build(valueNode, depth, trusted));
      const { range } = valueNode ?? keyNode;
      positions.keys.push(key);
      positions.offsets.push(keyNode.range[0], keyNode.range[1], range[0], range[1]);
    }
    const dict = positions.merged ? new Dict([...positions.merged, own].flatMap((part) => part.entries())) : own;
    recordPositions(dict, positions);
    return dict;
  }

  private key(node: ParsedNode, depth: number, trusted: boolean): Value {
    const key = this.build(node, depth, trusted);
    if (!Array.isArray(key) && !(key instanceof Dict)) return key;
    const at = this.span(node);
    if (this.file.text.startsWith('{{', at.start - 1)) {
      throw invalidYaml({ ...at, start: at.start - 1, end: at.end + 1 }, 'a template is not quoted', QUOTE_TEMPLATE);
    }
    throw invalidYaml(at, 'a list or mapping cannot be a key', 'If this is text, put it in quotes.');
  }

  private mergeSources(value: Value, node: ParsedNode): Dict[] {
    const sources = Array.isArray(value) ? value.toReversed() : [value];
    if (sources.every((source) => source instanceof Dict)) return sources;
    throw invalidYaml(this.span(node), '"<<" takes a mapping or a list of mappings');
  }

  private warnOfDuplicate(key: Value, node: ParsedNode): void {
    const message = `the key ${repr(key)} is given twice; the last value is used`;
    this.options.warn?.({ code: 'duplicate-key', message, at: this.span(node) });
  }

  private taggedCollection(value: Dict | Value[], tag: string, node: ParsedNode): Value {
    if (value instanceof Dict) {
      if (tag === '!!map' || tag === '!!python/dict') return value;
      if (tag === '!!set') return value.keys();
    } else if (tag === '!!seq') {
      return value;
    } else if (tag === '!!omap' || tag === '!!pairs') {
      return value.map((pair) => {
        if (pair instanceof Dict && pair.size === 1) return tuple(pair.entries()[0]!);
        throw invalidYaml(this.span(node), `each item of ${tag} must be a mapping with one key`);
      });
    }
    throw this.unknownTag(node, tag);
  }

  private unknownTag(node: ParsedNode, tag: string | undefined): ParseError {
    const hint =
      'The tags are !vault, !unsafe and YAML\'s own. If this is text that starts with "!", put it in quotes.';
    return invalidYaml(this.span(node), 'unknown tag for this kind of value', hint, tag);
  }

  private span({ range }: ParsedNode): Span {
    return { file: this.file, start: range[0], end: range[1] };
  }
}
