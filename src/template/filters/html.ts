// HTML and XML.
import { truthy } from '../../values/compare.ts';
import { Undefined } from '../../values/markers.ts';
import { toText } from '../../values/print.ts';
import { valueError } from '../python/errors.ts';
import { expectDict } from '../python/expect.ts';
import { Markup } from '../python/objects.ts';
import { splitText } from '../python/strings.ts';
import { type Filters, simple, withArguments } from './define.ts';
import { decodeEntities } from './entities.ts';

function withoutSpans(text: string, open: string, close: string): string {
  let [kept, at] = ['', 0];
  for (;;) {
    const start = text.indexOf(open, at);
    const end = start === -1 ? -1 : text.indexOf(close, start);
    if (end === -1) return kept + text.slice(at);
    kept += text.slice(at, start);
    at = end + close.length;
  }
}

function stripTags(html: string): string {
  return decodeEntities(splitText(withoutSpans(withoutSpans(html, '<!--', '-->'), '<', '>')).join(' '));
}

export const htmlFilters: Filters = {
  'escape e': simple((input) => Markup.escape(input)),
  forceescape: simple((input) => Markup.escape(toText(input))),
  safe: simple((input) => new Markup(toText(input))),
  striptags: simple((input) => stripTags(toText(input))),

  xmlattr: withArguments({ autospace: true }, (input, { autospace }) => {
    const attributes = expectDict(input)
      .entries()
      .filter(([, value]) => value !== null && !(value instanceof Undefined))
      .map(([name, value]) => {
        if (/[ \t-\r/>=]/.test(toText(name))) throw valueError(`"${toText(name)}" cannot be the name of an attribute`);
        return `${Markup.escape(name).content}="${Markup.escape(value).content}"`;
      });
    return (truthy(autospace) && attributes.length > 0 ? ' ' : '') + attributes.join(' ');
  }),
};
