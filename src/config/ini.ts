// INI files as Python's configparser reads them.
import { ParseError } from '../errors/error.ts';
import type { SourceFile, Span } from '../errors/source.ts';
import { linesOf, type Line } from '../text/lines.ts';

export interface IniOption {
  readonly value: string;
  readonly at: Span;
}

/** Options by section, then by key in lower case. */
export type Ini = ReadonlyMap<string, ReadonlyMap<string, IniOption>>;

/** With `inlineComments`, a `;` after a space starts a comment. A `#` does so only at the start of a line. */
export function parseIni(file: SourceFile, inlineComments = true): Ini {
  const sections = new Map<string, Map<string, IniOption>>();
  let section: Map<string, IniOption> | undefined;
  let last: { option: { value: string }; indent: number; end: number } | undefined;
  for (const line of linesOf(file)) {
    if (/^[#;]/.test(line.text)) continue;
    const text = inlineComments ? line.text.replace(/\s;.*/, '').trimEnd() : line.text;
    const header = /^\[(.+)\]/.exec(text)?.[1];
    if (last && line.indent > last.indent) {
      const between = file.text
        .slice(last.end, line.start)
        .split(/\r\n?|\n/)
        .slice(1, -1);
      const blanks = between.filter((passed) => passed.trim() === '').length;
      last.option.value += '\n'.repeat(blanks + 1) + text;
      last.end = line.end;
    } else if (header !== undefined) {
      if (sections.has(header)) throw invalid(line, `the section [${header}] is given twice`, 'Join the two.');
      sections.set(header, (section = new Map()));
      last = undefined;
    } else {
      if (!section) throw invalid(line, 'this line is in no section', 'Put a header such as [defaults] above it.');
      const mark = text.search(/[=:]/);
      if (mark < 1) throw invalid(line, 'expected "key = value"', 'A comment starts with "#" or ";".');
      const key = text.slice(0, mark).trim().toLowerCase();
      if (section.has(key)) throw invalid(line, `"${key}" is set twice in this section`, 'Remove one of them.');
      const option = { value: text.slice(mark + 1).trim(), at: line };
      section.set(key, option);
      last = { option, indent: line.indent, end: line.end };
    }
  }
  return sections;
}

/** The section named `DEFAULT` stands behind all the others. */
export function findOption(ini: Ini, section: string, key: string): IniOption | undefined {
  const options = ini.get(section);
  return options && (options.get(key) ?? ini.get('DEFAULT')?.get(key));
}

/** `name` is `section.key`. */
export function optionNamed(ini: Ini, name: string): IniOption | undefined {
  const [section = '', key = ''] = name.split('.');
  return findOption(ini, section, key);
}

function invalid(at: Line, message: string, hint: string): ParseError {
  return new ParseError('invalid-ini', message, { at, hint });
}
