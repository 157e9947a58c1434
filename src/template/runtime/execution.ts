// One run of one template's code: what compiled statements call.
import nunjucks from 'nunjucks/src/runtime.js';
import { RunnerError } from '../../errors/error.ts';
import { Callable } from '../../values/callable.ts';
import { Undefined } from '../../values/markers.ts';
import { toText, typeName } from '../../values/print.ts';
import type { Value } from '../../values/value.ts';
import { defined, typeError, valueError } from '../python/errors.ts';
import { deeper } from '../python/limits.ts';
import type { Site } from '../syntax/nodes.ts';
import { type Origin, syntaxError } from '../syntax/origin.ts';
import { compile, type Program } from '../syntax/program.ts';
import { Evaluation, type Names } from './evaluation.ts';
import { UNCALLED_HINT } from './finish.ts';
import { Members, Namespace } from './globals.ts';
import { findIncluded, includedNotFound } from './includes.ts';
import { Loop } from './loop.ts';
import { type Locals, Macro, type MacroCode } from './macro.ts';
import { Output, printed } from './output.ts';
import type { RenderServices } from './services.ts';
import { NeedsClosedVaults } from './vaults.ts';

type Body = (execution: Execution, frame: Locals, output: Output, blockContext: Locals) => void;

/** What the compiler's output evaluates to. */
interface Code {
  readonly blocks: readonly { readonly name: string; readonly required: boolean; readonly body: Body }[];
  readonly body?: Body;
  readonly expression?: (execution: Execution, frame: Locals) => Value;
}

interface LoopCode {
  readonly recursive: boolean;
  readonly setsLoop: boolean;
  assign(frame: Locals, item: Value): void;
  accepts?(frame: Locals): boolean;
  /** Returns true for `break`. */
  body(frame: Locals, output: Output): boolean | undefined;
  otherwise?(frame: Locals, output: Output): void;
}

/** What a template shares with those it includes, imports and extends. */
export interface SharedState {
  readonly scope: RenderServices;
  readonly names: Names;
  /** Where other templates are sought. */
  readonly folders: readonly string[];
  /** Told of each value that an expression writes. */
  readonly onWrite?: ((value: Value) => void) | undefined;
}

/** Each block's definitions along a chain of `extends`, the one that wins first. */
type Blocks = Map<string, { readonly owner: Execution; readonly required: boolean; readonly body: Body }[]>;

const NO_VARIABLES: Names = { read: () => undefined };

export class Execution extends Evaluation {
  /** The template that this one extends, once its `extends` has run. */
  parent: Execution | undefined;
  private blocks: Blocks | undefined;
  private importedNames: Set<string> | undefined;

  constructor(
    private readonly run: SharedState,
    origin: Origin,
    private readonly program: Program,
    /** The names set at the top level. */
    private readonly top: Locals = new nunjucks.Frame<Value>(),
  ) {
    super(run.scope, origin, run.names);
  }

  /** The expression's value, or all that the template writes. */
  result(): Value {
    const output = new Output();
    this.writeTo(output);
    return output.result;
  }

  private writeTo(output: Output): void {
    const { blocks, body, expression } = this.program.code as Code;
    try {
      if (this.program.extensionTags.length > 0) this.checkExtensions();
      if (blocks.length > 0) this.defineBlocks(blocks);
      if (expression) output.write(expression(this, this.top));
      else body?.(this, this.top, output, this.top);
      const { parent } = this;
      if (parent) deeper(() => parent.writeTo(output));
    } catch (error) {
      throw this.withSite(error);
    }
  }

  private checkExtensions(): void {
    const enabled = toText(this.scope.environment.setting('DEFAULT_JINJA2_EXTENSIONS') ?? '');
    for (const { tag, site } of this.program.extensionTags) {
      const extension = tag === 'do' ? 'jinja2.ext.do' : 'jinja2.ext.loopcontrols';
      if (enabled.includes(extension)) continue;
      const hint = `Set "jinja2_extensions = ${extension}" under [defaults] in ansible.cfg.`;
      throw syntaxError(this.origin, site, `the "${tag}" statement is switched off`, hint);
    }
  }

  write(site: Site, output: Output, value: Value): void {
    this.site = site;
    if (value instanceof Callable)
      this.context.warn('uncalled', `"${value.name}" is printed, not called`, UNCALLED_HINT);
    this.run.onWrite?.(value);
    output.write(value);
  }

  capture(frame: Locals, body: (frame: Locals, output: Output) => void): Value {
    const output = new Output();
    body(frame.push(), output);
    return output.result;
  }

  unpack(site: Site, value: Value, targets: ((item: Value) => void)[]): void {
    const items = this.items(site, value);
    if (items.length !== targets.length) {
      const hint =
        typeof value === 'string' ? 'To loop over the keys and values of a dict, add ".items()".' : undefined;
      throw valueError(`cannot unpack ${items.length} values into ${targets.length} names`, hint);
    }
    for (const [index, assign] of targets.entries()) assign(items[index]!);
  }

  setMember(site: Site, owner: Value, name: string, value: Value): void {
    this.site = site;
    if (owner instanceof Namespace) return void owner.members.set(name, value);
    throw typeError(`cannot set a member of a ${typeName(defined(owner))}`, 'Only a namespace() has members to set.');
  }

  loop(site: Site, outer: Locals, output: Output, sequence: Value, code: LoopCode, depth = 0): void {
    function frameFor(item: Value): Locals {
      const frame = outer.push();
      code.assign(frame, item);
      return frame;
    }
    const recurse = (items: Value): Value =>
      deeper(() => this.capture(outer, (_, inner) => this.loop(site, outer, inner, items, code, depth + 1)));
    const accepts = code.accepts && ((item: Value): boolean => code.accepts!(frameFor(item)));
    const loop = new Loop(this.items(site, sequence), accepts, depth, code.recursive ? recurse : undefined);
    let item = loop.next();
    if (item === undefined) code.otherwise?.(outer.push(), output);
    for (; item !== undefined; item = loop.next()) {
      const frame = frameFor(item);
      if (code.setsLoop) frame.set('loop', loop);
      if (code.body(frame, output)) return;
    }
  }

  macro(frame: Locals, code: MacroCode): Macro {
    // The caller may be in another file, so errors are placed before they leave.
    return new Macro({ ...code, body: (inner, output) => this.placing(() => code.body(inner, output)) }, frame);
  }

  private placing(work: () => void): void {
    try {
      work();
    } catch (error) {
      throw this.withSite(error);
    }
  }

  private defineBlocks(own: Code['blocks']): void {
    const blocks = (this.blocks ??= new Map());
    for (const { name, required, body } of own)
      blocks.set(name, [...(blocks.get(name) ?? []), { owner: this, required, body }]);
    this.top.set('self', new Members('TemplateReference', (name) => this.blockFunction(name, 0, this.top)));
  }

  block(site: Site, name: string, outer: Locals, output: Output): void {
    this.site = site;
    if (this.blocks!.get(name)![0]!.required) throw valueError(`the required block "${name}" is not defined`);
    this.runBlock(name, 0, outer, output);
  }

  private runBlock(name: string, level: number, outer: Locals, output: Output): void {
    const { owner, body } = this.blocks!.get(name)![level]!;
    const frame = outer.push();
    const noParent = (): { message: string } => ({ message: `'super' is undefined: no parent has a block "${name}"` });
    frame.set('super', this.blockFunction(name, level + 1, outer) ?? new Undefined(noParent));
    deeper(() => owner.placing(() => body(owner, frame, output, outer)));
  }

  private blockFunction(name: string, level: number, outer: Locals): Callable | undefined {
    if (!this.blocks!.get(name)?.[level]) return undefined;
    const block = new Callable(name, () =>
      this.capture(outer, (_, output) => this.runBlock(name, level, outer, output)),
    );
    block.member = (member) => (member === 'super' ? this.blockFunction(name, level + 1, outer) : undefined);
    return block;
  }

  extend(site: Site, name: Value): void {
    this.site = site;
    if (this.parent) throw new RunnerError('template-extends', 'a template can extend only one other');
    this.parent = this.load(name, this.run, this.top) ?? includedNotFound(name, this.run.folders);
    this.parent.blocks = this.blocks ??= new Map();
  }

  /** `frame` is undefined for `without context`, as it is for `module`. */
  include(site: Site, names: Value, ignoreMissing: boolean, frame: Locals | undefined, output: Output): void {
    this.site = site;
    const included = this.loadWithContext(names, frame);
    if (included) deeper(() => included.writeTo(output));
    else if (!ignoreMissing) includedNotFound(names, this.run.folders);
  }

  module(site: Site, name: Value, frame: Locals | undefined): Value {
    this.site = site;
    const imported = this.loadWithContext(name, frame) ?? includedNotFound(name, this.run.folders);
    const body = deeper(() => imported.result());
    const isExported = (member: string): boolean => !member.startsWith('_') && !imported.importedNames?.has(member);
    const find = (member: string): Value | undefined =>
      isExported(member) ? imported.top.variables[member] : undefined;
    return new Members('TemplateModule', find, () => printed(body ?? ''));
  }

  /** What a template imports, it does not hand on to those that import it. */
  bindImport(frame: Locals, name: string, value: Value): void {
    frame.set(name, value);
    if (frame === this.top) (this.importedNames ??= new Set()).add(name);
  }

  private loadWithContext(names: Value, frame: Locals | undefined): Execution | undefined {
    return this.load(names, frame ? this.run : { ...this.run, names: NO_VARIABLES }, frame?.push());
  }

  private load(names: Value, run: SharedState, top: Locals | undefined): Execution | undefined {
    const origin = findIncluded(names, run.folders, this.scope.environment.files);
    if (!origin) return undefined;
    const program = compile(origin, 'included', this.program.options);
    if (program.asksAboutVaults && !this.scope.environment.vaults.closed) throw new NeedsClosedVaults();
    return new Execution(run, origin, program, top);
  }
}
