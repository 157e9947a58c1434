// Variables that nothing defines, and mistakes in the templates that define the others.
import { didYouMean } from '../../errors/suggest.ts';
import type { Layer } from '../../inventory/layer.ts';
import type { Context } from '../../project/model.ts';
import type { Use } from '../../template/analyse.ts';
import { fnmatch } from '../../text/glob.ts';
import { Template, UNDEFINED_VARIABLE } from '../../values/markers.ts';
import { toText } from '../../values/print.ts';
import { remember } from '../../values/remember.ts';
import { DictView, type Dict, type Value } from '../../values/value.ts';
import { RUN_TIME_NAME } from '../scan/static-variables.ts';
import { localsOf } from '../scan/names.ts';
import { levelAt, type TaskVisit, type PlayScan, type ProjectScan } from '../scan/state.ts';
import { ScopeChanges } from '../scan/scope-changes.ts';
import { inventoryLayers, layersOfTask, playLayers } from './definitions.ts';
import type { TemplateRules } from './templates.ts';

/** What runner itself provides, apart from the names that start with `ansible_`. */
const DESCRIPTIONS =
  /^(?:inventory_(?:hostname(?:_short)?|file|dir)|groups|group_names|hostvars|role_(?:names?|path|uuid)|playbook_dir|environment|item|_task)$/;

/** A name counts as defined if it is defined anywhere: in any play, for any host, before or after its use. */
export class VariableRules {
  /** Every value of each name, with a context in which it is visible. */
  private readonly definitions = new Map<string, Map<Value, Context>>();
  private readonly seenFolders = new Set<string>();
  private readonly seenLayers = new WeakSet<Dict>();
  /** The first use of each name that needs a value. */
  private readonly needed = new Map<string, Use>();
  /** Names that something tests or gives a default, which shows that they are meant to be optional. */
  private readonly optional = new Set<string>();
  private readonly readForSure = new Set<string>();
  /** The context used for variables from `include_vars`, which every later task sees. */
  private anywhere: Context | undefined;
  private readonly scopes = new ScopeChanges();

  constructor(
    private readonly scan: ProjectScan,
    private readonly templates: TemplateRules,
    private readonly hasInventory: boolean,
  ) {}

  enterPlay(playScan: PlayScan): void {
    this.anywhere ??= playScan.play.context;
    const { context } = playScan.play;
    if (!this.seenFolders.has(context.playbookFolder)) this.define(inventoryLayers(playScan), context);
    this.seenFolders.add(context.playbookFolder);
    this.define(playLayers(playScan), context);
    for (const name of playScan.prompts.keys()) this.defineOne(name, null, playScan.play.context);
  }

  /** `own` has the variables that the task's arguments and loop read, and `shared` those that its keywords read. */
  enterTask(visit: TaskVisit, own: readonly Use[], shared: readonly Use[]): void {
    const { playScan, task, guessed } = visit;
    const { context } = task;
    const inScope = this.scopes.hasChanged(visit) ? playScan.variables.scope(context, playScan.hosts[0]).layers : [];
    const locals = localsOf(task, visit);
    this.define([...inScope, ...locals, ...layersOfTask(visit)], context);
    const uses = [...shared, ...own];
    this.use(guessed ? uses.filter(({ optional }) => optional) : uses, levelAt(visit) === 'error');
    const item = own.find(({ name, guarded }) => name === 'item' && !guarded);
    if (item && !guessed && !uses.some(({ name, optional }) => name === 'item' && optional))
      checkItem(visit, locals, item);
  }

  private define(layers: readonly Pick<Layer, 'values'>[], context: Context): void {
    for (const { values } of layers) {
      // A view holds what runner itself provides, which `mayExist` knows by name.
      if (values instanceof DictView || this.seenLayers.has(values)) continue;
      this.seenLayers.add(values);
      for (const key of values.keys()) {
        this.defineOne(toText(key), values.get(key)!, context);
      }
    }
  }

  private defineOne(name: string, value: Value, context: Context): void {
    remember(this.definitions, name, () => new Map()).set(value, context);
  }

  /** Records reads of variables. `isSure` means that the task fails if one that it reads unconditionally is wrong. */
  use(uses: readonly Use[], isSure: boolean): void {
    for (const use of uses) {
      if (use.optional) this.optional.add(use.name);
      else if (!this.needed.has(use.name)) this.needed.set(use.name, use);
      if (isSure && !use.guarded) this.readForSure.add(use.name);
    }
  }

  finish(): void {
    this.checkDefinitions();
    const { findings, runtimeVars } = this.scan;
    const known = [...this.definitions.keys(), ...runtimeVars.names()];
    for (const [name, { at }] of this.needed) {
      if (this.mayExist(name)) continue;
      const guess = didYouMean(name, known);
      // If some variables could not be read, the name may be among them, so only a likely typo is reported.
      if (findings.hasUnknownVariables && guess === undefined) continue;
      const hint =
        guess ??
        (this.hasInventory
          ? 'Define it, give it with -e, or add "| default(...)".'
          : 'If the inventory does, name that with -i.');
      findings.add('warning', { code: UNDEFINED_VARIABLE, message: `nothing defines "${name}"`, at, hint });
    }
  }

  /** A variable is rendered only when it is read, so a mistake in one that nothing reads harms no run. */
  private checkDefinitions(): void {
    const { runtimeVars } = this.scan;
    for (const name of this.anywhere ? runtimeVars.names() : []) {
      for (const { value = null } of runtimeVars.of(name).included) this.defineOne(name, value, this.anywhere!);
    }
    const reads = new Map<string, Use[]>();
    for (const [name, all] of this.definitions) {
      const uses = [...all].flatMap(([value, context]) => {
        const isSure = this.readForSure.has(name) && all.size === 1 && value instanceof Template;
        return this.templates.value(value, { context, level: isSure ? 'error' : 'warning' });
      });
      reads.set(name, uses);
      this.use(
        uses.filter(({ optional }) => optional),
        false,
      );
    }
    // `needed` grows during the loop, until it has every variable that the tasks read directly or through others.
    for (const name of this.needed.keys()) this.use(reads.get(name) ?? [], false);
  }

  private mayExist(name: string): boolean {
    const { runtimeVars, findings } = this.scan;
    const { included, set } = runtimeVars.of(name);
    return (
      this.definitions.has(name) ||
      this.optional.has(name) ||
      included.length + set.length > 0 ||
      RUN_TIME_NAME.test(name) ||
      DESCRIPTIONS.test(name) ||
      [...runtimeVars.patterns].some((pattern) => fnmatch(name, pattern)) ||
      (findings.hasUnknownVariables && name.includes('vault')) ||
      findings.mayBeInUnloaded(name)
    );
  }
}

/** Nearly every project defines `item` somewhere, so it is checked against the loops around this task. */
function checkItem({ playScan, task }: TaskVisit, locals: readonly Layer[], { at }: Use): void {
  if (locals.some(({ values }) => values.has('item'))) return;
  if (playScan.variables.scope(task.context, playScan.hosts[0]).find('item')) return;
  const hint = task.loop
    ? 'This loop gives its items another name, with "loop_var".'
    : 'Add "loop", in line with the module.';
  playScan.findings.add('warning', { code: UNDEFINED_VARIABLE, message: 'no loop defines "item" here', at, hint });
}
