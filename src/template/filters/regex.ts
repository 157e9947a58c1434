// Regular expressions, in Python's syntax.
import { escapeRegex, type PythonRegex, pythonRegex } from '../../text/regex.ts';
import { truthy } from '../../values/compare.ts';
import { toText } from '../../values/print.ts';
import { tuple, type Value } from '../../values/value.ts';
import { typeError, valueError } from '../python/errors.ts';
import { expectChoice, expectCount, expectText } from '../python/expect.ts';
import { type Filters, REQUIRED, textOf, withArguments } from './define.ts';

export function compileRegex(pattern: Value, flags: { ignorecase?: Value; multiline?: Value }): PythonRegex {
  const [ignoreCase, multiline] = [truthy(flags.ignorecase ?? false), truthy(flags.multiline ?? false)];
  return pythonRegex(expectText(pattern), { ignoreCase, multiline });
}

function groupKey(reference: Value): string | number {
  const [, name, number] = /^\\(?:g<(\S+)>|(\d+))/.exec(expectText(reference)) ?? [];
  if (name === undefined && number === undefined) throw valueError('name a group as \\1 or \\g<name>');
  return name ?? Number(number);
}

export const regexFilters: Filters = {
  regex_replace: withArguments(
    { pattern: '', replacement: '', ignorecase: false, multiline: false, count: 0n, mandatory_count: 0n },
    (input, args) => {
      const regex = compileRegex(args.pattern, args);
      const { text, count } = regex.substitute(textOf(input), expectText(args.replacement), expectCount(args.count));
      if (!truthy(args.mandatory_count) || count === expectCount(args.mandatory_count)) return text;
      throw valueError(
        `"${regex.pattern}" should match ${toText(args.mandatory_count)} times, but matches ${count} times`,
      );
    },
  ),

  regex_findall: withArguments({ regex: REQUIRED, multiline: false, ignorecase: false }, (input, args) =>
    compileRegex(args.regex, args)
      .findAll(textOf(input))
      .map(({ text, groups }) => {
        const found = groups.map((group) => group ?? '');
        return found.length > 1 ? tuple(found) : (found[0] ?? text);
      }),
  ),

  regex_search(input, { positional: [pattern, ...references], named }) {
    const regex = pattern ?? named.get('regex');
    if (regex === undefined) throw typeError('the regular expression is missing');
    const keys = references.map(groupKey);
    const match = compileRegex(regex, Object.fromEntries(named)).search(textOf(input));
    if (!match) return null;
    return keys.length > 0 ? keys.map((key) => match.group(key) ?? null) : match.text;
  },

  regex_escape: withArguments({ re_type: 'python' }, (input, { re_type }) => {
    const type = expectChoice('re_type', re_type, ['python', 'posix_basic', 'posix_extended']);
    if (type === 'python') return escapeRegex(textOf(input));
    return textOf(input).replace(type === 'posix_basic' ? /[\].[^$*\\]/g : /[\].[^$*\\+?|(){}]/g, '\\$&');
  }),
};
