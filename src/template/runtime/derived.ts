// What a filter, method, slice or operator makes of a secret is a secret too.
import { Bytes } from '../../values/bytes.ts';
import type { Arguments } from '../../values/callable.ts';
import { Moment } from '../../values/dates.ts';
import { toText } from '../../values/print.ts';
import { findSecrets, replaceRanges } from '../../values/secret-set.ts';
import { collectedSecrets, type Secrets } from '../../values/secrets.ts';
import { Dict, MAX_NESTING, type Value } from '../../values/value.ts';
import { Markup } from '../python/objects.ts';
import { membersRead } from './stored.ts';

/** Filters that pick among their inputs, only count them, or take their secrets out. Passing over them keeps a pick from a long list cheap. */
const PICKING = new Set('d default mandatory ternary extract length count type_debug mask_secrets'.split(' '));
/** The same for lists, though of a text they pick a character. */
const PICKING_ITEMS = new Set('first last random min max'.split(' '));

/** What JSON, YAML and Python write for values that are not text. */
const LITERALS = ['null', 'none', 'true', 'false'];

export function anySecrets(secrets: Secrets): boolean {
  return secrets.texts.size > 0 || (collectedSecrets()?.size ?? 0) > 0;
}

/**
 * If `inputs` hold a secret, each text in `result` becomes one, unless it is only made of the inputs' other words and of
 * secrets that are still spelt as they were. So `to_json` and `split` hide nothing more, and `upper` and `hash` do.
 */
export function followSecrets(secrets: Secrets, inputs: readonly Value[], result: Value): void {
  if (inputs.includes(result) && typeof result === 'string') return;
  // A filter from one collection to another changes members only through other filters, as `map` does.
  if (isCollection(result) && isCollection(inputs[0]!)) return;
  const made = textsIn(result, false);
  if (made.length === 0) return;
  const collected = collectedSecrets();
  const withoutSecrets = (text: string): string =>
    replaceRanges(text, findSecrets(text, secrets.texts, collected), () => ' ');
  const given = inputs.flatMap((input) => textsIn(input, true));
  const rests = given.map(withoutSecrets);
  const holders = given.filter((text, index) => text !== rests[index]);
  if (holders.length === 0) return;

  const isAllSecret = textsIn(inputs[0]!, true).every((text) => withoutSecrets(text).trim() === '');
  const fromPassword = holders.some((text) => secrets.texts.find(text).length > 0);
  const innocent = new Set(isAllSecret ? [] : [...LITERALS, ...rests.flatMap(wordsOf)]);
  for (const text of made) {
    const rest = withoutSecrets(text);
    if (isAllSecret ? rest.trim() === '' : wordsOf(rest).every((word) => innocent.has(word))) continue;
    // A document that merely has a secret in it must not blank out its ordinary lines all over the run.
    if (isAllSecret || (fromPassword && !text.trim().includes('\n'))) secrets.addVaulted(text);
    else collected?.add(text);
  }
}

export function followFilter(secrets: Secrets, name: string, input: Value, args: Arguments, result: Value): void {
  if (PICKING.has(name) || (PICKING_ITEMS.has(name) && Array.isArray(input))) return;
  // Decoding a slurped file only brings the secret in it back to its own spelling.
  const restores = name === 'b64decode' && typeof input === 'string' && !secrets.texts.has(input.trim());
  if (restores && typeof result === 'string' && findSecrets(result, secrets.texts, collectedSecrets()).length > 0)
    return;
  followSecrets(secrets, [input, ...args.positional, ...args.named.values()], result);
}

export function isText(value: Value): boolean {
  return typeof value === 'string' || value instanceof Markup || value instanceof Bytes;
}

function isCollection(value: Value): value is Value[] | Dict {
  return Array.isArray(value) || value instanceof Dict;
}

function textsIn(value: Value, withKeys: boolean, texts: string[] = [], depth = 0): string[] {
  if (typeof value === 'string' || typeof value === 'bigint' || typeof value === 'number') texts.push(toText(value));
  else if (value instanceof Markup || value instanceof Moment) texts.push(value.text());
  else if (value instanceof Bytes) texts.push(value.plain(), value.repr());
  else if (isCollection(value) && depth <= MAX_NESTING) {
    for (const member of membersRead(value, withKeys)) textsIn(member, withKeys, texts, depth + 1);
  }
  return texts;
}

/** Escapes are undone first, so that quoting makes no new words. */
function wordsOf(text: string): string[] {
  const unescaped = text.replace(/\\(?:u([\da-f]{4})|x([\da-f]{2})|[nrt])/gi, (_, wide?: string, narrow?: string) =>
    String.fromCharCode(parseInt(wide ?? narrow ?? '20', 16)),
  );
  return unescaped.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}
