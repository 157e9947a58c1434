// Text as a comment in one of several languages.
import { Arguments } from '../../values/callable.ts';
import { truthy } from '../../values/compare.ts';
import { toText } from '../../values/print.ts';
import type { Value } from '../../values/value.ts';
import { expectChoice, expectCount, expectText } from '../python/expect.ts';
import { repeatText } from '../python/strings.ts';
import type { Filters } from './define.ts';

const STYLES = {
  plain: ['', '# ', ''],
  erlang: ['', '% ', ''],
  c: ['', '// ', ''],
  cblock: ['/*', ' * ', ' */'],
  xml: ['<!--', ' - ', '-->'],
} as const;

function comment(input: Value, { positional, named }: Arguments): string {
  const [given] = new Arguments(positional).bind('style?');
  const style = STYLES[expectChoice('style', given ?? named.get('style') ?? 'plain', Object.keys(STYLES)) as 'plain'];
  const option = (name: string, otherwise: string): string => {
    const value = named.get(name) ?? otherwise;
    return truthy(value) ? toText(value) : '';
  };
  const decoration = option('decoration', style[1]);
  const [beginning, end, newline] = [option('beginning', style[0]), option('end', style[2]), option('newline', '\n')];
  const [prefix, postfix] = [option('prefix', decoration.trimEnd()), option('postfix', decoration.trimEnd())];
  const prefixCount = Number(toText(named.get('prefix_count') ?? 1n));
  const body = decoration + expectText(input).replaceAll(newline, () => newline + decoration);
  return [
    beginning && beginning + newline,
    prefix && repeatText(prefix === newline ? newline : prefix + newline, prefixCount),
    body.replaceAll(decoration + newline, () => decoration.trimEnd() + newline),
    repeatText(newline + postfix, expectCount(named.get('postfix_count') ?? 1n)),
    end && newline + end,
  ].join('');
}

export const commentFilters: Filters = { comment };
