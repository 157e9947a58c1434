// What a template uses, found without rendering it.
import * as nodes from 'nunjucks/src/nodes.js';
import type { Node } from 'nunjucks/src/nodes.js';
import type { SourceFile, Span } from '../errors/source.ts';
import { builtinName } from '../text/plugin-name.ts';
import { hasTemplateMarks, Template } from '../values/markers.ts';
import { isExpression } from './conditionals.ts';
import { FILE_VARIABLE_NAMES } from './file-variables.ts';
import { withinLimits } from './python/limits.ts';
import { GLOBALS } from './runtime/globals.ts';
import { originOf } from './runtime/includes.ts';
import { Compiler } from './syntax/compiler.ts';
import { embeddedTemplates, LOOKUP_FUNCTIONS, lookupArguments, type Embedded } from './syntax/embedded.ts';
import { childrenOf, siteOf } from './syntax/nodes.ts';
import { DEFAULT_OPTIONS } from './syntax/options.ts';
import { type Origin, spanIn } from './syntax/origin.ts';
import { type Kind, parse } from './syntax/program.ts';
import { kindTests } from './tests/types.ts';
import * as ours from './syntax/nodes.ts';

export interface Use {
  readonly name: string;
  readonly at: Span | undefined;
  /** The template may succeed without it: it is in a branch, or under `default` or `is defined`. */
  readonly guarded: boolean;
  /** The template expects that it may be missing: it is under `default` or `is defined`, or has a value anyway. */
  readonly optional: boolean;
}

/** Every use is listed, so a name may repeat. Names that are computed while rendering are not known. */
export interface Analysis {
  /** Those that the template does not set itself. */
  readonly variables: Use[];
  readonly filters: Use[];
  readonly tests: Use[];
  readonly lookups: Use[];
  /** What `include`, `import`, `from` and `extends` name. */
  readonly includes: Use[];
}

/** Throws the template's syntax error, if it has one. An `expression` may also be written with `{{ }}`, as in `when`. */
export function analyse(
  source: Template | SourceFile,
  kind: 'value' | 'expression' | 'file' | 'included',
  options = DEFAULT_OPTIONS,
): Analysis {
  const origin = source instanceof Template ? source : originOf(source);
  const analysis: Analysis = { variables: [], filters: [], tests: [], lookups: [], includes: [] };
  const isBare = kind === 'expression' && (!hasTemplateMarks(origin.source) || isExpression(origin));
  const readAs = isBare ? 'conditional' : kind === 'expression' ? 'value' : kind;
  withinLimits(() => new Walker(analysis, origin, readAs, options).walk(false), origin.at);
  return analysis;
}

interface NodeContext {
  readonly guarded: boolean;
  readonly optional?: boolean;
  /** The names that are set in each enclosing frame, innermost last. */
  readonly frames: readonly Set<string>[];
}

/** Filters that name another plugin: its kind, and which argument names it, counting the input. */
const NAMING_FILTERS = new Map<string, ['filters' | 'tests', number]>([
  ['map', ['filters', 1]],
  ['select', ['tests', 1]],
  ['reject', ['tests', 1]],
  ['selectattr', ['tests', 2]],
  ['rejectattr', ['tests', 2]],
]);
const FORGIVING = new Set(['default', 'd', 'defined', 'undefined']);

class Walker {
  private readonly tree: Node;
  private readonly embedded: Embedded;
  /** Macros and blocks run later, and see the names that are set after them. */
  private readonly postponed: (() => void)[] = [];

  constructor(
    private readonly analysis: Analysis,
    private readonly origin: Origin,
    private readonly kind: Kind,
    options = DEFAULT_OPTIONS,
  ) {
    const parsed = parse(origin, kind, options);
    this.tree = parsed.tree;
    this.embedded = embeddedTemplates(this.tree, kind === 'conditional');
    // Some mistakes, such as a block defined twice, are found only by the compiler. All of them are in statements.
    if (this.tree.typename === 'Root' && origin.source.includes(parsed.options.block_start_string)) {
      new Compiler(origin, this.embedded, new Set()).emitTemplate(this.tree);
    }
  }

  walk(guarded: boolean): void {
    this.visit(this.tree, { guarded, frames: [new Set()] });
    for (const visit of this.postponed) visit();
  }

  private visit(node: Node | null, place: NodeContext): void {
    if (!node) return;
    if (node instanceof nodes.Symbol) this.variable(node, place);
    else if (this.embedded.has(node)) this.nested(node as nodes.Literal, place);
    else if (!this.visitCall(node, place) && !this.visitBranches(node, place) && !this.visitBinding(node, place)) {
      this.visitAll(childrenOf(node), place);
    }
  }

  private visitAll(all: readonly (Node | null)[], place: NodeContext): void {
    for (const node of all) this.visit(node, place);
  }

  private note(list: keyof Analysis, name: string, node: Node, guarded: boolean, optional = false): void {
    const { origin } = this;
    this.analysis[list].push({
      name,
      guarded,
      optional,
      // Finding the place means searching the YAML around it, and few uses are ever reported.
      get at() {
        return spanIn(origin, siteOf(node));
      },
    });
  }

  private noteConstant(list: keyof Analysis, node: Node | undefined, guarded: boolean): void {
    if (node instanceof nodes.Literal && typeof node.value === 'string') this.note(list, node.value, node, guarded);
  }

  private variable(node: nodes.Symbol, { guarded, optional, frames }: NodeContext): void {
    const name = node.value;
    if (name === 'omit' || frames.some((frame) => frame.has(name))) return;
    const isAlwaysThere = isGlobal(name) || (this.kind === 'file' && FILE_VARIABLE_NAMES.includes(name));
    this.note('variables', name, node, guarded || isAlwaysThere, optional || isAlwaysThere);
  }

  private nested(constant: nodes.Literal, { guarded }: NodeContext): void {
    new Walker(
      this.analysis,
      { source: constant.value as string, at: spanIn(this.origin, siteOf(constant)) },
      'value',
    ).walk(guarded);
  }

  private visitCall(node: Node, place: NodeContext): boolean {
    const { typename } = node;
    if (typename === 'Filter' || typename === 'Test')
      this.plugin(node as ours.Test, typename === 'Test' ? 'tests' : 'filters', place);
    else if (node instanceof nodes.KeywordArgs)
      this.visitAll(
        node.children.map((pair) => pair.value),
        place,
      );
    else if (node instanceof nodes.FunCall && node.name instanceof nodes.Symbol && isGlobal(node.name.value)) {
      this.noteConstant('lookups', lookupArguments(node)?.[0], place.guarded);
      this.visit(node.args, place);
    } else return false;
    return true;
  }

  private plugin(node: ours.Test, list: 'filters' | 'tests', place: NodeContext): void {
    const name = builtinName(node.name.value);
    const [input = null, ...rest] = node.args.children;
    if (FORGIVING.has(name)) this.visit(input, { ...branch(place), optional: true });
    else this.visit(input, list === 'tests' && Object.hasOwn(kindTests, name) ? branch(place) : place);
    this.note(list, node.name.value, node, place.guarded);
    const naming = list === 'filters' ? NAMING_FILTERS.get(name) : undefined;
    if (naming) this.noteConstant(naming[0], node.args.children[naming[1]], place.guarded);
    this.visitAll(rest, FORGIVING.has(name) || name === 'ternary' ? branch(place) : place);
  }

  private visitBranches(node: Node, place: NodeContext): boolean {
    if (!['If', 'InlineIf', 'And', 'Or'].includes(node.typename)) return false;
    const [always = null, ...sometimes] = childrenOf(node);
    this.visit(always, place);
    this.visitAll(sometimes, branch(place));
    return true;
  }

  private visitBinding(node: Node, place: NodeContext): boolean {
    if (node instanceof ours.Assign) {
      this.visit(node.assigned, place);
      this.bind(node.target, place);
    } else if (node instanceof ours.For) {
      this.visit(node.sequence, place);
      const inside = branch(enter(place, 'loop'));
      this.bind(node.target, inside);
      this.visitAll([node.condition, node.body], inside);
      this.visit(node.otherwise, branch(enter(place)));
    } else if (node instanceof ours.With) {
      const inside = enter(place);
      for (const pair of node.bindings.children as nodes.Pair[]) {
        this.visit(pair.value, place);
        this.bind(pair.key, inside);
      }
      this.visit(node.body, inside);
    } else if (node instanceof ours.Block) {
      this.postponed.push(() => this.visit(node.body, branch(enter(place, 'super', 'self'))));
      place.frames[0]!.add('self');
    } else if (node instanceof nodes.Macro) this.macro(node, place);
    else if (node instanceof nodes.Capture) this.visit(node.body, enter(place));
    else if ('template' in node) this.reference(node as nodes.Extends, place);
    else return false;
    return true;
  }

  private macro({ typename, name, args, body }: nodes.Macro, place: NodeContext): void {
    if (typename === 'Macro') this.bind(name, place);
    const inside = branch(enter(place, 'varargs', 'kwargs', 'caller'));
    const defaults = args.children.flatMap((node) => (node instanceof nodes.KeywordArgs ? node.children : []));
    for (const parameter of [...args.children, ...defaults.map((pair) => pair.key)]) this.bind(parameter, inside);
    this.postponed.push(() => this.visitAll([...defaults.map((pair) => pair.value), body], inside));
  }

  private reference(node: nodes.Extends, place: NodeContext): void {
    const { template } = node;
    const isChoice = template instanceof nodes.Array;
    const isOptional = isChoice || (node instanceof ours.Include && node.ignoreMissing);
    for (const name of isChoice ? template.children : [template])
      this.noteConstant('includes', name, place.guarded || isOptional);
    this.visit(template, place);
    if (node instanceof nodes.Import) this.bind(node.target, place);
    if (node instanceof nodes.FromImport) {
      for (const name of node.names.children) this.bind(name instanceof nodes.Pair ? name.value : name, place);
    }
  }

  private bind(target: Node, place: NodeContext): void {
    if (target instanceof nodes.Symbol) place.frames.at(-1)!.add(target.value);
    else if (target instanceof ours.Attr) this.visit(target.target, place);
    else if (target instanceof ours.Tuple) for (const part of target.items.children) this.bind(part, place);
  }
}

function isGlobal(name: string): boolean {
  return GLOBALS.has(name) || LOOKUP_FUNCTIONS.has(name);
}

function branch(place: NodeContext): NodeContext {
  return { ...place, guarded: true };
}

function enter(place: NodeContext, ...names: string[]): NodeContext {
  return { ...place, frames: [...place.frames, new Set(names)] };
}
