// Python's `str.format`.
import { isNumeric } from '../../values/compare.ts';
import { Moment, strftime } from '../../values/dates.ts';
import { toText, typeName } from '../../values/print.ts';
import type { Value } from '../../values/value.ts';
import { defined, typeError, valueError } from './errors.ts';
import { isNegative, toFloat } from './floats.ts';
import { characterOf, floatDigits, integerDigits } from './format-numbers.ts';
import { checkSize } from './limits.ts';
import { asText } from './objects.ts';
import { CONVERSIONS } from './percent-format.ts';
import { repeatText, sliceText, textLength } from './strings.ts';

const PIECE = /\{\{|\}\}|\{((?:\[[^\]]*\]|[^{}![:])*)(?:!([^]))?(?::((?:[^{}]|\{[^{}]*\})*))?\}|[{}]/g;
const STEP = /\.([^.[]+)|\[([^\]]+)\]|[^]/g;
const SPEC =
  /^(?:(?<fill>[^])?(?<align>[<>=^]))?(?<sign>[-+ ])?(?<noNegativeZero>z)?(?<alternate>#)?(?<zero>0)?(?<width>\d+)?(?<grouping>[,_])?(?:\.(?<precision>\d+))?(?<style>[^\d])?$/u;

type Spec = Partial<Record<string, string>>;

/** Where the fields come from, and how `{0.name}` and `{0[key]}` are read. */
export interface Fields {
  readonly positional: readonly Value[];
  named(name: string): Value | undefined;
  attribute(owner: Value, name: string): Value;
  item(owner: Value, key: Value): Value;
  /** Applied to each formatted field. */
  readonly escape?: ((text: string, value: Value) => string) | undefined;
}

export function braceFormat(template: string, fields: Fields): string {
  let automatic = 0;
  let numbered = false;

  function argument(name: string): Value {
    numbered ||= /^\d+$/.test(name);
    const index = name === '' ? automatic++ : /^\d+$/.test(name) ? Number(name) : undefined;
    if (numbered && automatic > 0) throw valueError('a format cannot mix "{}" with numbered fields');
    const value = index === undefined ? fields.named(name) : fields.positional[index];
    if (value === undefined) throw valueError(`the format has a field "${index ?? name}", but no such argument`);
    return value;
  }

  function field(path: string): Value {
    const [name] = /^[^.[]*/.exec(path)!;
    let value = argument(name);
    for (const [, attribute, key] of path.slice(name.length).matchAll(STEP)) {
      if (attribute !== undefined) value = fields.attribute(value, attribute);
      else if (key !== undefined) value = fields.item(value, /^\d+$/.test(key) ? BigInt(key) : key);
      else throw valueError(`cannot read the field "${path}"`);
    }
    return defined(value);
  }

  function fill(piece: string, path: string | undefined, conversion: string | undefined, spec = ''): string {
    if (piece === '{{' || piece === '}}') return piece[0]!;
    if (path === undefined) throw valueError(`the format has a single "${piece}"`, 'Double it to print it.');
    const value = field(path);
    const convert = conversion === undefined ? (same: Value): Value => same : CONVERSIONS.get(conversion);
    if (!convert) throw valueError(`"!${conversion}" is not a conversion`);
    const text = formatValue(convert(value), spec.replace(PIECE, fill));
    return fields.escape?.(text, value) ?? text;
  }

  return template.replace(PIECE, fill);
}

/** Python's `format(value, spec)`. */
function formatValue(value: Value, written: string): string {
  if (written === '') return toText(value);
  if (value instanceof Moment) return strftime(written, value);
  const text = asText(value);
  if (text === undefined && !isNumeric(value)) throw typeError(`a value of type ${typeName(value)} takes no format`);
  const spec: Spec | undefined = SPEC.exec(written)?.groups;
  const formatted = spec && (isNumeric(value) ? formatNumber(value, spec) : formatText(text!, spec));
  if (formatted === undefined) throw valueError(`":${written}" is not a format for a value of type ${typeName(value)}`);
  return formatted;
}

function formatText(text: string, spec: Spec): string | undefined {
  const { sign, noNegativeZero, alternate, grouping, align = '<', precision, style = 's' } = spec;
  if (sign ?? noNegativeZero ?? alternate ?? grouping ?? (align === '=' || style !== 's')) return undefined;
  return pad('', precision === undefined ? text : sliceText(text, 0, Number(precision)), align, spec);
}

function formatNumber(value: bigint | number | boolean, spec: Spec): string | undefined {
  const { sign = '-', zero, grouping, style = '', align = zero ? '=' : '>', fill = zero ? '0' : ' ' } = spec;
  const isInteger = typeof value !== 'number' && /^[bcdnoxX]?$/.test(style);
  const parts = isInteger ? integerParts(BigInt(value), spec) : floatParts(toFloat(value), spec);
  if (!parts || (grouping && (/[cn]/.test(style) || (grouping === ',' && /[boxX]/.test(style))))) return undefined;
  const lead = (parts.negative ? '-' : sign.replace('-', '')) + parts.prefix;
  if (!grouping || parts.whole === '') return pad(lead, parts.whole + parts.rest, align, spec);
  const width = align === '=' && fill === '0' ? Number(spec.width ?? 0) - lead.length - parts.rest.length : 0;
  return pad(lead, group(parts.whole, grouping, /[boxX]/.test(style) ? 4 : 3, width) + parts.rest, align, spec);
}

interface NumberParts {
  readonly negative: boolean;
  readonly prefix: string;
  /** The digits that are grouped, and what follows them. */
  readonly whole: string;
  readonly rest: string;
}

function integerParts(
  value: bigint,
  { style = 'd', alternate, precision, noNegativeZero, sign }: Spec,
): NumberParts | undefined {
  if (precision ?? noNegativeZero ?? (style === 'c' && (sign ?? alternate))) return undefined;
  if (style === 'c') return { negative: false, prefix: '', whole: '', rest: characterOf(value) };
  const { digits, prefix } = integerDigits(value, style);
  return { negative: value < 0n, prefix: alternate ? prefix : '', whole: digits, rest: '' };
}

function floatParts(
  value: number,
  { style = '', alternate, precision, noNegativeZero }: Spec,
): NumberParts | undefined {
  if (!/^[eEfFgGn%]?$/.test(style)) return undefined;
  const [scaled, letter, suffix] = style === '%' ? [value * 100, 'f', '%'] : [value, style.replace('n', 'g'), ''];
  const text = floatDigits(scaled, letter, precision === undefined ? undefined : Number(precision), Boolean(alternate));
  const [whole] = /^\d*/.exec(text)!;
  const negative = isNegative(value) && !(noNegativeZero && Number(text) === 0);
  return { negative, prefix: '', whole, rest: text.slice(whole.length) + suffix };
}

/** Separates the digits in groups, after adding the zeros that fill `width`. */
function group(digits: string, separator: string, size: number, width: number): string {
  checkSize(width);
  const filled = digits.padStart(width - Math.floor((width - 1) / (size + 1)), '0');
  const groups: string[] = [];
  for (let end = filled.length; end > 0; end -= size) groups.push(filled.slice(Math.max(0, end - size), end));
  return groups.toReversed().join(separator);
}

function pad(lead: string, body: string, align: string, { zero, fill = zero ? '0' : ' ', width = '0' }: Spec): string {
  const missing = Math.max(0, Number(width) - lead.length - textLength(body));
  if (align === '=') return lead + repeatText(fill, missing) + body;
  const before = align === '>' ? missing : align === '^' ? Math.floor(missing / 2) : 0;
  return repeatText(fill, before) + lead + body + repeatText(fill, missing - before);
}
