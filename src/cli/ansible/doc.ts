// `ansible-doc`. The real one knows every plugin except the project's TypeScript, so it answers wherever it can.
import { UsageError } from '../../errors/error.ts';
import { rootContext } from '../../project/context.ts';
import { ansibleDocOf } from '../../reference/ansible-doc.ts';
import { describeModule } from '../../reference/text.ts';
import { harmless, harmlessJson } from '../../report/terminal/harmless.ts';
import { print } from '../../report/terminal/print.ts';
import type { ModuleFlags } from '../flags.ts';
import { loadAll, openLibrary, textWidth } from '../reference.ts';
import { canHandOver, handOver } from './hand-over.ts';

export interface DocFlags extends ModuleFlags {
  readonly type: string;
  readonly list?: boolean;
  readonly json?: boolean;
}

const PROGRAM = 'ansible-doc';

export async function showAnsibleDoc(names: string[], flags: DocFlags): Promise<number> {
  const hasReal = canHandOver(PROGRAM);
  if (flags.type !== 'module' || (flags.list && hasReal)) return handOver(PROGRAM, `--type ${flags.type}`);
  if (flags.list) return listModules(names, flags);
  if (names.length === 0) throw new UsageError('usage', 'name a module, or give --list');
  const { modules, folder } = await openLibrary(flags);
  const found = names.map((name) => modules.find(name, rootContext(folder)));
  const answered = hasReal ? ['project'] : ['project', 'builtin'];
  const other = found.findIndex((entry) => !entry || !answered.includes(entry.origin));
  if (other !== -1) return handOver(PROGRAM, `no module "${names[other]}" is written for runner`);
  const loaded = await Promise.all(
    found.map(async (entry) => ({ names: [entry!.name], module: await entry!.load(), path: entry!.path })),
  );
  if (flags.json) printAsJson(loaded.map((named) => [named.names[0]!, ansibleDocOf(named)]));
  else print(loaded.map((named) => `${harmless(describeModule(named, textWidth()).join('\n'))}\n`).join('\n'));
  return 0;
}

async function listModules(collections: readonly string[], flags: DocFlags): Promise<number> {
  const { modules, warn } = await openLibrary(flags);
  const rows = (await loadAll(modules.entries(), warn))
    .flatMap(({ names, module }) => names.map((name): [string, string] => [name, module.summary]))
    .filter(([name]) => collections.length === 0 || collections.some((one) => name.startsWith(`${one}.`)))
    .sort(([one], [other]) => (one < other ? -1 : 1));
  const width = Math.max(...rows.map(([name]) => name.length));
  if (flags.json) printAsJson(rows);
  else print(harmless(rows.map(([name, summary]) => `${name.padEnd(width)} ${summary}\n`).join('')));
  return 0;
}

function printAsJson(entries: readonly (readonly [string, unknown])[]): void {
  print(`${harmlessJson(JSON.stringify(Object.fromEntries(entries), undefined, 4))}\n`);
}
