// Jinja's options, from a module's arguments or from a `#jinja2:` first line.
import { RunnerError, withPosition } from '../../errors/error.ts';
import { didYouMean } from '../../errors/suggest.ts';
import { parseLiteral } from '../../values/literal.ts';
import { repr } from '../../values/print.ts';
import type { Value } from '../../values/value.ts';
import { type Origin, spanIn } from './origin.ts';

export const DEFAULT_OPTIONS = {
  block_start_string: '{%',
  block_end_string: '%}',
  variable_start_string: '{{',
  variable_end_string: '}}',
  comment_start_string: '{#',
  comment_end_string: '#}',
  line_statement_prefix: '',
  line_comment_prefix: '',
  newline_sequence: '\n',
  trim_blocks: true,
  lstrip_blocks: false,
  keep_trailing_newline: false,
};

export type Options = Readonly<typeof DEFAULT_OPTIONS>;

export const HEADER = '#jinja2:';

export function withOptions(base: Options, changes: Iterable<readonly [string, Value]>): Options {
  const options = { ...base };
  for (const [name, value] of changes) {
    if (!Object.hasOwn(base, name))
      throw badOption(`"${name}" is not a Jinja option`, didYouMean(name, Object.keys(base)));
    if (value !== null) Object.assign(options, { [name]: checked(name as keyof Options, value) });
  }
  if (new Set(openingMarks(options)).size < 3) throw badOption('blocks, variables and comments must start differently');
  return options;
}

function checked(name: keyof Options, value: Value): Value {
  if (typeof DEFAULT_OPTIONS[name] === 'boolean') {
    // Ansible before 2.19 took any value by its truth, so the common `lstrip_blocks: "True"` worked.
    if (typeof value !== 'object') return Boolean(value);
  } else if (typeof value === 'string' && (name === 'newline_sequence' ? /^(\r?\n|\r)$/.test(value) : value !== '')) {
    return value;
  }
  throw badOption(`the Jinja option ${name} cannot be ${repr(value)}`);
}

export function openingMarks(options: Options): string[] {
  return [options.block_start_string, options.variable_start_string, options.comment_start_string];
}

/** The options after a `#jinja2:` line, if there is one, and where the template proper starts. */
export function readHeader(origin: Origin, base: Options): { options: Options; start: number } {
  const { source } = origin;
  if (!source.startsWith(HEADER)) return { options: base, start: 0 };
  const end = source.indexOf('\n');
  return withPosition(spanIn(origin, { start: 0, end: end === -1 ? source.length : end }), () => {
    if (end === -1) throw badOption(`nothing follows the ${HEADER} line`);
    return { options: withOptions(base, source.slice(HEADER.length, end).split(',').map(readPair)), start: end + 1 };
  });
}

function readPair(pair: string): [string, Value] {
  const colon = pair.indexOf(':');
  const value = colon === -1 ? undefined : parseLiteral(pair.slice(colon + 1).trim());
  if (value !== undefined) return [pair.slice(0, colon).trim(), value];
  throw badOption(`cannot read "${pair.trim()}" as an option`, `Write them like this: ${HEADER} trim_blocks: False`);
}

function badOption(message: string, hint?: string): RunnerError {
  return new RunnerError('template-option', message, { hint });
}
