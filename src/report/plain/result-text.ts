import { Dict, mapMembers, type Value } from '../../values/value.ts';
import { toYaml } from '../../values/yaml/dump.ts';
import type { Display } from '../display.ts';
import { printJson } from '../print-json.ts';
import { harmless, harmlessOutput } from '../terminal/harmless.ts';

/** What follows `=> ` on a result's line. JSON is on one line unless it is `expanded`. */
export function resultText(fields: Dict, expanded: boolean, { results }: Display): string {
  const { format, pretty, indent } = results;
  if (format === 'json') return printJson(fields, pretty ?? expanded);
  const shown = pretty === false ? fields : readable(withoutLines(fields));
  const yaml = harmless(toYaml(shown, { indent, blocks: true })).replace(/\n(?:\.\.\.\n)?$/, '');
  return `\n${yaml.replace(/^(?=.)/gm, ' '.repeat(indent))}`;
}

function withoutLines(fields: Dict): Dict {
  const shown = new Dict(fields);
  for (const name of ['stdout', 'stderr'])
    if (shown.has(name) && shown.has(`${name}_lines`)) shown.set(`${name}_lines`, '<omitted>');
  return shown;
}

/** YAML can show a text as a block only without tabs, control characters and spaces at the ends of its lines. */
function readable(value: Value): Value {
  if (typeof value !== 'string') return mapMembers(value, readable);
  if (!value.includes('\n')) return value;
  const lines = harmlessOutput(value).trimEnd().split('\n');
  return lines.map((line) => line.replaceAll('\t', '    ').trimEnd()).join('\n');
}
