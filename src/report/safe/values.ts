import { Encrypted, Undefined } from '../../values/markers.ts';
import { toText } from '../../values/print.ts';
import { Dict, MAX_NESTING, PyObject, tuple, Tuple, type Value } from '../../values/value.ts';
import type { Masker } from './masker.ts';

/** Leaves room for the documents that a result is put into. */
const DEEPEST = MAX_NESTING - 10;

/** The names of fields that results share are runner's own words, wherever a registered result ends up. */
const OWN_KEY =
  /^(?:changed|failed|skipped|unreachable|censored|results|attempts|std(?:out|err)(?:_lines)?|skip(?:ped)?_reason|false_condition|assertion|evaluated_to|ansible_(?:facts|loop_var|index_var|stats))$/;

/** Plain data that can be printed, with secrets masked. A value that is still encrypted stays so. */
export function safeValue(value: Value, masker: Masker, depth = 0): Value {
  if (typeof value === 'string') return masker.mask(value);
  if (typeof value === 'bigint') return maskedInteger(value, masker);
  if (value === null || typeof value !== 'object') return value;
  if (depth > DEEPEST) return '<nested too deeply>';
  if (value instanceof Dict) return safeDict(value, masker, { depth });
  if (value instanceof Encrypted) return '<encrypted>';
  if (value instanceof Undefined) return '<undefined>';
  if (value instanceof PyObject) return safeValue(value.plain ? value.plain() : value.repr(), masker, depth + 1);
  const items = maskedAsLines(value, masker) ?? value.map((item) => safeValue(item, masker, depth + 1));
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
  return safe;
}

function maskedInteger(value: bigint, masker: Masker): Value {
  if (masker.generation === 0) return value;
  const digits = String(value);
  const masked = masker.mask(digits);
  return masked === digits ? value : masked;
}

/** A list of lines, such as `stdout_lines`, can hold a secret that none of them holds alone. */
function maskedAsLines(list: readonly Value[], masker: Masker): string[] | undefined {
  if (masker.generation === 0 || list.length < 2) return undefined;
  if (!list.every((item): item is string => typeof item === 'string' && !item.includes('\n'))) return undefined;
  return masker.maskByLine(list.join('\n')).split('\n');
}
