// Statements to JavaScript. Besides the names that expressions use, `o` is the `Output` being written, and
// `c` the frame that a block which is not `scoped` starts from.
// oxlint-disable no-unused-expressions -- The `code` tag emits.
import * as nodes from 'nunjucks/src/nodes.js';
import type { Node } from 'nunjucks/src/nodes.js';
import type { Embedded } from './embedded.ts';
import { ExpressionCompiler } from './expression-compiler.ts';
import { descendantsOf, siteOf } from './nodes.ts';
import { type Origin, syntaxError } from './origin.ts';
import * as ours from './nodes.ts';

/** What the code being emitted is inside of. */
interface BlockContext {
  readonly inLoop: boolean;
  /** The output is the template's own, which an `extends` silences. */
  readonly mayBeSilenced: boolean;
}

function isLoopName(node: Node): boolean {
  return node instanceof nodes.Symbol && node.value === 'loop';
}

export class Compiler extends ExpressionCompiler {
  private blockContext: BlockContext = { inLoop: false, mayBeSilenced: false };

  constructor(
    private readonly origin: Origin,
    embedded: Embedded,
    shadowed: ReadonlySet<Node>,
  ) {
    super(embedded, shadowed);
  }

  /** Emits the body of a function of `s` that returns the `Code` of an expression. */
  emitExpression(tree: Node): void {
    this.code`return{blocks:[],expression(r,f){let t;return ${tree}}}`;
  }

  /** The same for a whole template. */
  emitTemplate(tree: Node): void {
    const all = descendantsOf(tree);
    const blocks = all.filter((node): node is ours.Block => node instanceof ours.Block);
    const names = new Set<string>();
    const repeated = blocks.find(({ name }) => names.size === names.add(name).size);
    if (repeated) this.refuse(repeated, `the block "${repeated.name}" is defined twice`);
    const emitBlock = ({ name, required, body }: ours.Block): void =>
      this.code`{name:${name},required:${required},body(r,f,o,c){let t;${body}}},`;
    const root = this.within({ mayBeSilenced: all.some((node) => node instanceof nodes.Extends) }, tree);
    this.code`return{blocks:[${this.each(blocks, emitBlock)}],body(r,f,o,c){let t;${root}}}`;
  }

  private within(changes: Partial<BlockContext>, body: Node): () => void {
    return () => {
      const outer = this.blockContext;
      this.blockContext = { ...outer, ...changes };
      this.compile(body);
      this.blockContext = outer;
    };
  }

  private refuse(node: Node, message: string): never {
    throw syntaxError(this.origin, siteOf(node), message);
  }

  compileRoot({ children }: nodes.NodeList): void {
    for (const child of children) this.compile(child);
  }

  compileOutput({ children }: nodes.Output): void {
    const { mayBeSilenced } = this.blockContext;
    for (const child of children) {
      if (mayBeSilenced) this.code`if(!r.parent)`;
      if (child.typename === 'TemplateData') this.code`o.write(${(child as nodes.Literal).value as string});`;
      else this.code`r.write(${this.site(child)},o,${child});`;
    }
  }

  compileIf({ cond, body, else_: otherwise }: nodes.If): void {
    this.code`if(r.truthy(${cond})){${body}}`;
    if (otherwise) this.code`else{${otherwise}}`;
  }

  compileFor(node: ours.For): void {
    const { target, sequence, condition, recursive, body, otherwise } = node;
    const named = descendantsOf(target).find(isLoopName);
    if (named) this.refuse(named, 'a loop cannot assign to "loop"');
    // As in Jinja, an included file sees `loop` only if the body itself has a use for it.
    const isScoped = (part: Node): boolean => part instanceof ours.Block && part.scoped;
    const setsLoop =
      recursive ||
      descendantsOf(body).some((part) => isLoopName(part) || isScoped(part)) ||
      (otherwise !== null && descendantsOf(otherwise).some(isScoped));
    this.code`r.loop(${this.site(node)},f,o,${sequence},{recursive:${recursive},setsLoop:${setsLoop},`;
    this.code`assign(f,v){${this.assignment(target)}},body(f,o){${this.within({ inLoop: true }, body)}},`;
    if (condition) this.code`accepts:f=>r.truthy(${condition}),`;
    if (otherwise) this.code`otherwise(f,o){${this.within({ inLoop: false }, otherwise)}},`;
    this.code`});`;
  }

  /** A loop's body is a function, which returns true to end the loop. */
  compileExtension(node: ours.Extension): void {
    if (node.expression) this.code`${node.expression};`;
    else if (this.blockContext.inLoop) this.code`return ${node.tag === 'break'};`;
    else this.refuse(node, `"${node.tag}" must be directly inside a loop`);
  }

  /** Assigns `v` in the frame `f`. */
  private assignment(target: Node): () => void {
    return () => {
      if (target instanceof ours.Attr) {
        this.code`r.setMember(${this.site(target)},${target.target},${target.attribute},v);`;
      } else if (target instanceof ours.Tuple) {
        const { children } = target.items;
        const part = (child: Node): void => this.code`v=>{${this.assignment(child)}},`;
        this.code`r.unpack(${this.site(target)},v,[${this.each(children, part)}]);`;
      } else this.code`f.set(${this.nameOf(target)},v);`;
    };
  }

  private nameOf(node: Node): string {
    return node instanceof nodes.Symbol ? node.value : this.refuse(node, 'expected a name');
  }

  compileAssign({ target, assigned }: ours.Assign): void {
    this.code`{const v=${assigned};${this.assignment(target)}}`;
  }

  compileWith({ bindings, body }: ours.With): void {
    const bind = ({ key, value }: nodes.Pair): void =>
      this.code`{const v=${value};{const f=inner;${this.assignment(key)}}}`;
    this.code`{const inner=f.push();${this.each<nodes.Pair>(bindings.children, bind)}{const f=inner;${body}}}`;
  }

  compileCapture({ body }: nodes.Capture): void {
    this.code`r.capture(f,(f,o)=>{${this.within({ inLoop: false, mayBeSilenced: false }, body)}})`;
  }

  compileMacro(node: nodes.Macro): void {
    this.code`f.set(${node.name.value},${() => this.compileCaller(node)});`;
  }

  /** A macro as a value: the body of a `call` is one without a name of its own. */
  compileCaller({ name, args, body }: nodes.Macro): void {
    const parameter = (node: Node): void => {
      if (node instanceof nodes.Pair) this.code`{name:${this.nameOf(node.key)},fallback:f=>${node.value}},`;
      else this.code`{name:${this.nameOf(node)}},`;
    };
    const parameters = args.children.flatMap((node) => (node instanceof nodes.KeywordArgs ? node.children : [node]));
    const mentioned = descendantsOf(body).flatMap((node) => (node instanceof nodes.Symbol ? [node.value] : []));
    const extras = ['varargs', 'kwargs', 'caller'].filter((extra) => mentioned.includes(extra));
    this.code`r.macro(f,{name:${name.value},parameters:[${this.each(parameters, parameter)}],extras:${extras},`;
    this.code`body(f,o){${this.within({ inLoop: false, mayBeSilenced: false }, body)}}})`;
  }

  compileBlock(node: ours.Block): void {
    if (this.blockContext.mayBeSilenced) this.code`if(!r.parent)`;
    this.code`r.block(${this.site(node)},${node.name},${node.scoped}?f:c,o);`;
  }

  compileExtends({ template }: nodes.Extends): void {
    this.code`r.extend(${this.site(template)},${template});`;
  }

  compileInclude(node: ours.Include): void {
    this.code`r.include(${this.site(node)},${node.template},${node.ignoreMissing},${node.withContext}?f:undefined,o);`;
  }

  compileImport(node: nodes.Import): void {
    this.code`r.bindImport(f,${this.nameOf(node.target)},${this.module(node)});`;
  }

  compileFromImport(node: nodes.FromImport): void {
    const bind = (imported: Node): void => {
      const [name, alias] = imported instanceof nodes.Pair ? [imported.key, imported.value] : [imported, imported];
      this.code`r.bindImport(f,${this.nameOf(alias)},r.attribute(${this.site(name)},v,${this.nameOf(name)}));`;
    };
    this.code`{const v=${this.module(node)};${this.each(node.names.children, bind)}}`;
  }

  private module({ template, withContext }: nodes.Import | nodes.FromImport): () => void {
    return () => this.code`r.module(${this.site(template)},${template},${withContext === true}?f:undefined)`;
  }
}
