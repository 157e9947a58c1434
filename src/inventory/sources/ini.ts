// Inventories in the INI format.
import { withPosition } from '../../errors/error.ts';
import type { SourceFile, Span } from '../../errors/source.ts';
import { didYouMean } from '../../errors/suggest.ts';
import { linesOf, type Line } from '../../text/lines.ts';
import { splitWords } from '../../text/words.ts';
import { parseLiteral } from '../../values/literal.ts';
import { markAuthored } from '../../values/markers.ts';
import { remember } from '../../values/remember.ts';
import type { Secrets } from '../../values/secrets.ts';
import { Dict, type Value } from '../../values/value.ts';
import { invalidInventory, locatedDict, type Builder, type LocatedEntry } from '../builder.ts';
import type { Group } from '../graph.ts';

const HEADER = /^\[([^:\]\s]+)(?::(\w+))?\]\s*(?:#.*)?$/;
const CHILD = /^([^:\]\s]+)\s*(?:#.*)?$/;

interface Section {
  readonly name: string;
  readonly kind: string;
  readonly header?: Line;
  readonly lines: Line[];
}

/** A group may be named as a child, or given variables, before the section that declares it. */
interface Undeclared {
  readonly at: Span | undefined;
  readonly parents: Group[];
}

export function readIniInventory(file: SourceFile, builder: Builder, secrets: Secrets): void {
  const undeclared = new Map<string, Undeclared>();
  const declared = new Set(builder.graph.groups.keys());

  function mention(name: string, at: Span | undefined): Undeclared | undefined {
    return declared.has(name) ? undefined : remember(undeclared, name, () => ({ at, parents: [] }));
  }

  function variables(entries: LocatedEntry[]): Dict {
    const dict = locatedDict(entries);
    if (file.secret) secrets.addDistinctive(dict);
    return dict;
  }

  for (const { name, kind, header, lines } of sectionsOf(file)) {
    const group = builder.group(name);
    if (kind === 'vars') {
      mention(name, header);
      builder.groupVariables(group, variables(lines.map(readGroupVariable)));
      continue;
    }
    for (const parent of undeclared.get(name)?.parents ?? []) builder.addChild(parent, group, () => header);
    undeclared.delete(name);
    declared.add(name);
    for (const line of lines) {
      if (kind === 'hosts') {
        const { pattern, entries } = readHostLine(line);
        builder.hosts(pattern, group, variables(entries), () => line);
      } else {
        const child = readChild(line);
        const waiting = mention(child, line);
        if (waiting) waiting.parents.push(group);
        else builder.addChild(group, builder.group(child), () => line);
      }
    }
  }
  for (const [name, { at }] of undeclared) {
    const hint = didYouMean(name, declared) ?? `Add a section [${name}], even an empty one.`;
    throw invalidInventory(`the group "${name}" is never declared`, at, hint);
  }
}

function sectionsOf(file: SourceFile): Section[] {
  const sections: Section[] = [{ name: 'ungrouped', kind: 'hosts', lines: [] }];
  for (const line of linesOf(file)) {
    if (/^[#;]/.test(line.text)) continue;
    const [, name, kind = 'hosts'] = HEADER.exec(line.text) ?? [];
    if (name !== undefined && ['hosts', 'vars', 'children'].includes(kind)) {
      sections.push({ name, kind, header: line, lines: [] });
    } else if (name !== undefined || /^\[.*\]$/.test(line.text)) {
      const hint = 'A header is [group], [group:vars] or [group:children], with no spaces.';
      throw invalidInventory('this is not a valid section header', line, hint);
    } else {
      sections.at(-1)!.lines.push(line);
    }
  }
  return sections;
}

function readHostLine(line: Line): { pattern: string; entries: LocatedEntry[] } {
  const [pattern = '', ...words] = withPosition(line, () => splitWords(line.text, { comments: true }));
  if ((pattern.endsWith(':') && !pattern.endsWith('::')) || pattern === '---') {
    throw invalidInventory(
      'this is not a host name',
      line,
      'This file began as INI. If it is YAML, look at its first line.',
    );
  }
  let column = pattern.length;
  const entries = words.map((word): LocatedEntry => {
    const equals = word.indexOf('=');
    column = Math.max(column, line.text.indexOf(word.slice(0, equals + 1) || word, column));
    const at = {
      file: line.file,
      start: line.start + column,
      end: Math.min(line.end, line.start + column + word.length),
    };
    if (equals === -1) {
      const hint = 'Quote a value that has spaces, as in note="two words". Put no spaces around "=".';
      throw invalidInventory('expected name=value after the host', at, hint);
    }
    column += equals + 1;
    return [word.slice(0, equals), readValue(word.slice(equals + 1), at), at];
  });
  return { pattern, entries };
}

function readGroupVariable(line: Line): LocatedEntry {
  const equals = line.text.indexOf('=');
  if (equals === -1) throw invalidInventory('expected name=value in a :vars section', line);
  return [line.text.slice(0, equals).trim(), readValue(line.text.slice(equals + 1).trim(), line), line];
}

function readChild(line: Line): string {
  const name = CHILD.exec(line.text)?.[1];
  if (name === undefined) throw invalidInventory('expected only the name of a group in a :children section', line);
  return name;
}

/** A value is a Python literal if it can be read as one, and otherwise text. */
function readValue(text: string, at: Span): Value {
  const literal = parseLiteral(text);
  return markAuthored(literal === undefined ? text : literal, at);
}
