// Patterns in JavaScript's syntax, for the `u` flag, where its engine gives the answers of Python's.
import { literalInPattern } from '../escapes.ts';
import { otherCases } from './cases.ts';
import { type Anchor, type Bounds, type CharacterSet, type Part, widthOf } from './syntax.ts';

const ASCII_CLASSES = new Map(Object.entries({ d: '0-9', w: 'A-Za-z0-9_', s: '\\t-\\r ' }));
const UNICODE_CLASSES = new Map(Object.entries({ d: '\\p{Nd}', w: '\\p{L}\\p{N}_', s: '\\p{White_Space}\\x1c-\\x1f' }));

/**
 * Both engines try the same things in the same order, with these exceptions. JavaScript refuses a turn of a repeat that
 * matches nothing, forgets a repeat's groups at each turn, matches a look-behind from its end, lets a reference to an
 * unset group match, and has no atomic or conditional groups.
 */
export function isNative(part: Part): boolean {
  if (part.type === 'atomic' || part.type === 'reference' || part.type === 'condition') return false;
  if (part.type === 'look' && part.behind && hasGroups(part)) return false;
  if (part.type === 'repeat' && (widthOf(part.body)[0] === 0 || (part.max > 1 && !setsAllGroups(part.body))))
    return false;
  return childrenOf(part).every(isNative);
}

function childrenOf(part: Part): readonly Part[] {
  return 'parts' in part ? part.parts : 'body' in part ? [part.body] : [];
}

function hasGroups(part: Part): boolean {
  return part.type === 'group' || childrenOf(part).some(hasGroups);
}

function setsAllGroups(part: Part): boolean {
  const isCertain = part.type === 'group' || part.type === 'sequence' || (part.type === 'repeat' && part.min > 0);
  return isCertain ? childrenOf(part).every(setsAllGroups) : !hasGroups(part);
}

/** For a part that `isNative`. With `asciiText` the result is right only for ASCII text, and compiles many times faster. */
export function nativeSource(part: Part, asciiText: boolean): string {
  if (part.type === 'set') return setSource(part, asciiText);
  if (part.type === 'anchor') return anchorSource(part, asciiText);
  const inner = childrenOf(part)
    .map((child) => nativeSource(child, asciiText))
    .join(part.type === 'choice' ? '|' : '');
  if (part.type === 'group') return `(${inner})`;
  if (part.type === 'look') return `(?${part.behind ? '<' : ''}${part.negated ? '!' : '='}${inner})`;
  if (part.type !== 'repeat') return `(?:${inner})`;
  return `(?:${inner}){${part.min},${part.max === Infinity ? '' : part.max}}${part.lazy ? '?' : ''}`;
}

function anchorSource({ mark, flags }: Anchor, asciiText: boolean): string {
  if (mark === '^') return flags.multiline ? '(?<![^\\n])' : '^';
  if (mark === '$') return flags.multiline ? '(?![^\\n])' : '(?=\\n?$)';
  if (mark !== '\\b' && mark !== '\\B') return mark === '\\A' ? '^' : '$';
  if (flags.ascii || asciiText) return mark;
  const word = `[${UNICODE_CLASSES.get('w')}]`;
  return `(?${mark === '\\b' ? '=' : '!'}(?<=${word})(?!${word})|(?<!${word})(?=${word}))`;
}

function setSource({ negated, members, flags }: CharacterSet, asciiText: boolean): string {
  let listed = '';
  // `\W`, `\D` and `\S` cannot be spelled inside a class, so they become alternatives to it.
  let complements = '';
  for (const member of members) {
    if (typeof member === 'string') {
      const name = member.toLowerCase();
      const source = (flags.ascii || (asciiText && name !== 's') ? ASCII_CLASSES : UNICODE_CLASSES).get(name)!;
      if (member === name) listed += source;
      else complements += `|[^${source}]`;
    } else {
      const others = flags.ignoreCase ? otherCases(member, flags.ascii || (asciiText && member[1] < 0x80)) : [];
      listed += rangeSource(member) + others.map((code) => rangeSource([code, code])).join('');
    }
  }
  // V8 finds plain text fastest.
  if (!complements) return !negated && /^(\w|\\u\{\w+\})$/.test(listed) ? listed : `[${negated ? '^' : ''}${listed}]`;
  if (!negated && members.length === 1) return complements.slice(1);
  return `(?:(?${negated ? '!' : '='}[${listed}]${complements})[^])`;
}

function rangeSource([first, last]: Bounds): string {
  return (first === last ? [first] : [first, last])
    .map((code) => literalInPattern(String.fromCodePoint(code)))
    .join('-');
}
