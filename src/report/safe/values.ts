import { Encrypted, Undefined } from '../../values/markers.ts';
import { toText } from '../../values/print.ts';
import { MASK, mergeRanges, replaceRanges, type Range } from '../../values/secret-set.ts';
import { Secret } from '../../values/secrets.ts';
import { Dict, MAX_NESTING, PyObject, tuple, Tuple, type Value } from '../../values/value.ts';
import { maskedNote, maskedSides } from './hunks.ts';
import { type Masker } from './masker.ts';

/** Leaves room for the documents that a result is put into. */
const DEEPEST = MAX_NESTING - 10;

/** The names of fields that results share are runner's own words, wherever a registered result ends up. */
const OWN_KEY =
  /^(?:changed|failed|skipped|unreachable|censored|results|attempts|std(?:out|err)(?:_lines)?|skip(?:ped)?_reason|false_condition|assertion|evaluated_to|ansible_(?:facts|loop_var|index_var|stats))$/;

/** Plain data that can be printed, with secrets masked. A value that is still encrypted stays so. */
export function safeValue(value: Value, masker: Masker, depth = 0): Value {
  if (typeof value === 'string') return masker.mask(value);
  if (typeof value === 'bigint' || typeof value === 'number') return maskedNumber(value, masker);
  if (value === null || typeof value !== 'object') return value;
  if (depth > DEEPEST) return '<nested too deeply>';
  if (value instanceof Dict) return safeDict(value, masker, { depth });
  if (value instanceof Encrypted) return '<encrypted>';
  if (value instanceof Secret) {
    // Its task need not have read it: `include_vars` shows the variables that it loads.
    const [plain, masked] = [value.plain(), safeValue(value.plain(), masker, depth)];
    return masked === plain ? safeValue(plain, masker.with(value.secrets()), depth) : masked;
  }
  if (value instanceof Undefined) return '<undefined>';
  if (value instanceof PyObject) return safeValue(value.plain ? value.plain() : value.repr(), masker, depth + 1);
  const items = maskedTogether(value, masker) ?? value.map((item) => safeValue(item, masker, depth + 1));
  return value instanceof Tuple ? tuple(items) : items;
}

/** With `ownKeys`, its keys are a module's field names or host names, and stay as they are. */
export function safeDict(dict: Dict, masker: Masker, { depth = 0, ownKeys = false } = {}): Dict {
  const safe = new Dict();
  for (const [key, item] of dict) {
    const kept = typeof key === 'string' && (ownKeys || OWN_KEY.test(key));
    const masked = kept ? key : safeValue(key, masker, depth + 1);
    const name = typeof masked === 'object' && masked !== null ? toText(masked) : masked;
    safe.set(safe.has(name) ? `${toText(name)} (${safe.size + 1})` : name, safeValue(item, masker, depth + 1));
  }
  if (masker.generation === 0) return safe;
  // A registered result has its diff as fields.
  const [before, after, prepared, rc] = ['before', 'after', 'prepared', 'rc'].map((key) => dict.get(key));
  if (typeof before === 'string' && typeof after === 'string') {
    const sides = maskedSides(before, after, masker);
    safe.set('before', sides[0]).set('after', sides[1]);
  } else if (before !== undefined && after !== undefined)
    safe.set('before', safeBefore(before, after, masker, depth + 1));
  if (typeof prepared === 'string') safe.set('prepared', maskedNote(prepared, masker));
  // Only chance puts a short secret into a command's exit code and times, and stars there would give it away.
  if (typeof rc === 'bigint' && rc < 256n) safe.set('rc', rc);
  for (const key of rc === undefined ? [] : ['start', 'end', 'delta']) {
    const time = dict.get(key);
    if (typeof time === 'string' && /\d:\d\d:\d\d\.\d{6}$/.test(time)) safe.set(key, time);
  }
  return safe;
}

/** The old side of a diff, without what a secret on the new side replaces. */
function safeBefore(before: Value, after: Value, masker: Masker, depth: number): Value {
  if (typeof before === 'string' && typeof after === 'string') return maskedSides(before, after, masker)[0];
  const safe = safeValue(before, masker, depth);
  if (before instanceof Dict && after instanceof Dict && safe instanceof Dict) {
    for (const [key, item] of before)
      if (safe.has(key) && after.has(key)) safe.set(key, safeBefore(item, after.get(key)!, masker, depth + 1));
    return safe;
  }
  const becomesSecret = toText(safeValue(after, masker, depth)).includes(MASK);
  return becomesSecret && before !== null ? MASK : safe;
}

function maskedNumber(value: bigint | number, masker: Masker): Value {
  if (masker.generation === 0) return value;
  const digits = toText(value);
  const masked = masker.mask(digits);
  return masked === digits ? value : masked;
}

/** The lines of `stdout_lines`, or the words of `cmd`, can hold a secret that none of them holds alone. */
function maskedTogether(list: readonly Value[], masker: Masker): string[] | undefined {
  if (masker.generation === 0 || list.length < 2) return undefined;
  if (!list.every((item): item is string => typeof item === 'string')) return undefined;
  const ranges = mergeRanges(masker.find(list.join('\n')), masker.find(list.join(' ')));
  let [start, next] = [0, 0];
  return list.map((item) => {
    const inside: Range[] = [];
    while (next < ranges.length && ranges[next]![1] <= start) next++;
    for (let at = next; at < ranges.length && ranges[at]![0] < start + item.length; at++)
      inside.push([Math.max(0, ranges[at]![0] - start), Math.min(item.length, ranges[at]![1] - start)]);
    start += item.length + 1;
    // A secret that a colour code breaks is found only by `mask`.
    const masked = item === '' ? item : replaceRanges(item, inside, () => MASK);
    return masked.includes('\x1b') ? masker.mask(masked) : masked;
  });
}
