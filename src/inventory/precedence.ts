// Which of the inventory's variables apply to a host, and in what order.
import type { Settings } from '../config/settings.ts';
import type { Graph, Group, InventoryHost } from './graph.ts';
import type { Layer } from './layer.ts';
import type { VarsFolders, VarsKind } from './vars-folders.ts';

export class Precedence {
  constructor(
    private readonly graph: Graph,
    private readonly folders: VarsFolders,
    private readonly settings: Settings,
    /** The folders that hold the inventory's sources. */
    private readonly inventoryDirs: readonly string[],
  ) {}

  /** The group variables of a host in these groups, which are in the order of `Graph.groupsOf`. */
  groupLayers(groups: readonly Group[], playbookDirs: readonly string[]): Layer[] {
    const layers = this.settings.get('VARIABLE_PRECEDENCE').flatMap((stage) => {
      const owners = stage.startsWith('all_') ? [this.graph.all] : groups;
      if (!stage.includes('_plugins_')) return owners.flatMap((group) => group.layers);
      return this.fromFiles(stage.endsWith('_play') ? playbookDirs : this.inventoryDirs, 'group_vars', owners);
    });
    return withoutRepeats(layers);
  }

  /** What is set on one host or group itself, in the inventory and in files. */
  ownLayers(kind: VarsKind, owner: InventoryHost | Group, playbookDirs: readonly string[]): Layer[] {
    return withoutRepeats([
      ...owner.layers,
      ...this.fromFiles([...this.inventoryDirs, ...playbookDirs], kind, [owner]),
    ]);
  }

  /** The layers from group_vars or host_vars beside the inventory, without those beside playbooks. */
  fileLayers(kind: VarsKind, owners: readonly (InventoryHost | Group)[]): Layer[] {
    return this.fromFiles(this.inventoryDirs, kind, owners);
  }

  private fromFiles(dirs: readonly string[], kind: VarsKind, owners: readonly (InventoryHost | Group)[]): Layer[] {
    return dirs.flatMap((dir) => owners.flatMap(({ name }) => this.folders.layers(dir, kind, name)));
  }
}

/** Keeps each layer's last occurrence: the inventory and the playbook often share a folder, whose files repeat. */
function withoutRepeats(layers: Layer[]): Layer[] {
  return [...new Set(layers.toReversed())].reverse();
}
