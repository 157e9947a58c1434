// Turns the web and mail addresses in text into links.
import { pythonRegex } from '../../text/regex.ts';
import { iterate, truthy } from '../../values/compare.ts';
import { toText } from '../../values/print.ts';
import { optionalCount } from '../python/expect.ts';
import { Markup } from '../python/objects.ts';
import { sliceText, textLength } from '../python/strings.ts';
import { type Filters, withArguments } from './define.ts';

const HOSTS = [
  String.raw`(?:https?://|www\.)(?:[\w%-]+\.)*(?:[a-z]{2,63}|xn--[\w%]{2,59})`,
  String.raw`(?:[\w%-]{2,63}\.)+(?:com|net|int|edu|gov|org|info|mil)`,
  String.raw`https?://(?:\d{1,3}(?:\.\d{1,3}){3}|\[(?:[\da-f]{0,4}:){2}[\da-f:]{0,30}\])`,
];
const WEB_ADDRESS = String.raw`(?i)(?:${HOSTS.join('|')})(?::\d{1,5})?(?:[/?#]\S*)?`;
const MAIL_ADDRESS = String.raw`\S+@\w[\w.-]*\.\w+`;
const BRACKETS = [
  ['(', ')'],
  ['&lt;', '&gt;'],
] as const;

interface LinkStyle {
  readonly attributes: string;
  readonly limit: number;
  readonly schemes: readonly string[];
}

function link(word: string, { attributes, limit, schemes }: LinkStyle): string {
  if (pythonRegex(WEB_ADDRESS).fullMatch(word)) {
    const label = textLength(word) > limit ? `${sliceText(word, 0, limit)}...` : word;
    return `<a href="${/^https?:\/\//.test(word) ? '' : 'https://'}${word}"${attributes}>${label}</a>`;
  }
  const mailbox = word.replace(/^mailto:/, '');
  if ((mailbox !== word || !/^www\.|^@|:/.test(word)) && pythonRegex(MAIL_ADDRESS).fullMatch(mailbox)) {
    return `<a href="mailto:${mailbox}">${mailbox}</a>`;
  }
  const hasScheme = schemes.some((scheme) => word !== scheme && word.startsWith(scheme));
  return hasScheme ? `<a href="${word}"${attributes}>${word}</a>` : word;
}

/** Punctuation around an address stays outside the link, unless it closes a bracket that the address opens. */
function linkWithin(word: string, style: LinkStyle): string {
  if (style.schemes.length === 0 && !/[.:]./.test(word)) return word;
  const [head] = /^(?:\(|&lt;)*/.exec(word)!;
  // Looking back from the end reads the tail once, however long it is.
  let tail = /$(?<=((?:[).,]|&gt;)*))/.exec(word.slice(head.length))![1]!;
  let middle = word.slice(head.length, word.length - tail.length);
  for (const [open, close] of BRACKETS) {
    let unclosed = middle.split(open).length - middle.split(close).length;
    while (unclosed-- > 0 && tail.includes(close)) {
      const end = tail.indexOf(close) + close.length;
      [middle, tail] = [middle + tail.slice(0, end), tail.slice(end)];
    }
  }
  return head + link(middle, style) + tail;
}

export const urlizeFilters: Filters = {
  urlize: withArguments(
    { trim_url_limit: null, nofollow: false, target: null, rel: null, extra_schemes: null },
    (input, args) => {
      const relations = [
        'noopener',
        ...(truthy(args.nofollow) ? ['nofollow'] : []),
        ...toText(args.rel ?? '').split(/\s+/),
      ];
      const rel = Markup.escape([...new Set(relations)].filter(Boolean).toSorted().join(' ')).content;
      const style = {
        attributes: ` rel="${rel}"${truthy(args.target) ? ` target="${Markup.escape(args.target).content}"` : ''}`,
        limit: optionalCount(args.trim_url_limit) ?? Infinity,
        schemes: iterate(args.extra_schemes ?? []).map(toText),
      };
      return Markup.escape(input).content.replace(/\S+/g, (word) => linkWithin(word, style));
    },
  ),
};
