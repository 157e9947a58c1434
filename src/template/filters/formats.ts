// Data to and from JSON, YAML, CSV and INI.
import { RunnerError } from '../../errors/error.ts';
import { locate, type SourceFile } from '../../errors/source.ts';
import { parseCsv } from '../../text/csv.ts';
import { Bytes } from '../../values/bytes.ts';
import { Arguments } from '../../values/callable.ts';
import { iterate, truthy } from '../../values/compare.ts';
import { parseJson, toJson } from '../../values/json.ts';
import type { Encrypted } from '../../values/markers.ts';
import { toText } from '../../values/print.ts';
import { Dict, type Value } from '../../values/value.ts';
import { toYaml } from '../../values/yaml/dump.ts';
import { parseYamlDocuments } from '../../values/yaml/load.ts';
import type { Filter, RenderContext } from '../plugins.ts';
import { valueError } from '../python/errors.ts';
import { expectChoice, expectCount, expectDict, expectText, optionalCount } from '../python/expect.ts';
import { asText, Markup } from '../python/objects.ts';
import { repeatText } from '../python/strings.ts';
import { mayAlias } from '../runtime/literals.ts';
import { type Filters, isSince, onText, simple, withArguments } from './define.ts';
import { readIni } from './ini.ts';

function jsonIndent(indent: Value): string | undefined {
  return indent === null ? undefined : (asText(indent) ?? repeatText(' ', expectCount(indent)));
}

/** `fixedSeparators` take the place of any that are given. */
function jsonWriter(defaults: { indent: Value; sort_keys: Value }, fixedSeparators?: string[]): Filter {
  const withoutEffect = { vault_to_text: null, preprocess_unsafe: null, check_circular: null, skipkeys: null };
  return withArguments(
    { ...defaults, ensure_ascii: true, separators: null, allow_nan: true, ...withoutEffect },
    (input, args) => {
      const separators =
        fixedSeparators ?? (args.separators === null ? undefined : iterate(args.separators).map(expectText));
      if (separators && separators.length !== 2) throw valueError('"separators" is a pair, such as (",", ":")');
      return toJson(input, {
        indent: jsonIndent(args.indent),
        sortKeys: truthy(args.sort_keys) && 'as-text',
        ascii: truthy(args.ensure_ascii),
        finite: !truthy(args.allow_nan),
        separators: separators as [string, string] | undefined,
      });
    },
  );
}

function yamlWriter(defaults: { indent: Value; default_flow_style: Value }): Filter {
  const common = { width: null, sort_keys: true, allow_unicode: true, explicit_start: false, explicit_end: false };
  return withArguments(
    { ...defaults, ...common, default_style: null, encoding: null, line_break: null, vault_behavior: null },
    (input, args, context) => {
      const text = toYaml(input, {
        indent: optionalCount(args.indent),
        width: typeof args.width === 'number' ? args.width : optionalCount(args.width),
        flowStyle: args.default_flow_style === null ? null : truthy(args.default_flow_style),
        scalarStyle: expectChoice('default_style', args.default_style ?? '', ['', "'", '"', '|']),
        sortKeys: truthy(args.sort_keys),
        allowUnicode: truthy(args.allow_unicode),
        explicitStart: truthy(args.explicit_start),
        explicitEnd: truthy(args.explicit_end),
        mayAlias,
        vaulted: vaultWriter(args.vault_behavior, context),
      });
      return args.line_break === '\r\n' || args.line_break === '\r' ? text.replaceAll('\n', args.line_break) : text;
    },
  );
}

/** What stands for a `!vault` value. Only ansible-core 2.19 and 2.20 keep it encrypted unasked. */
function vaultWriter(behaviour: Value, context: RenderContext): (value: Encrypted) => string | Encrypted {
  const usual = isSince(context, '2.21') || !isSince(context, '2.19') ? 'decrypt' : 'keep_encrypted';
  const choices = ['decrypt', 'keep_encrypted', 'redact', 'fail'] as const;
  const choice = expectChoice('vault_behavior', truthy(behaviour) ? behaviour : usual, choices);
  return (value) => {
    if (choice === 'fail') throw valueError('this value holds a vaulted one, and vault_behavior is "fail"');
    return choice === 'decrypt' ? value.open() : choice === 'redact' ? '<redacted>' : value;
  };
}

/** Ansible ignores what `to_yaml` is given by position. */
function namedOnly(filter: Filter): Filter {
  return (input, { named }, context) => filter(input, new Arguments([], named), context);
}

/** A mistake is placed at the filter, since the text has no file that the user could open. */
function parseText<Parsed>(text: string, parse: (file: SourceFile) => Parsed): Parsed {
  try {
    return parse({ path: '<text>', text });
  } catch (error) {
    if (!(error instanceof RunnerError) || !error.at) throw error;
    const { line, column } = locate(error.at);
    throw new RunnerError(error.code, `${error.message}, at line ${line}, column ${column} of the text`, {
      hint: error.hint,
    });
  }
}

function fromCsv(text: string, delimiter: string, fieldNames: Value, skipInitialSpace: boolean): Dict[] {
  const rows = parseCsv(text, delimiter, skipInitialSpace);
  const names = fieldNames === null ? (rows.shift() ?? []) : iterate(fieldNames);
  return rows.filter(truthy).map((row) => {
    const record = new Dict(names.map((name, index) => [name, row[index] ?? null]));
    return row.length > names.length ? record.set(null, row.slice(names.length)) : record;
  });
}

function toIni(sections: Dict): string {
  if (sections.size === 0) throw valueError('there are no sections to write');
  const blocks = sections.entries().map(([name, options]) => {
    const lines = Array.from(expectDict(options), ([key, value]) => {
      return `${toText(key)} = ${toText(value).replace(/\r\n?|\n/g, '\n\t')}\n`;
    });
    return `[${toText(name)}]\n${lines.join('')}`;
  });
  return blocks.join('\n');
}

export const formatFilters: Filters = {
  to_json: jsonWriter({ indent: null, sort_keys: false }),
  to_nice_json: jsonWriter({ indent: 4n, sort_keys: true }, [',', ': ']),
  from_json: simple((input) => parseJson(input instanceof Bytes ? input.plain() : expectText(input))),

  tojson: withArguments({ indent: null }, (input, { indent }) => {
    const json = toJson(input, { indent: jsonIndent(indent), sortKeys: true, ascii: true });
    return new Markup(json.replace(/[<>&']/g, (mark) => `\\u00${mark.charCodeAt(0).toString(16)}`));
  }),

  to_yaml: namedOnly(yamlWriter({ indent: null, default_flow_style: null })),
  to_nice_yaml: yamlWriter({ indent: 4n, default_flow_style: false }),

  from_yaml: simple((input) => {
    const text = asText(input);
    if (text === undefined) return input;
    const [first = null, ...others] = parseText(text, parseYamlDocuments);
    if (others.length > 0) throw valueError('this YAML holds more than one document', 'Use "from_yaml_all".');
    return first;
  }),

  from_yaml_all: simple((input) => {
    const text = asText(input);
    return text === undefined ? (input ?? []) : parseText(text, parseYamlDocuments);
  }),

  'community.general.from_csv': withArguments(
    { dialect: 'excel', fieldnames: null, delimiter: null, skipinitialspace: null, strict: null },
    (input, args) => {
      const dialect = expectChoice('dialect', args.dialect, ['excel', 'excel-tab', 'unix']);
      const delimiter = expectText(args.delimiter ?? (dialect === 'excel-tab' ? '\t' : ','));
      return fromCsv(expectText(input), delimiter, args.fieldnames, truthy(args.skipinitialspace));
    },
  ),

  'community.general.from_ini': onText((text) => {
    const sections = parseText(text, (file) => readIni(file, { caseSensitive: true, allowNoValue: false }));
    if (sections.get('DEFAULT')?.size === 0) sections.delete('DEFAULT');
    return new Dict(Array.from(sections, ([name, options]) => [name, new Dict(options)]));
  }),
  'community.general.to_ini': simple((input) => toIni(expectDict(input))),
};
