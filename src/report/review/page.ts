// A review as one page that loads nothing and has no script. It leaves nothing out: what is long is folded.
import { groupBy } from '../../values/group-by.ts';
import { escapeMarkup } from '../html/escape.ts';
import { htmlPage } from '../html/page.ts';
import { plural } from '../wording.ts';
import { captionOf, describeHosts, subjectKey, type Detail, type Entry, type Review, type Section } from './model.ts';
import { READABLE } from './shorten.ts';

const STYLE = `
h1, h2, header p, footer p { overflow-wrap: anywhere; }
h3 code { font: 600 13.5px ui-monospace, monospace; }
h3 .hosts { font-weight: normal; }
article { border-left: 4px solid var(--tint); }
article p { margin-top: 8px; }
article pre { max-height: none; margin-top: 4px; }
details > summary { margin: 6px 0; color: var(--blue); cursor: pointer; }
.verdict { margin: 12px 0; padding: 10px 14px; border-radius: 6px; font-size: 16px; font-weight: 600; }
.verdict { color: var(--tint); background: color-mix(in srgb, var(--tint) 14%, var(--page)); }
nav { display: flex; flex-wrap: wrap; gap: 6px; }
nav a.badge { white-space: normal; text-decoration: none; }
`;
const MOST_OPEN = 8;
const LINE_CLASSES: Readonly<Record<string, string>> = { '+': 'added', '-': 'removed', '@': 'faint' };

export function reviewPage({ title, about, sections, notes, verdict, tone, totals }: Review): string {
  const links = sections.map(
    (section, index) => `<a class="badge ${section.tone}" href="#s${index}">${escapeMarkup(section.title)}</a>`,
  );
  const body = `<header>
${element('h1', '', title)}${element('p', 'faint', about.join(' · '))}${element('p', `verdict ${tone}`, verdict)}
<nav>${links.join('')}</nav>
</header>
<main>${sections.map(sectionOf).join('\n')}</main>
<footer><h2>Totals</h2>${[verdict, ...totals].map((line) => element('p', '', line)).join('')}
${notes.map((note) => element('p', 'faint', note)).join('')}</footer>`;
  return htmlPage({ title: escapeMarkup(title), style: STYLE, body });
}

function sectionOf({ title, tone, entries }: Section, index: number): string {
  const subjects = [...groupBy(entries, subjectKey).values()];
  const series = groupBy(subjects.entries(), ([at, [first]]) => first!.series ?? String(at));
  const drawn = Array.from(series.values(), (own) => {
    const variants = own.map(([, all]) => folded(all.map(entryOf), READABLE.variants, 'other version'));
    return folded(variants, MOST_OPEN, 'more resource');
  });
  return `<section id="s${index}" class="${tone}">${element('h2', '', title)}\n${drawn.join('\n')}</section>`;
}

function entryOf({ heading, place, hosts, remarks, details }: Entry): string {
  const head = [
    element('code', '', heading),
    place && element('span', 'faint', place),
    hosts.length > 0 && element('span', 'hosts', `on ${describeHosts(hosts)}`),
  ];
  const body = remarks.map((remark) => element('p', 'faint', remark)).join('');
  return `<article><h3>${head.filter(Boolean).join('')}</h3>${body}${folded(details.map(detailOf), MOST_OPEN, 'more step')}</article>`;
}

function detailOf(detail: Detail): string {
  const caption = captionOf(detail);
  const lines = [
    ...(detail.text ? detail.text.split('\n').map((line) => element('span', '', `${line}\n`)) : []),
    ...(detail.hunks
      ? detail.hunks.split('\n').map((line) => element('span', LINE_CLASSES[line[0]!] ?? '', `${line}\n`))
      : []),
  ];
  const text = lines.length > 0 ? folded(lines, READABLE.lines, 'more line', (html) => `<pre>${html}</pre>`) : '';
  return (caption && element('p', 'faint', caption)) + text;
}

function folded(parts: readonly string[], most: number, noun: string, wrap = (html: string): string => html): string {
  if (parts.length <= most) return wrap(parts.join(''));
  const shown = Math.ceil(most / 2);
  const rest = `<summary>${plural(parts.length - shown, noun)}</summary>${wrap(parts.slice(shown).join(''))}`;
  return `${wrap(parts.slice(0, shown).join(''))}<details>${rest}</details>`;
}

function element(tag: string, className: string, text: string): string {
  return `<${tag}${className && ` class="${className}"`}>${escapeMarkup(text)}</${tag}>`;
}
