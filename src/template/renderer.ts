// Renders templates against one set of variables. Its results are still lazy; `Templar` finishes them.
import { RunnerError } from '../errors/error.ts';
import type { Span } from '../errors/source.ts';
import type { SearchPath } from '../files/search.ts';
import { Moment, STORED_MOMENTS } from '../values/dates.ts';
import { namesCredential } from '../values/everyday.ts';
import { Encrypted, type Template } from '../values/markers.ts';
import { collectedSecrets } from '../values/secrets.ts';
import type { Value } from '../values/value.ts';
import { fileVariables } from './file-variables.ts';
import type { FileOptions, RenderContext, TemplateEnvironment } from './plugins.ts';
import { deeper } from './python/limits.ts';
import { withCopies } from './python/methods/changes.ts';
import { asText } from './python/objects.ts';
import type { Names } from './runtime/evaluation.ts';
import { Execution, type SharedState } from './runtime/execution.ts';
import { finish } from './runtime/finish.ts';
import { includeFolders, originOf } from './runtime/includes.ts';
import { deferred, Failed, NOTHING } from './runtime/missing.ts';
import { applyPlugin } from './runtime/plugin-calls.ts';
import type { RenderServices } from './runtime/services.ts';
import { expose, type TemplateOpener } from './runtime/stored.ts';
import { DEFAULT_OPTIONS, HEADER, openingMarks, withOptions } from './syntax/options.ts';
import type { Origin } from './syntax/origin.ts';
import { compile, countFinalNewlines, type Kind } from './syntax/program.ts';
import { formerBool, type Variable, type Variables } from './variables.ts';

/** One template reads each variable once, so what it appends to a list is still there further down. */
class RememberedNames implements Names {
  private readonly known = new Map<string, Value>();

  constructor(private readonly scope: RenderServices) {}

  read(name: string): Value | undefined {
    let value = this.known.get(name);
    if (value === undefined && (value = this.scope.variable(name)) !== undefined) this.known.set(name, value);
    return value;
  }
}

/** Their values are secrets even where no connection asks for them. */
const PASSWORD_VARIABLES = new Set(
  ['password', 'ssh_pass', 'ssh_password', 'become_pass', 'become_password', 'sudo_pass', 'su_pass', 'doas_pass'].map(
    (name) => `ansible_${name}`,
  ),
);

export class Renderer implements RenderServices, TemplateOpener {
  /** The stored templates that are being rendered. */
  private opening: Set<Template> | undefined;
  private hasReadFormerBool = false;

  constructor(
    readonly environment: TemplateEnvironment,
    private readonly variables: Variables,
    private readonly searchPath: SearchPath,
    private readonly actionFolder?: string,
    /** Shared with the renderers of the files that this one renders. */
    private readonly tally = { taints: 0 },
  ) {}

  /** Counts the reads of anything tainted, so a caller can tell whether some piece of work made one. */
  get taints(): number {
    return this.tally.taints;
  }

  taint(): void {
    this.tally.taints++;
  }

  variable(name: string): Value | undefined {
    const variable = this.variables.find(name);
    if (!variable) return undefined;
    if (variable.tainted) this.taint();
    const value = expose(variable.value, this);
    if (typeof value !== 'string') return value;
    if (variable.isSetFact) this.hasReadFormerBool ||= formerBool(variable) !== undefined;
    const isPassword = PASSWORD_VARIABLES.has(name) || (collectedSecrets()?.has(value) && namesCredential(name));
    if (isPassword) this.environment.secrets.add(value);
    return value;
  }

  /** If it has read a variable that was a bool before 2.19, a renderer for which all such variables still are. */
  withFormerBools(): Renderer | undefined {
    if (!this.hasReadFormerBool) return undefined;
    const find = (name: string): Variable | undefined => {
      const variable = this.variables.find(name);
      return variable && { ...variable, value: formerBool(variable) ?? variable.value };
    };
    const variables = { find, names: () => this.variables.names() };
    return new Renderer(this.environment, variables, this.searchPath, this.actionFolder, this.tally);
  }

  variableNames(): Iterable<string> {
    return this.variables.names();
  }

  open(stored: Template | Encrypted): Value {
    try {
      if (stored instanceof Encrypted) return this.environment.vaults.read(stored);
      return this.openTemplate(stored);
    } catch (error) {
      // Ansible compiles a variable only when it is read, so even an unknown filter in it may go unnoticed.
      return error instanceof RunnerError && error.code.startsWith('unknown-') ? new Failed(error) : deferred(error);
    }
  }

  private openTemplate(template: Template): Value {
    const opening = (this.opening ??= new Set());
    if (opening.has(template)) {
      const hint =
        'A variable cannot be defined by itself, even from a lower precedence. Give one of them another name.';
      throw new RunnerError('template-cycle', 'recursive loop detected: this value needs itself', {
        at: template.at,
        hint,
      });
    }
    opening.add(template);
    try {
      const value = this.renderValue(template);
      if (template.at?.file.secret && typeof value === 'string') collectedSecrets()?.add(value);
      return value;
    } finally {
      opening.delete(template);
    }
  }

  renderValue(origin: Origin): Value {
    return this.run(origin, 'value');
  }

  /** The result may be `Undefined`. */
  run(origin: Origin, kind: Kind, special?: Partial<SharedState>, options = DEFAULT_OPTIONS): Value {
    const program = compile(origin, kind, options);
    const { vaults } = this.environment;
    const evaluate = (): Value => {
      const run = { scope: this, names: new RememberedNames(this), folders: this.searchPath, ...special };
      return deeper(() => new Execution(run, origin, program).result());
    };
    const execute = program.needsCopies ? (): Value => withCopies(evaluate) : evaluate;
    const result = program.asksAboutVaults
      ? vaults.whileClosed(execute)
      : program.loadsOthers
        ? vaults.closingIfNeeded(execute)
        : execute();
    if (result instanceof Moment) STORED_MOMENTS.add(result);
    if (kind === 'expression' || kind === 'conditional') return result;
    if (result === NOTHING) return this.finish(result, origin.at);
    const text = program.finalNewlines > 0 ? asText(result) : undefined;
    const missing = text === undefined ? 0 : program.finalNewlines - countFinalNewlines(text);
    // As in Ansible, a header's `newline_sequence` does not reach these last newlines.
    return missing > 0 ? text + options.newline_sequence.repeat(missing) : result;
  }

  finish(value: Value, at: Span | undefined): Value {
    return finish(value, this.environment.vaults.keeping, (unstorable) => {
      const message = `the result is of type ${unstorable.typeName}, which ansible-core 2.19 and later refuse`;
      const hint = unstorable === NOTHING ? `Add "else ''" to the inline "if".` : 'Add "| list" or "| string".';
      this.environment.warn({ code: 'unstorable-result', message, hint, at });
    });
  }

  renderFile(path: string, { variables, jinja, besideFirst }: FileOptions = {}): Value {
    const origin = originOf(this.environment.files.source(path));
    const options = jinja ? withOptions(DEFAULT_OPTIONS, jinja) : DEFAULT_OPTIONS;
    const { source } = origin;
    // Like Ansible, leave a file that is not a template exactly as it is, line endings included.
    if (!source.startsWith(HEADER) && !openingMarks(options).some((mark) => source.includes(mark))) return source;
    const layered = fileVariables(path, variables, this.variables, this.environment);
    const renderer = new Renderer(this.environment, layered, this.searchPath, this.actionFolder, this.tally);
    const folders = includeFolders(this.searchPath, path, besideFirst);
    return this.finish(renderer.run(origin, 'file', { folders }, options), origin.at);
  }

  context(position: () => Span | undefined, loopFolder?: string): RenderContext {
    const context: RenderContext = {
      environment: this.environment,
      searchPath: this.searchPath,
      loopFolder,
      actionFolder: this.actionFolder,
      variable: (name) => this.variable(name),
      variableNames: () => this.variableNames(),
      apply: (kind, name, input, args) => applyPlugin(kind, name, input, args, context),
      renderFile: (path, options) => this.renderFile(path, options),
      warn: (code, message, hint) => this.environment.warn({ code, message, hint, at: position() }),
    };
    return context;
  }
}
