// Ansible's conversions of arguments. What cannot be converted is left as it is, for the schema to reject.
import { parseBoolean } from '../../values/boolean.ts';
import { parseLiteral } from '../../values/literal.ts';
import { parseJson } from '../../values/json.ts';
import { RunnerError } from '../../errors/error.ts';
import { splitWords } from '../../text/words.ts';
import { contentOf } from '../../values/bytes.ts';
import { toText } from '../../values/print.ts';
import { remember } from '../../values/remember.ts';
import { Dict, type Value } from '../../values/value.ts';
import { Data, toPlain } from '../data.ts';
import { Expression, type Arg, type ArgSpecs } from './arg.ts';

export interface Conversion {
  /** The list or dict that this text spells out, as older Ansible would have read it. */
  literal(text: string): Value | undefined;
  secret(value: Value): void;
}

interface Index {
  /** The declared name for each name and alias. */
  readonly names: ReadonlyMap<string, string>;
  readonly defaults: readonly (readonly [name: string, value: unknown])[];
}

const indexes = new WeakMap<ArgSpecs, Index>();

/** Worked out once, as every call of a module needs it. */
function indexOf(specs: ArgSpecs): Index {
  return remember(indexes, specs, () => {
    const entries = Object.entries(specs);
    const aliases = entries.flatMap(([name, spec]) => (spec.aliases ?? []).map((alias) => [alias, name] as const));
    return {
      names: new Map([...aliases, ...entries.map(([name]) => [name, name] as const)]),
      defaults: entries.flatMap(([name, spec]) => (spec.default === undefined ? [] : [[name, spec.default] as const])),
    };
  });
}

/** The name under which an argument given by an alias is declared. */
export function declaredName(specs: ArgSpecs, given: string): string | undefined {
  return indexOf(specs).names.get(given);
}

/** Resolves aliases, converts each value and fills in defaults. Undeclared names are kept. */
export function convertFields(
  specs: ArgSpecs,
  given: Iterable<readonly [Value, Value]>,
  conversion: Conversion,
): Record<string, unknown> {
  const fields = new Map<string, unknown>();
  for (const [key, value] of given) {
    const written = toText(key);
    const name = declaredName(specs, written);
    // An alias beats the declared name, whichever comes first.
    if (name === written && fields.has(name)) continue;
    const converted = name === undefined ? toPlain(value) : convertField(specs[name]!, value, conversion);
    if (converted !== undefined) fields.set(name ?? written, converted);
  }
  for (const [name, value] of indexOf(specs).defaults) if (!fields.has(name)) fields.set(name, value);
  return Object.fromEntries(fields);
}

function convertField(spec: Arg, value: Value, conversion: Conversion): unknown {
  if (spec.secret) conversion.secret(value);
  const { kind } = spec.shape;
  if (kind === 'expression' && value === '' && !spec.required) return undefined;
  if (value !== null || (kind === 'data' && (spec.required || spec.nullable))) return convert(spec, value, conversion);
  // None means "not given", except for text that has to be something.
  return kind === 'string' && (spec.required || spec.default !== undefined) ? '' : undefined;
}

function convert({ shape }: Arg, value: Value, conversion: Conversion): unknown {
  switch (shape.kind) {
    case 'string':
    case 'path':
      return value === null ? '' : contentOf(value);
    case 'mode':
      return typeof value === 'bigint' ? value.toString(8).padStart(4, '0') : toPlain(value);
    case 'bool':
      return parseBoolean(value) ?? toPlain(value);
    case 'int':
    case 'float':
      return toNumber(value) ?? toPlain(value);
    case 'choice':
      return toChoice(value, shape.choices);
    case 'list':
      return toList(value, conversion)?.map((item) => convert(shape.element, item, conversion)) ?? toPlain(value);
    case 'dict':
      return toPlain(toMapping(value) ?? value);
    case 'object': {
      const mapping = toMapping(value);
      return mapping ? convertFields(shape.fields, mapping, conversion) : toPlain(value);
    }
    case 'data':
      return new Data(value);
    case 'expression':
      return new Expression(value);
  }
}

function toNumber(value: Value): number | undefined {
  if (typeof value === 'bigint' || typeof value === 'boolean') return Number(value);
  const isDecimal = typeof value === 'string' && /^\s*[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?\s*$/i.test(value);
  return isDecimal ? Number(value) : undefined;
}

/** YAML reads `upgrade: yes` as a boolean, which stands for the one choice that spells it. */
function toChoice(value: Value, choices: readonly string[]): string {
  const text = contentOf(value);
  if (choices.includes(text) || (text !== 'True' && text !== 'False')) return text;
  return choices.find((choice) => parseBoolean(choice) === (text === 'True')) ?? text;
}

function toList(value: Value, conversion: Conversion): Value[] | undefined {
  if (Array.isArray(value)) return value;
  if (value instanceof Dict) return undefined;
  if (typeof value !== 'string') return [value];
  const literal = value.trimStart().startsWith('[') ? conversion.literal(value) : undefined;
  return Array.isArray(literal) ? literal : value.split(',');
}

function toMapping(value: Value): Dict | undefined {
  if (typeof value !== 'string') return value instanceof Dict ? value : undefined;
  try {
    const parsed = value.trimStart().startsWith('{') ? (parseLiteral(value) ?? parseJson(value)) : parsePairs(value);
    return parsed instanceof Dict ? parsed : undefined;
  } catch (error) {
    if (error instanceof RunnerError) return undefined;
    throw error;
  }
}

/** `a=1, b="two words"` */
function parsePairs(text: string): Dict | undefined {
  const spaced = text.replace(/"[^"]*"|'[^']*'|,/g, (found) => (found === ',' ? ' ' : found));
  const pairs = splitWords(spaced).map((word) => /^([^=]+)=(.*)$/s.exec(word));
  if (pairs.length === 0 || pairs.includes(null)) return undefined;
  return new Dict(pairs.map((pair) => [pair![1]!, pair![2]!]));
}
