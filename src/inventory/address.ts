// A host as an inventory names it: `web[01:20].example.test:2222`.
import { isIPv6 } from 'node:net';
import { ParseError } from '../errors/error.ts';

/** How many hosts one name with ranges may stand for. */
const MAX_RANGE_HOSTS = 100_000;

const LETTERS = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';
const RANGE = /\[(?:[a-z]:[a-z]|\d+:\d+)(?::\d+)?\]/gi;
const HEX_RANGE = /\[[\da-f]+:[\da-f]+(?::\d+)?\]/gi;
const LABEL = /^[\p{L}\p{N}_][\p{L}\p{N}_-]*(?<![_-])$/u;

export interface Address {
  readonly name: string;
  readonly port?: bigint | undefined;
}

/** A host name or an IP address, perhaps with ranges and a port. Undefined for any other text. */
export function parseAddress(text: string): Address | undefined {
  const withPort = /^\[(.+)\]:(\d+)$/.exec(text) ?? /^((?:[^:[\]]|\[[^\]]*\])*):(\d+)$/.exec(text);
  const name = withPort?.[1] ?? text;
  const labels = name.replace(RANGE, '0').split('.');
  const valid = labels.every((label) => LABEL.test(label)) || isIPv6(name.replace(HEX_RANGE, '0'));
  return valid ? { name, port: withPort ? BigInt(withPort[2]!) : undefined } : undefined;
}

/** `inventory_hostname_short`: up to the first dot, unless it is an IP address. */
export function shortName(name: string): string {
  return /^[\d.]+$|:/.test(name) ? name : name.split('.')[0]!;
}

/** Every name that the ranges in this one stand for. */
export function expandRanges(pattern: string): string[] {
  if (!pattern.includes('[')) return [pattern];
  let names = [''];
  for (const [index, part] of pattern.split(/\[([^\]]*)\]/).entries()) {
    if (part.includes('[')) throw badRange('a "[" in this host name is never closed');
    const pieces = index % 2 === 0 ? [part] : expandRange(part);
    refuseAbove(names.length * pieces.length);
    names = names.flatMap((name) => pieces.map((piece) => name + piece));
  }
  return names;
}

function expandRange(range: string): string[] {
  const [, from, to, step = '1'] = /^([a-z]|\d*):([a-z]|\d+)(?::(0*[1-9]\d*))?$/i.exec(range) ?? [];
  if (from === undefined || to === undefined) throw badRange(`[${range}] is not a range`);
  const lettered = /\D/.test(to);
  if (lettered !== /\D/.test(from)) throw badRange(`[${range}] mixes a letter and a number`);
  const width = /^0./.test(from) ? from.length : 0;
  if (width > 0 && to.length !== width) throw badRange(`the ends of the padded range [${range}] differ in length`);
  const [first, last] = [from, to].map((end) => BigInt(lettered ? LETTERS.indexOf(end) : end)) as [bigint, bigint];
  if (first > last) throw badRange(`the range [${range}] runs backwards`);
  const length = Number((last - first) / BigInt(step)) + 1;
  refuseAbove(length);
  const numbers = Array.from({ length }, (_, index) => first + BigInt(index) * BigInt(step));
  return numbers.map((number) => (lettered ? LETTERS[Number(number)]! : String(number).padStart(width, '0')));
}

function refuseAbove(count: number): void {
  if (count <= MAX_RANGE_HOSTS) return;
  throw new ParseError('too-large', `this name stands for more than ${MAX_RANGE_HOSTS} hosts`, {
    hint: 'Check the ends of its ranges.',
  });
}

function badRange(message: string): ParseError {
  const hint = 'A range is [first:last] or [first:last:step], as in web[01:20] or db-[a:f].';
  return new ParseError('invalid-inventory', message, { hint });
}
