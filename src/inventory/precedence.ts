// Which of the inventory's variables apply to a host, and in what order.
import type { Settings } from '../config/settings.ts';
import type { Graph, Group, InventoryHost } from './graph.ts';
import type { Layer } from './layer.ts';
import type { VarsFolders, VarsKind } from './vars-folders.ts';
import { HOST_GROUP_VARS, ownAnswer, type VarsPlugins, type VarsRequest } from './vars-plugins.ts';

export class Precedence {
  constructor(
    private readonly graph: Graph,
    private readonly folders: VarsFolders,
    private readonly settings: Settings,
    /** The folders that hold the inventory's sources. */
    private readonly inventoryDirs: readonly string[],
    private readonly plugins?: VarsPlugins,
  ) {}

  get pluginsVersion(): number {
    return this.plugins?.version ?? 0;
  }

  /** The group variables of a host in these groups, which are in the order of `Graph.groupsOf`. */
  groupLayers(groups: readonly Group[], playbookDirs: readonly string[]): Layer[] {
    const layers = this.settings.get('VARIABLE_PRECEDENCE').flatMap((stage) => {
      const owners = stage.startsWith('all_') ? [this.graph.all] : groups;
      if (!stage.includes('_plugins_')) return owners.flatMap((group) => group.layers);
      const dirs = stage.endsWith('_play') ? playbookDirs : this.inventoryDirs;
      return this.fromPlugins(dirs, { stage: 'task', playbookDir: playbookDirs[0], kind: 'group_vars', owners });
    });
    return withoutRepeats(layers);
  }

  /** What is set on one host or group itself, in the inventory and in files. */
  ownLayers(kind: VarsKind, owner: InventoryHost | Group, playbookDirs: readonly string[]): Layer[] {
    const request = { stage: 'task', playbookDir: playbookDirs[0], kind, owners: [owner] } as const;
    return withoutRepeats([...owner.layers, ...this.fromPlugins([...this.inventoryDirs, ...playbookDirs], request)]);
  }

  /** What group_vars, host_vars and other vars plugins give beside the inventory, without what is beside playbooks. */
  inventoryLayers(stage: 'inventory' | 'all', kind: VarsKind, owners: readonly (InventoryHost | Group)[]): Layer[] {
    return this.fromPlugins(this.inventoryDirs, { stage, playbookDir: undefined, kind, owners });
  }

  private fromPlugins(dirs: readonly string[], request: Omit<VarsRequest, 'graph' | 'dir'>): Layer[] {
    const { stage, kind, owners } = request;
    if (owners.length === 0) return [];
    return dirs.flatMap((dir) =>
      (this.plugins?.ask({ ...request, graph: this.graph, dir }) ?? ownAnswer(stage, this.settings)).flatMap((one) =>
        one === HOST_GROUP_VARS ? owners.flatMap(({ name }) => this.folders.layers(dir, kind, name)) : [one],
      ),
    );
  }
}

/** Keeps each layer's last occurrence: the inventory and the playbook often share a folder, whose files repeat. */
function withoutRepeats(layers: Layer[]): Layer[] {
  return [...new Set(layers.toReversed())].reverse();
}
