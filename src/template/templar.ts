import type { Span } from '../errors/source.ts';
import type { SearchPath } from '../files/search.ts';
import { builtinName } from '../text/plugin-name.ts';
import { Encrypted, OMIT, Template } from '../values/markers.ts';
import { SecretSet } from '../values/secret-set.ts';
import { collectingSecrets, Secret } from '../values/secrets.ts';
import type { DictView, PyObject, Value } from '../values/value.ts';
import { firstFalse, splice } from './conditionals.ts';
import type { FileOptions, TemplateEnvironment } from './plugins.ts';
import { withinLimits } from './python/limits.ts';
import { Range } from './python/objects.ts';
import { Renderer } from './renderer.ts';
import { rebuild } from './runtime/finish.ts';
import { runLookup } from './runtime/plugin-calls.ts';
import { expose, VariablesView } from './runtime/stored.ts';
import type { Variables } from './variables.ts';

/** Templates as the rest of runner uses them. One is made for each host, task and loop item. */
export class Templar {
  private readonly renderer: Renderer;

  constructor(
    environment: TemplateEnvironment,
    variables: Variables,
    searchPath: SearchPath,
    /** Gets the short and everyday secrets that its templates read or make. */
    private readonly collected = new SecretSet(),
    /** The subfolder that the task's module would search. */
    actionFolder?: string,
  ) {
    this.renderer = new Renderer(environment, variables, searchPath, actionFolder);
  }

  /** Whether anything rendered so far read something tainted. Any lookup, and any read through a view, taints. */
  get tainted(): boolean {
    return this.renderer.taints > 0;
  }

  /**
   * Renders every `Template` inside, to plain data, parts of which may be shared and must not change. Tuples become lists.
   * `OMIT` is dropped from lists and dicts, and returned as it is at the top. Anything undefined is an error.
   */
  render(value: Value): Value {
    return typeof value === 'object' ? this.run(() => rebuild(value, (object) => this.renderOne(object))) : value;
  }

  private renderOne(object: PyObject): Value {
    const { renderer } = this;
    if (object instanceof Encrypted) return renderer.finish(renderer.environment.vaults.read(object), undefined);
    if (object instanceof Secret) return object.envelope ? this.renderOne(object.envelope) : object.open();
    if (!(object instanceof Template)) return renderer.finish(object, undefined);
    return withinLimits(() => renderer.finish(renderer.renderValue(object), object.at), object.at);
  }

  /** An expression that an author wrote. A `Template` is rendered first; tainted text from it is refused. */
  evaluate(expression: string | Template, at = expression instanceof Template ? expression.at : undefined): Value {
    const { renderer } = this;
    return this.run(() => {
      const source = typeof expression === 'string' ? expression : splice(renderer, expression);
      return renderer.finish(typeof source === 'string' ? renderer.run({ source, at }, 'expression') : source, at);
    }, at);
  }

  /**
   * The first condition that does not hold, as written, or undefined if all hold. A `Template` given alone may yield a
   * list of conditions, as in `assert`; one inside a list is a single condition, so pass `when` as a list.
   */
  firstFalse(condition: Value, at?: Span): Value | undefined {
    return this.run(() => firstFalse(this.renderer, condition, at), at);
  }

  /** The items of `with_<name>`. `loopFolder` is the subfolder that the task's module would search. */
  loopLookup(name: string, terms: Value, loopFolder: string, at?: Span): Value[] {
    const { renderer } = this;
    return this.run(() => {
      const given = listed(expose(terms, renderer));
      const all = (Array.isArray(given) ? given : [given]).filter((term) => term !== OMIT).map(listed);
      const context = renderer.context(() => at, loopFolder);
      const items = runLookup(name, all, new Map(), context);
      if (!REARRANGING.has(builtinName(name))) renderer.taint();
      return renderer.finish(items, at) as Value[];
    }, at);
  }

  /** A template file, with `ansible_managed`, `template_path` and their kin set. None if it writes nothing. */
  renderFile(path: string, options?: FileOptions): Value {
    return this.run(() => this.renderer.renderFile(path, options));
  }

  /** These variables as a mapping whose members are rendered when they are read. */
  view(): DictView {
    const { renderer } = this;
    return new VariablesView(
      () => renderer.variableNames(),
      (name) => collectingSecrets(this.collected, () => renderer.variable(name)),
    );
  }

  private run<Result>(work: () => Result, at?: Span): Result {
    return collectingSecrets(this.collected, () => withinLimits(work, at));
  }
}

/** Loops that only rearrange their terms, so that `with_items` is no more tainted than `loop`. */
const REARRANGING = new Set([
  'items',
  'list',
  'dict',
  'nested',
  'together',
  'subelements',
  'indexed_items',
  'flattened',
  'sequence',
]);

function listed(value: Value): Value {
  return value instanceof Range ? value.items() : value;
}
