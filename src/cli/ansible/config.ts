// `ansible-config dump` and `view`. Molecule and ansible-lint read each value of a dump as a Python literal.
import { resolve } from 'node:path';
import { traceSettings, type Origin } from '../../config/origins.ts';
import { readBytes } from '../../config/read.ts';
import type { Settings } from '../../config/settings.ts';
import { UsageError } from '../../errors/error.ts';
import { expandHome, isFile } from '../../files/search.ts';
import { printJson } from '../../report/print-json.ts';
import { harmless, harmlessLine } from '../../report/terminal/harmless.ts';
import { print } from '../../report/terminal/print.ts';
import { toText } from '../../values/print.ts';
import { Dict } from '../../values/value.ts';
import { toYaml } from '../../values/yaml/dump.ts';
import { plainContext } from '../context.ts';

export interface DumpFlags {
  readonly config?: string;
  readonly onlyChanged?: boolean;
  readonly format: 'display' | 'json' | 'yaml';
}

export function dumpSettings({ config, onlyChanged, format }: DumpFlags): number {
  const settings = settingsIn(config);
  const { traced } = traceSettings(settings, process.env);
  const rows = [
    { name: 'CONFIG_FILE', origin: '', value: settings.file ?? null },
    ...traced.map(({ name, origins, value }) => ({ name, origin: describe(origins[0]), value })),
  ]
    .filter(({ origin }) => !onlyChanged || origin !== 'default')
    .sort((one, other) => (one.name < other.name ? -1 : 1));
  const data = rows.map((row) => Dict.of(row));
  if (format === 'json') print(`${printJson(data, true)}\n`);
  else if (format === 'yaml') print(harmless(toYaml(data, { flowStyle: false })));
  else
    print(rows.map(({ name, origin, value }) => `${harmlessLine(`${name}(${origin}) = ${toText(value)}`)}\n`).join(''));
  return 0;
}

export function viewSettings({ config }: Pick<DumpFlags, 'config'>): number {
  const { file } = settingsIn(config);
  if (file === undefined) throw new UsageError('missing-file', 'there is no settings file');
  print(readBytes(file));
  return 0;
}

function describe(origin: Origin | undefined): string {
  if (!origin) return 'default';
  return origin.at?.file.path ?? `env: ${origin.name}`;
}

function settingsIn(file: string | undefined): Settings {
  if (file !== undefined) {
    const path = resolve(expandHome(file));
    if (!isFile(path)) throw new UsageError('missing-file', `there is no settings file ${path}`);
    process.env.ANSIBLE_CONFIG = path;
  }
  return plainContext().settings;
}
