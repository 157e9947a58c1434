// INI files as Ansible's plugins read them: unlike in ansible.cfg, a `;` in a value is part of it.
import { parseIni } from '../../config/ini.ts';
import type { SourceFile } from '../../errors/source.ts';
import { valueError } from '../python/errors.ts';

export type IniSection = Map<string, string | null>;

const LINE_WITHOUT_VALUE = /^[^\s[#;=:][^\r\n=:]*$/gm;
const MAX_INTERPOLATION_DEPTH = 10;

/** Sections by name. Each also has the options of `DEFAULT`. */
export function readIni(
  file: SourceFile,
  rules: { caseSensitive: boolean; allowNoValue: boolean },
): Map<string, IniSection> {
  const text = rules.allowNoValue ? file.text.replace(LINE_WITHOUT_VALUE, '$&=\x01') : file.text;
  const sections = new Map<string, IniSection>();
  for (const [name, options] of parseIni({ ...file, text }, false)) {
    const entries = Array.from(options, ([key, { value, at }]): [string, string | null] => {
      const written = text.slice(at.start, at.end).split(/[=:]/)[0]!.trim();
      return [rules.caseSensitive ? written : key, value === '\x01' ? null : value];
    });
    sections.set(name, new Map(entries));
  }
  const defaults = sections.get('DEFAULT') ?? [];
  return new Map(Array.from(sections, ([name, section]) => [name, new Map([...defaults, ...section])]));
}

/** Fills in `%(other)s` and `%%`. */
export function interpolate(value: string, read: (key: string) => string | null | undefined, depth = 0): string {
  return value.replace(/%(?:%|\(([^)]+)\)s)?/g, (mark, key: string | undefined) => {
    if (mark === '%%') return '%';
    const other = key === undefined || depth > MAX_INTERPOLATION_DEPTH ? undefined : read(key);
    if (typeof other === 'string') return interpolate(other, read, depth + 1);
    throw valueError(`cannot fill in "${mark}" in this INI value`, 'Write % as %%, or pass interpolation=false.');
  });
}
