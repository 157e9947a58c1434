// Values as lines of JSON. What JSON cannot hold is {TAG: kind, value}. python/runner_bridge/values.py is the other end.
import { resultOrError, RunnerError } from '../../errors/error.ts';
import { Failed } from '../../template/runtime/missing.ts';
import { Bytes } from '../../values/bytes.ts';
import { Moment, parseTimestamp } from '../../values/dates.ts';
import { TimeDelta } from '../../values/duration.ts';
import { parseJson, toJson } from '../../values/json.ts';
import { authored, OMIT, Template, Undefined, UNDEFINED_VARIABLE } from '../../values/markers.ts';
import { toText } from '../../values/print.ts';
import { Dict, DictView, mapMembers, MAX_NESTING, PyObject, tuple, Tuple, type Value } from '../../values/value.ts';

const TAG = '\0';

/** Encodes and decodes the values of one call. */
export class Codec {
  /** Mappings that stay here, and whose members Python asks for one by one. */
  private readonly views: DictView[] = [];

  /** With `keepsTemplates`, what is not rendered yet arrives as a template, and not as its text. */
  constructor(private readonly options: { readonly keepsTemplates?: boolean } = {}) {}

  /** `ofVariables` means that the message holds a variable's value, whose errors count only if Python uses it. */
  write(message: Dict, ofVariables = false): string {
    return `${toJson(this.encode(message, ofVariables, 0), { ascii: true })}\n`;
  }

  read(line: string): Dict {
    return decode(parseJson(line)) as Dict;
  }

  member(request: Dict): Value {
    const view = this.views[Number(request.get('view'))];
    if (!view) throw new RunnerError('plugin-failed', 'it read variables that it had kept from an earlier call');
    return view.get(request.get('key') ?? null) ?? null;
  }

  private encode(value: Value, ofVariables: boolean, depth: number): Value {
    if (typeof value !== 'object' || value === null) return value;
    if (depth > MAX_NESTING) throw new RunnerError('too-deep', `data is nested more than ${MAX_NESTING} levels deep`);
    const inner = (item: Value): Value => this.encode(item, ofVariables, depth + 1);
    if (Array.isArray(value)) return value instanceof Tuple ? tagged('tuple', value.map(inner)) : value.map(inner);
    if (value instanceof DictView) {
      return tagged('view', Dict.of({ id: BigInt(this.views.push(value) - 1), keys: value.keys() }));
    }
    if (value instanceof Dict) {
      const entries = value.entries().map(([key, item]): [Value, Value] => [inner(key), inner(item)]);
      return entries.every(([key]) => typeof key === 'string' && key !== TAG)
        ? new Dict(entries)
        : tagged('pairs', entries);
    }
    if (value instanceof Template && this.options.keepsTemplates) return tagged('template', value.source);
    if (value instanceof Undefined) return tagged(ofVariables ? 'unrendered' : 'undefined', failureOf(value));
    return encodeObject(value) ?? (value.plain ? inner(value.plain()) : value.text());
  }
}

function tagged(kind: string, value: Value): Dict {
  return Dict.of({ [TAG]: kind, value });
}

function encodeObject(value: PyObject): Value | undefined {
  if (value === OMIT) return tagged('omit', null);
  if (value instanceof Bytes) return tagged('bytes', value.buffer.toString('base64'));
  if (value instanceof Moment) return tagged(value.typeName, value.isoFormat());
  return value instanceof TimeDelta ? tagged('timedelta', value.microseconds) : undefined;
}

function failureOf(missing: Undefined): Dict {
  const error = resultOrError(() => missing.raise());
  return Dict.of({ message: error.message, undefined: error.code === UNDEFINED_VARIABLE });
}

const DECODERS: Readonly<Record<string, (value: Value) => Value>> = {
  pairs: (pairs) => new Dict(pairs as [Value, Value][]),
  tuple: (items) => tuple(items as Value[]),
  bytes: (text) => new Bytes(Buffer.from(toText(text), 'base64')),
  date: (text) => parseTimestamp(toText(text)) ?? text,
  datetime: (text) => parseTimestamp(toText(text)) ?? text,
  timedelta: (microseconds) => new TimeDelta(microseconds as bigint),
  omit: () => OMIT,
  template: (source) => authored(toText(source)),
  undefined(failure) {
    const message = toText((failure as Dict).get('message') ?? '');
    const isUndefined = (failure as Dict).get('undefined') === true;
    return isUndefined ? new Undefined(() => ({ message })) : new Failed(new RunnerError('plugin-failed', message));
  },
};

function decode(data: Value): Value {
  const kind = data instanceof Dict ? data.get(TAG) : undefined;
  if (kind === undefined) return mapMembers(data, decode);
  return DECODERS[toText(kind)]!(decode((data as Dict).get('value') ?? null));
}
