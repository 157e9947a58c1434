// The page of settings. Names and defaults come from the table itself, and headings and meanings from its comments.
import type { Setting } from '../../src/config/declare.ts';
import { SETTINGS, type SettingName } from '../../src/config/table.ts';
import { table } from '../../src/reference/markdown.ts';
import { codeList, page, readSource } from './page.ts';

export function settingsPage(): string {
  const [, body] = /^export const SETTINGS = \{(\n[^]*?)^\};/m.exec(readSource('src/config/table.ts'))!;
  const groups = `\n${body}`.split('\n\n  // ').slice(1);
  return page('All settings', '`src/config/table.ts`', [
    "Each of Ansible's means what it means there. `a.b` is the key `b` in the section `[a]`, and other keys are in `[defaults]`.\n" +
      'Where a row has several keys or variables, the last one that is set wins. [Settings](../settings.md) says which file is read.',
    ...groups.flatMap((group) => [
      `## ${group.split('\n')[0]}`,
      ...table(['Key', 'Variable', 'Default', 'Notes'], rowsOf(group)),
    ]),
  ]);
}

function rowsOf(group: string): string[][] {
  return [...group.matchAll(/^(?: {2}\/\*\* (.*) \*\/\n)? {2}([A-Z]\w+): /gm)].flatMap(([, comment, name]) => {
    const setting: Setting<unknown> = SETTINGS[name as SettingName];
    const keys = setting.keys.map((key) => key.replace(/^defaults\./, ''));
    if (keys.length + setting.variables.length === 0) return [];
    const notes = [comment, hintOf(setting)].filter(Boolean).join(' ');
    return [[codeList(keys), codeList(setting.variables), codeList(setting.fallback ? [setting.fallback] : []), notes]];
  });
}

/** The hint that a user gets for a value that is refused. It names the supported values, or the alternative. */
function hintOf({ read }: Setting<unknown>): string | undefined {
  const refusal = new Error();
  let given: string | undefined;
  const refuse = (_complaint: string, hint?: string): never => {
    given = hint;
    throw refusal;
  };
  try {
    read('?', { name: '', env: {}, cwd: '/', refuse, warn: () => {} });
  } catch (error) {
    if (error !== refusal) throw error;
  }
  return given;
}
