// Ansible's order of precedence, as lists of layers.
import type { Inventory } from '../inventory/inventory.ts';
import type { Layer } from '../inventory/layer.ts';
import type { Context, Role } from '../project/model.ts';
import type { PlaySoFar } from '../project/project.ts';
import { Templar } from '../template/templar.ts';
import { Dict, DictView } from '../values/value.ts';
import { once } from '../waiting/replay.ts';
import { describeConnection, type Reached } from './connection.ts';
import { describeHost, describeRun, describeTask, type PlayFacts, type MagicContext } from './magic.ts';
import { defaultsInside, exportedDefaults, exportedVars, paramsInside, varsInside } from './role-layers.ts';
import type { RunVariables } from './run-variables.ts';
import { Scope } from './scope.ts';
import { hasTemplatedName, loadVarsFiles } from './vars-files.ts';

/** The cached layers of the play's public roles. They are made again when the count of those roles changes. */
interface Exported {
  readonly publicRoles: number;
  readonly defaults: readonly Layer[];
  readonly vars: readonly Layer[];
}

/** The layers that a task has whatever its host, cut where the host's go between them. */
interface TaskLayers extends Exported {
  readonly params: readonly Layer[];
  readonly magic: Layer;
}

/** Tells which host a task is delegated to, if any. */
type Delegate = () => string | undefined;

export class PlayVariables {
  private readonly folders: readonly string[];
  private readonly playVars: Layer;
  private readonly magicContext: MagicContext;
  private readonly mergesDicts: boolean;
  /** Whether a name in `vars_files` is a template. */
  readonly varsFilesVary: boolean;
  private exported: Exported | undefined;
  private readonly taskLayers = new WeakMap<Context, TaskLayers>();
  private readonly varsFiles = new Map<string | undefined, { version: number; layers: readonly Layer[] }>();
  private readonly hostScopes = new Map<string, { inventory: Inventory; version: number; scope: Scope }>();

  /** `facts` is absent while the play is still being loaded. */
  constructor(
    private readonly run: RunVariables,
    private readonly play: PlaySoFar,
    private readonly folder: string,
    private readonly facts?: PlayFacts,
  ) {
    this.folders = [folder];
    this.playVars = { origin: 'play vars', values: play.vars };
    this.mergesDicts = run.settings.get('DEFAULT_HASH_BEHAVIOUR') === 'merge';
    this.varsFilesVary = hasTemplatedName(play.varsFiles);
    const hostvars = new DictView(
      () => run.inventory.hostNames(),
      (name) => this.hostView(name),
    );
    this.magicContext = { run, folder, hostvars };
  }

  /** What a task sees. Without a host, what a play's own keywords see. */
  scope(context: Context, host?: string, delegate?: Delegate): Scope {
    return this.assemble(context, host, this.loadedVarsFiles(context, host), delegate);
  }

  /** Renders what belongs to no host, such as tags and the names of handlers. */
  templar(context: Context): Templar {
    return new Templar(this.run.templates, this.scope(context), context.searchPath);
  }

  private assemble(
    context: Context,
    host: string | undefined,
    varsFiles: readonly Layer[],
    delegate?: Delegate,
  ): Scope {
    const { run } = this;
    const task = this.layersOf(context);
    const ofHost = (layers: (name: string) => readonly Layer[]): readonly Layer[] =>
      host === undefined ? [] : layers(host);
    const layers: Layer[] = [
      ...ofHost((name) => [
        describeConnection({
          context,
          settings: run.settings,
          reached: () => this.reached(context, name, layers, delegate?.()),
        }),
      ]),
      ...task.defaults,
      ...ofHost((name) => run.inventory.layers(name, this.folders)),
      ...ofHost((name) => [run.memoryOf(name).factsLayer, describeHost({ name, run })]),
      this.playVars,
      ...varsFiles,
      ...task.vars,
      ...ofHost((name) => run.memoryOf(name).runtimeLayers),
      ...task.params,
      ...run.extraVars,
      task.magic,
    ];
    return new Scope(layers, this.mergesDicts);
  }

  /** The host's own variables are read without the stand-ins, so that one spelling may default to another. */
  private reached(context: Context, host: string, layers: readonly Layer[], delegate: string | undefined): Reached {
    const scope = delegate === undefined ? new Scope(layers.slice(1), this.mergesDicts) : this.hostScope(delegate);
    return {
      name: delegate ?? host,
      delegated: delegate !== undefined,
      variables: new Templar(this.run.templates, scope, context.searchPath).view(),
      isTainted: (variable) => scope.find(variable)?.tainted ?? false,
    };
  }

  private hostView(name: string): Dict | undefined {
    const { inventory, templates, slice } = this.run;
    if (!inventory.has(name)) return undefined;
    const host = inventory.ownName(name);
    const viewOf = (scope: Scope): Dict => new Templar(templates, scope, this.folders).view();
    return slice ? slice.watch(host, this.hostScope(host), viewOf, this.run) : viewOf(this.hostScope(host));
  }

  /** What `hostvars` shows of a host: nothing of any play, role or task. */
  private hostScope(name: string): Scope {
    const { run } = this;
    const known = this.hostScopes.get(name);
    if (known?.inventory === run.inventory && known.version === run.inventory.version) return known.scope;
    const inventory = run.inventory.layers(name, this.folders);
    const { factsLayer, runtimeLayers } = run.memoryOf(name);
    const scope = new Scope(
      [
        ...inventory,
        factsLayer,
        describeHost({ name, run }),
        ...runtimeLayers,
        ...run.extraVars,
        describeRun(this.magicContext),
      ],
      this.mergesDicts,
    );
    this.hostScopes.set(name, { inventory: run.inventory, version: run.inventory.version, scope });
    return scope;
  }

  private layersOf(context: Context): TaskLayers {
    const { roles, publicRoles } = this.play.additions;
    const known = this.taskLayers.get(context);
    if (known?.publicRoles === publicRoles.length) return known;
    const inRole = (layers: (role: Role) => Layer[]): Layer[] => (context.role ? layers(context.role) : []);
    const exported = this.exportedLayers();
    const nested = (layers: readonly Layer[]): readonly Layer[] => (this.mergesDicts ? nearestOnly(layers) : layers);
    const layers = {
      publicRoles: publicRoles.length,
      defaults: compact([...exported.defaults, ...inRole(defaultsInside)]),
      vars: compact([...exported.vars, ...inRole(varsInside), ...nested(context.vars)]),
      params: compact([...inRole(paramsInside), ...nested(context.includeParams)]),
      magic: describeTask({ ...this.magicContext, play: this.facts, roles, context }),
    };
    this.taskLayers.set(context, layers);
    return layers;
  }

  private exportedLayers(): Exported {
    const { publicRoles } = this.play.additions;
    if (this.exported?.publicRoles === publicRoles.length) return this.exported;
    const [defaults, vars] = [publicRoles.flatMap(exportedDefaults), publicRoles.flatMap(exportedVars)];
    return (this.exported = { publicRoles: publicRoles.length, defaults: compact(defaults), vars: compact(vars) });
  }

  /** The name of a file in `vars_files` sees only what ranks below those files, and extra vars. */
  private aboveVarsFiles(context: Context, host: string | undefined): Layer[] {
    const { vars, params } = this.layersOf(context);
    return [...vars, ...params, ...(host === undefined ? [] : this.run.memoryOf(host).runtimeLayers)];
  }

  private loadedVarsFiles(context: Context, host: string | undefined): readonly Layer[] {
    if (!this.play.varsFiles) return [];
    const owner = this.varsFilesVary ? host : undefined;
    const memory = owner === undefined ? undefined : this.run.memoryOf(owner);
    const version = memory ? memory.version + this.run.inventory.version : 0;
    const known = this.varsFiles.get(owner);
    if (known?.version === version) return known.layers;
    const scopeWith = (earlier: readonly Layer[]): Scope =>
      this.assemble(context, owner, earlier).without(this.aboveVarsFiles(context, owner));
    // Later passes of a render find the layers cached, so the lookups in these names are recorded apart.
    const layers = once(`vars_files ${owner} ${version}`, () =>
      loadVarsFiles(this.play.varsFiles, this.folder, this.run.templates, scopeWith, memory?.hasGatheredFacts ?? false),
    );
    this.varsFiles.set(owner, { version, layers });
    return layers;
  }
}

/** Even under `hash_behaviour = merge`, the `vars` of a task, block or include replace those of the ones around it. */
function nearestOnly(layers: readonly Layer[]): Layer[] {
  return layers.map((layer, index) => {
    const nearer = layers.slice(index + 1);
    const kept = layer.values.entries().filter(([name]) => !nearer.some(({ values }) => values.has(name)));
    return kept.length === layer.values.size ? layer : { ...layer, values: new Dict(kept) };
  });
}

/** Leaves out empty layers, and all but the highest place of a file that a role's repeated use put in several. */
function compact(layers: readonly Layer[]): Layer[] {
  const highest = new Map(layers.map(({ values }, index) => [values, index]));
  return layers.filter(({ values }, index) => values.size > 0 && highest.get(values) === index);
}
