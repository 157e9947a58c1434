// Checking the nested data of `services.packages`. `where` is the path to a value, for messages.
import { fail, type Plain } from 'playbook-runner';
import { isMapping } from '../../shared/mapping.ts';

export type Mapping = Readonly<Record<string, Plain>>;

/** An empty YAML key counts as an empty mapping. */
export function asMapping(value: Plain | undefined, where: string, keys?: readonly string[]): Mapping {
  if (value === undefined || value === null) return {};
  if (!isMapping(value)) fail(`${where} must be a mapping`);
  const stray = Object.keys(value).find((key) => keys && !keys.includes(key));
  if (stray !== undefined) fail(`${where} has no key "${stray}": its keys are ${keys?.join(', ')}`);
  return value;
}

export function asText(value: Plain, where: string): string {
  return typeof value === 'string' ? value : fail(`${where} must be text: put it in quotes`);
}

export function asSwitch(value: Plain, where: string): boolean {
  if (typeof value === 'boolean') return value;
  const word = typeof value === 'string' ? value.toLowerCase() : '';
  return (
    ['true', 'yes'].includes(word) || (['false', 'no'].includes(word) ? false : fail(`${where} must be true or false`))
  );
}

export function asEntry(value: Plain, where: string): string {
  const entry = asText(value, where);
  // To apt-get, a dash at the end means "remove".
  if (entry === '' || /\s|^-|-$/.test(entry)) {
    fail(`${where}: ${JSON.stringify(entry)} is no package. An entry has no white space, and no dash at either end`);
  }
  return entry;
}

/** A list replaces the earlier one, which an item `{'<<': merge}` stands for. A single value is a list of one. */
export function asList(
  value: Plain | undefined,
  where: string,
  earlier: readonly string[] = [],
  asItem: (item: Plain, where: string) => string = asEntry,
): string[] {
  const items = Array.isArray(value) ? value : value === undefined || value === null ? [] : [value];
  return items.flatMap((item, index) => {
    if (!isMapping(item) || !('<<' in item)) return [asItem(item, `${where}[${index}]`)];
    if (item['<<'] === 'merge') return earlier;
    return item['<<'] === 'replace' ? [] : fail(`${where}[${index}]: '<<' must be merge or replace`);
  });
}
