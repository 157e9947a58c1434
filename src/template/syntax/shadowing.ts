// In Jinja, a name that a frame sets before it reads it is local to all of that frame. A loop or macro further up that
// reads the name finds it undefined, even where there is a variable of that name.
import * as nodes from 'nunjucks/src/nodes.js';
import type { Node } from 'nunjucks/src/nodes.js';
import nunjucks, { type Frame } from 'nunjucks/src/runtime.js';
import { Assign, Block, childrenOf, For, Tuple, With } from './nodes.ts';

/** For each name that a frame or those around it mention, whether it is only ever local. */
type Mentions = Frame<boolean>;

/** The reads of names that must not fall back on variables. */
export function shadowedReads(tree: Node): Set<Node> {
  const shadowed = new Set<Node>();
  const frames: [body: (Node | null)[], outer: Mentions][] = [[[tree], new nunjucks.Frame()]];

  for (const [body, outer] of frames) {
    const mentions = outer.push();

    function assign(target: Node, inBranch: boolean): void {
      if (target instanceof Tuple) for (const part of target.items.children) assign(part, inBranch);
      else if (!(target instanceof nodes.Symbol)) visit(target, inBranch);
      else if (mentions.lookup(target.value) === undefined) mentions.set(target.value, !inBranch);
    }

    function visit(node: Node, inBranch: boolean): void {
      const visitAll = (all: Node[]): void => all.forEach((one) => visit(one, inBranch || node.typename === 'If'));
      if (node instanceof nodes.Symbol) {
        if (mentions.lookup(node.value)) shadowed.add(node);
        else mentions.set(node.value, false);
      } else if (node instanceof Assign) {
        visit(node.assigned, inBranch);
        assign(node.target, inBranch);
      } else if (node instanceof For) {
        visit(node.sequence, inBranch);
        for (const part of [node.condition, node.body, node.otherwise]) frames.push([[part], mentions]);
      } else if (node instanceof With) {
        visitAll((node.bindings.children as nodes.Pair[]).map((pair) => pair.value));
        frames.push([[node.body], mentions]);
      } else if (node instanceof nodes.Macro) frames.push([[node.args, node.body], mentions]);
      else if (node instanceof nodes.Capture) frames.push([[node.body], mentions]);
      else if (node instanceof Block) frames.push([[node.body], new nunjucks.Frame()]);
      else if (node instanceof nodes.KeywordArgs) visitAll(node.children.map((pair) => pair.value));
      else visitAll(childrenOf(node).slice(node.typename === 'Filter' || node.typename === 'Test' ? 1 : 0));
    }

    for (const node of body) if (node) visit(node, false);
  }
  return shadowed;
}
