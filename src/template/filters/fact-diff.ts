// The difference between two values, as the lines of a unified diff.

import { hunkHeader, hunksBetween } from '../../text/hunks.ts';
import { pythonRegex } from '../../text/regex.ts';
import { iterate, truthy } from '../../values/compare.ts';
import { toJson } from '../../values/json.ts';
import { toText } from '../../values/print.ts';
import { Dict, type Value } from '../../values/value.ts';
import { expectDict, expectText } from '../python/expect.ts';
import { splitLines } from '../python/strings.ts';
import { type Filters, REQUIRED, withArguments } from './define.ts';
import { distinct, isAmong } from './value-set.ts';

function comparable(value: Value, skipped: string[]): string {
  if (value instanceof Dict) return `${toJson(value, { indent: '    ', sortKeys: true, ascii: true })}\n`;
  const lines = Array.isArray(value) ? value.map(toText) : splitLines(toText(value));
  const kept = lines.filter((line) => !skipped.some((pattern) => pythonRegex(pattern).match(line)));
  return `${kept.join('\n')}\n`;
}

export const factDiffFilters: Filters = {
  'ansible.utils.fact_diff': withArguments({ after: REQUIRED, plugin: new Dict(), common: false }, (input, args) => {
    const settings = expectDict(expectDict(args.plugin).get('vars') ?? new Dict());
    const skipped = iterate(settings.get('skip_lines') ?? []).map(expectText);
    const [before, after] = [comparable(input, skipped), comparable(args.after, skipped)];
    if (truthy(args.common)) return distinct(splitLines(before).filter(isAmong(splitLines(after))));
    const lines = hunksBetween(before, after, 3)!.flatMap((hunk) => [hunkHeader(hunk), ...hunk.lines]);
    return lines.length > 0 ? ['--- before', '+++ after', ...lines, ''] : [];
  }),
};
