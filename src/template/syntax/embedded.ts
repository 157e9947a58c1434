// Quoted constants with `{{ }}` inside them, which Ansible still renders in conditionals and in a lookup's terms.
import * as nodes from 'nunjucks/src/nodes.js';
import type { Node } from 'nunjucks/src/nodes.js';
import { builtinName } from '../../text/plugin-name.ts';
import { hasTemplateMarks } from '../../values/markers.ts';
import { Assign, childrenOf, descendantsOf } from './nodes.ts';

/** Global names, though not in `GLOBALS`: each render makes its own. */
export const LOOKUP_FUNCTIONS: ReadonlySet<string> = new Set(['lookup', 'query', 'q']);

/** Nodes that hand a constant on as it is. */
const CARRIERS = new Set(['Array', 'Tuple', 'NodeList', 'Dict', 'Pair', 'InlineIf', 'Or', 'And']);

/** The arguments of a call of `lookup`, `query` or `q`; undefined for any other node. */
export function lookupArguments(node: Node): Node[] | undefined {
  if (node.typename !== 'FunCall') return undefined;
  const { name, args } = node as nodes.FunCall;
  return name instanceof nodes.Symbol && LOOKUP_FUNCTIONS.has(name.value) ? args.children : undefined;
}

/** Quoted texts that are rendered where they stand, and names in a lookup's arguments, each with the texts that it may hold. */
export type Embedded = ReadonlyMap<Node, readonly string[]>;

export function embeddedTemplates(tree: Node, isConditional: boolean): Embedded {
  const all = descendantsOf(tree);
  const candidates = isConditional ? all : all.flatMap((node) => lookupArguments(node) ?? []).flatMap(carried);
  const found = candidates.map((node) => [node, templatesIn(node, isConditional ? [] : all)] as const);
  return new Map(found.filter(([, sources]) => sources.length > 0));
}

/** The quoted templates that a node is, or that `set` gives it among `all`. */
function templatesIn(start: Node, all: readonly Node[]): string[] {
  const reaching = new Set([start]);
  for (const node of reaching) {
    if (!(node instanceof nodes.Symbol)) continue;
    for (const value of all.flatMap((other) => assignedTo(node.value, other)).flatMap(carried)) reaching.add(value);
  }
  const literals = [...reaching].filter((node): node is nodes.Literal => node.typename === 'Literal');
  return literals.filter(hasMarks).map(({ value }) => value as string);
}

function assignedTo(name: string, node: Node): Node[] {
  if (!(node instanceof Assign)) return [];
  return node.target instanceof nodes.Symbol && node.target.value === name ? [node.assigned] : [];
}

function carried(node: Node): Node[] {
  // Added lists keep their items, but added texts are new texts.
  if (node.typename === 'Arithmetic')
    return childrenOf(node).flatMap((part) => (part instanceof nodes.Literal ? [] : carried(part)));
  const isChoice = node instanceof nodes.Filter && /^(d|default|ternary|mandatory)$/.test(builtinName(node.name.value));
  return isChoice || CARRIERS.has(node.typename) ? childrenOf(node).flatMap(carried) : [node];
}

function hasMarks({ value }: nodes.Literal): boolean {
  return typeof value === 'string' && hasTemplateMarks(value);
}
