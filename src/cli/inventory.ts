// `runner inventory`
import { resolve } from 'node:path';
import { UsageError } from '../errors/error.ts';
import { didYouMean } from '../errors/suggest.ts';
import { InventoryDump, markedForJson } from '../inventory/describe.ts';
import type { Inventory } from '../inventory/inventory.ts';
import { printJson } from '../report/print-json.ts';
import { harmlessLine } from '../report/terminal/harmless.ts';
import { print } from '../report/terminal/print.ts';
import { writeReport } from '../report/write-report.ts';
import { toText } from '../values/print.ts';
import type { Dict } from '../values/value.ts';
import { toYaml } from '../values/yaml/dump.ts';
import type { InventoryFlags } from './flags.ts';
import { plainContext } from './context.ts';
import { openWorkspace } from './workspace.ts';

export interface InventoryCommandFlags extends InventoryFlags {
  readonly list?: boolean;
  readonly graph?: boolean;
  readonly host?: string;
  readonly vars?: boolean;
  readonly yaml?: boolean;
  readonly export?: boolean;
  readonly output?: string;
  readonly playbookDir?: string;
}

export async function showInventory(group: string, flags: InventoryCommandFlags): Promise<number> {
  if (!flags.list && !flags.graph && flags.host === undefined) {
    throw new UsageError('usage', 'say what to show: --list, --graph or --host');
  }
  const { inventory, dump } = await load(flags);
  const format = (data: Dict): string => (flags.yaml ? toYaml(data) : `${printJson(markedForJson(data), true)}\n`);
  let text: string;
  if (flags.host !== undefined) {
    text = format(dump.hostVariables(oneHost(inventory, flags.host)));
  } else if (flags.graph) {
    const lines = dump.graph(knownGroup(inventory, group), flags.vars === true);
    text = Array.from(lines, (line) => `${harmlessLine(line)}\n`).join('');
  } else {
    const limit = flags.limit ? new Set(inventory.match(flags.limit)) : undefined;
    const hosts = new Set(inventory.match(group).filter((name) => limit?.has(name) ?? true));
    text = format(flags.yaml ? dump.nested(hosts) : dump.listing(hosts));
  }
  if (flags.output === undefined) print(text);
  // The text may contain decrypted secrets, so it is written as a private file.
  else writeReport(flags.output, text);
  return 0;
}

async function load(flags: InventoryCommandFlags): Promise<{ inventory: Inventory; dump: InventoryDump }> {
  const commandContext = plainContext();
  const { settings } = commandContext;
  const { variables } = await openWorkspace(commandContext, flags);
  const { inventory } = variables;
  const extraVariables = variables.extraVars.map(({ values }) => values);
  const playbookDir = flags.playbookDir === undefined ? settings.get('PLAYBOOK_DIR') : resolve(flags.playbookDir);
  const forExport = flags.export ?? settings.get('INVENTORY_EXPORT');
  return { inventory, dump: new InventoryDump(inventory, { settings, playbookDir, extraVariables, forExport }) };
}

function oneHost(inventory: Inventory, pattern: string): string {
  const names = inventory.match(pattern);
  if (names.length === 1) return names[0]!;
  throw new UsageError('no-such-host', `--host takes one host, but "${pattern}" matches ${names.length}`);
}

function knownGroup(inventory: Inventory, name: string): string {
  if (inventory.describeGroup(name)) return name;
  const hint = didYouMean(name, inventory.groups().keys().map(toText));
  throw new UsageError('no-such-group', `the inventory has no group "${name}"`, { hint });
}
