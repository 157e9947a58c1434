// What the inventory asks of vars plugins. runner's own reading of group_vars and host_vars counts as one of them.
import type { Settings } from '../config/settings.ts';
import { builtinName } from '../text/plugin-name.ts';
import type { Graph, Group, InventoryHost } from './graph.ts';
import type { Layer } from './layer.ts';
import type { VarsKind } from './vars-folders.ts';

/** Ansible's name for the plugin that reads group_vars and host_vars. */
export const HOST_GROUP_VARS = 'host_group_vars';

/** `inventory` is once, when the sources have been read. `all` is how a `constructed` source asks. */
export type VarsStage = 'inventory' | 'task' | 'all';

export interface VarsRequest {
  readonly graph: Graph;
  readonly stage: VarsStage;
  /** The folder of an inventory source or of the playbook. */
  readonly dir: string;
  readonly playbookDir: string | undefined;
  readonly kind: VarsKind;
  readonly owners: readonly (InventoryHost | Group)[];
}

/** Weakest first, with the name `HOST_GROUP_VARS` where the files of group_vars or host_vars belong. */
export type VarsAnswer = readonly (Layer | typeof HOST_GROUP_VARS)[];

export interface VarsPlugins {
  /** Rises when a playbook or role brings a further plugin. */
  readonly version: number;
  /** Undefined if no plugin in Python is active. It may have to wait, as a lookup does. */
  ask(request: VarsRequest): VarsAnswer | undefined;
}

/** The answer where no plugin in Python is active. */
export function ownAnswer(stage: VarsStage, settings: Settings): VarsAnswer {
  if (!settings.get('VARIABLE_PLUGINS_ENABLED').some((name) => builtinName(name) === HOST_GROUP_VARS)) return [];
  const chosen = settings.get('VARS_PLUGIN_STAGE');
  const leftOut = settings.get('RUN_VARS_PLUGINS') === 'start' ? 'task' : 'inventory';
  return (chosen ? chosen === 'all' || chosen === stage : stage !== leftOut) ? [HOST_GROUP_VARS] : [];
}
