import { Bytes } from '../../../values/bytes.ts';
import { Arguments, Callable } from '../../../values/callable.ts';
import { Moment } from '../../../values/dates.ts';
import { Dict, Tuple, tuple, type Value } from '../../../values/value.ts';
import { braceFormat, type Fields } from '../brace-format.ts';
import { typeError } from '../errors.ts';
import { Markup, Range } from '../objects.ts';
import { BYTES_METHODS } from './bytes.ts';
import { checkMayCall } from './changes.ts';
import { DATE_METHODS } from './dates.ts';
import { DICT_METHODS } from './dicts.ts';
import { LIST_METHODS, SEQUENCE_METHODS } from './lists.ts';
import { FLOAT_METHODS, INTEGER_METHODS } from './numbers.ts';
import { STRING_METHODS } from './strings.ts';
import type { Method } from './table.ts';

export const METHOD_TYPE = 'builtin_function_or_method';

/** How `format` reads `{0.name}` and `{0[key]}`. */
export type MemberReader = Pick<Fields, 'attribute' | 'item'>;

/** Python's method of this name, bound to the value. */
export function methodOf(value: Value, name: string, members: MemberReader): Callable | undefined {
  if (value instanceof Dict) return bind(DICT_METHODS, value, name);
  if (typeof value === 'string') return formatMethod(value, name, members) ?? bind(STRING_METHODS, value, name);
  if (Array.isArray(value)) return bind(value instanceof Tuple ? SEQUENCE_METHODS : LIST_METHODS, value, name);
  if (typeof value === 'bigint' || typeof value === 'boolean') return bind(INTEGER_METHODS, BigInt(value), name);
  if (typeof value === 'number') return bind(FLOAT_METHODS, value, name);
  if (value instanceof Moment) return bind(DATE_METHODS, value, name);
  if (value instanceof Bytes) return bind(BYTES_METHODS, value.buffer, name);
  if (value instanceof Range && SEQUENCE_METHODS.has(name)) return bind(SEQUENCE_METHODS, value.items(), name);
  return value instanceof Markup ? markupMethod(value, name, members) : undefined;
}

function bind<Self>(table: ReadonlyMap<string, Method<Self>>, self: Self, name: string): Callable | undefined {
  const method = table.get(name);
  return (
    method &&
    new Callable(
      name,
      (args) => {
        checkMayCall(name);
        return method(self, args);
      },
      METHOD_TYPE,
    )
  );
}

function formatMethod(
  text: string,
  name: string,
  members: MemberReader & Pick<Fields, 'escape'>,
): Callable | undefined {
  if (name === 'format') {
    return new Callable(
      name,
      ({ positional, named }) => braceFormat(text, { ...members, positional, named: (key) => named.get(key) }),
      METHOD_TYPE,
    );
  }
  if (name !== 'format_map') return undefined;
  return new Callable(
    name,
    (args) => {
      const [mapping] = args.bind('mapping');
      if (!(mapping instanceof Dict)) throw typeError('"format_map" needs a dict');
      return braceFormat(text, { ...members, positional: [], named: (key) => mapping.get(key) });
    },
    METHOD_TYPE,
  );
}

/** The methods of escaped text escape what they put into it. This is the argument that each puts in. */
const INSERTED_ARGUMENT = new Map(Object.entries({ replace: 1, ljust: 1, rjust: 1, center: 1, join: 0 }));

function markupMethod({ content }: Markup, name: string, members: MemberReader): Callable | undefined {
  const escape = (text: string, value: Value): string => (value instanceof Markup ? text : Markup.escape(text).content);
  const method = formatMethod(content, name, { ...members, escape }) ?? bind(STRING_METHODS, content, name);
  const escapeAll = (value: Value): Value => (Array.isArray(value) ? value.map(escapeAll) : Markup.escape(value));
  return (
    method &&
    new Callable(
      name,
      ({ positional, named }) => {
        const escaped = positional.map((value, index) =>
          index === INSERTED_ARGUMENT.get(name) ? escapeAll(value) : value,
        );
        return asMarkup(method.call(new Arguments(escaped, named)));
      },
      'method',
    )
  );
}

function asMarkup(value: Value): Value {
  if (Array.isArray(value)) return value instanceof Tuple ? tuple(value.map(asMarkup)) : value.map(asMarkup);
  return typeof value === 'string' ? new Markup(value) : value;
}
