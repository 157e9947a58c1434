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

export function embeddedTemplates(tree: Node, isConditional: boolean): Set<Node> {
  const all = descendantsOf(tree);
  const candidates = isConditional ? all : reachingLookups(all);
  return new Set(candidates.filter((node) => node.typename === 'Literal' && hasMarks(node as nodes.Literal)));
}

/** What lookups are given, directly or by the names that `set` gives. */
function reachingLookups(all: readonly Node[]): Node[] {
  const reaching = new Set(all.flatMap((node) => lookupArguments(node) ?? []).flatMap(carried));
  for (const node of reaching) {
    if (!(node instanceof nodes.Symbol)) continue;
    for (const value of all.flatMap((other) => assignedTo(node.value, other)).flatMap(carried)) reaching.add(value);
  }
  return [...reaching];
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
