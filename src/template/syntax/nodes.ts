// The nodes that Jinja's grammar needs and Nunjucks lacks.
import { Node, type NodeList, type Pair, type Symbol as Name } from 'nunjucks/src/nodes.js';

/** A stretch of a template's source, as offsets. */
export interface Site {
  readonly start: number;
  readonly end: number;
}

export function siteOf({ lineno, colno }: { lineno: number; colno: number }): Site {
  return { start: lineno, end: colno };
}

/** Makes a node type whose constructor takes its site and its fields by name. */
function define<Fields extends object>(
  typename: string,
  fields: (keyof Fields & string)[],
): new (site: Site, fields: Fields) => Node & Fields {
  const Base = Node.extend(typename, { fields }) as typeof Node;
  class Defined extends Base {
    constructor({ start, end }: Site, values: Fields) {
      super(start, end, ...fields.map((field) => values[field]));
    }
  }
  return Defined as unknown as new (site: Site, fields: Fields) => Node & Fields;
}

export const Tuple = define<{ items: NodeList }>('Tuple', ['items']);
export const Attr = define<{ target: Node; attribute: string }>('Attr', ['target', 'attribute']);
export const Slice = define<{ target: Node; bounds: NodeList }>('Slice', ['target', 'bounds']);
export const Arithmetic = define<{ operator: string; left: Node; right: Node }>('Arithmetic', [
  'operator',
  'left',
  'right',
]);
/** Its input is the first of `args`, as for a filter. */
export const Test = define<{ name: Name; args: NodeList }>('Test', ['name', 'args']);
/** `*list` or `**dict` among a call's arguments. */
export const Star = define<{ stars: string; spread: Node }>('Star', ['stars', 'spread']);

export const For = define<{
  target: Node;
  sequence: Node;
  condition: Node | null;
  recursive: boolean;
  body: Node;
  otherwise: Node | null;
}>('For', ['target', 'sequence', 'condition', 'recursive', 'body', 'otherwise']);
export const Assign = define<{ target: Node; assigned: Node }>('Assign', ['target', 'assigned']);
export const With = define<{ bindings: NodeList & { children: Pair[] }; body: Node }>('With', ['bindings', 'body']);
export const Block = define<{ name: string; scoped: boolean; required: boolean; body: Node }>('Block', [
  'name',
  'scoped',
  'required',
  'body',
]);
export const Include = define<{ template: Node; ignoreMissing: boolean; withContext: boolean }>('Include', [
  'template',
  'ignoreMissing',
  'withContext',
]);
/** `do`, `break` or `continue`, which Ansible has only when a Jinja extension is switched on. */
export const Extension = define<{ tag: string; expression: Node | null }>('Extension', ['tag', 'expression']);

export type Tuple = InstanceType<typeof Tuple>;
export type Attr = InstanceType<typeof Attr>;
export type Slice = InstanceType<typeof Slice>;
export type Arithmetic = InstanceType<typeof Arithmetic>;
export type Test = InstanceType<typeof Test>;
export type For = InstanceType<typeof For>;
export type Assign = InstanceType<typeof Assign>;
export type With = InstanceType<typeof With>;
export type Block = InstanceType<typeof Block>;
export type Include = InstanceType<typeof Include>;
export type Extension = InstanceType<typeof Extension>;

export function childrenOf(node: Node): Node[] {
  const children: Node[] = [];
  node.iterFields((field) => {
    for (const child of Array.isArray(field) ? field : [field]) if (child instanceof Node) children.push(child);
  });
  return children;
}

/** Every node inside this one, and itself. */
export function descendantsOf(node: Node): Node[] {
  const found = [node];
  for (const one of found) for (const child of childrenOf(one)) found.push(child);
  return found;
}
