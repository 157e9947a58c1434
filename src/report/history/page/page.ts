// One self-contained page. The run travels in it as JSON, and the page's script only ever sets it as text.
import type { Problem } from '../../../errors/error.ts';
import { htmlPage } from '../../html/page.ts';
import { duration, foldHosts, wouldRun } from '../../wording.ts';
import { changesOf, notesOf, unplannedEndings, unpredictedTasks, type TaskSummary, type Summary } from '../summary.ts';
import { originOf } from '../text.ts';
import type { Cell, Ending } from '../timelines.ts';
import { SCRIPT } from './script.ts';

/** Gravest first. A cell is stored as its ending's index here. */
const ENDINGS: Ending[] = [
  'failed',
  'unreachable',
  'unfinished',
  'rescued',
  'ignored',
  'changed',
  'unknown',
  'ok',
  'skipped',
];

const BODY = `<header>
<h1 id="title"></h1><p id="about" class="faint"></p><pre id="origin"></pre><div id="totals"></div><ul id="caveats"></ul>
</header>
<form id="controls">
<input id="filter" type="search" placeholder="Filter by host, task or message" aria-label="Filter">
<select id="ending" aria-label="Status"><option value="">Any status</option></select>
<label><input id="group" type="checkbox"> Group hosts that did the same</label>
</form>
<main>
<section id="failures"></section><section id="grid"></section>
<section id="changes"></section><section id="unplanned"></section><section id="timeline"></section>
<section id="diffs"></section><section id="messages"></section><section id="warnings"></section>
</main>
<dialog id="detail"><form method="dialog"><button>Close</button></form><div></div></dialog>
<noscript>This report needs JavaScript.</noscript>`;

export function reportPage(summary: Summary, caveats: readonly Problem[]): string {
  const script = `const duration = ${duration.toString()};\nconst foldHosts = ${foldHosts.toString()};\n${SCRIPT}`;
  // With no `<` in it, nothing in the data can end its element.
  const data = JSON.stringify(dataOf(summary, caveats)).replaceAll('<', '\\u003c');
  const body = `${BODY}\n<script id="data" type="application/json">${data}</script>`;
  return htmlPage({ title: 'Run report', body, script });
}

function dataOf(summary: Summary, caveats: readonly Problem[]): object {
  const { runs, recap, plays } = summary;
  const unpredicted = unpredictedTasks(summary);
  const unknown = new Set(unpredicted.flatMap(({ hosts }) => hosts));
  for (const { cells } of plays.flatMap(({ steps }) => steps))
    for (const [host, { mayChange }] of cells) if (mayChange) unknown.add(host);
  const titles = unpredicted.map(({ title }) => title);
  const { playbooks, check, planning, slice } = runs[0]!.start!;
  const hosts = [...recap.keys()];
  const numbers = new Map(hosts.map((host, number) => [host, number]));
  const taskOf = (play: string, step: TaskSummary): object => {
    const cells = hosts.map((host) => step.cells.get(host));
    const notes = [
      ...notesOf(step).map(({ note, ...rest }) => ({ ...note, ...rest })),
      ...changesOf(step).map(({ resources, more, hosts: names }) => {
        const text = [...resources, ...(more > 0 ? [`and ${more} more`] : [])].join('\n');
        return { kind: 'change', ending: 'changed', text, hosts: names };
      }),
      ...Array.from(unplannedEndings(step), ([ending, names]) => ({
        kind: 'unplanned',
        ending,
        text: '',
        hosts: names,
      })),
    ];
    return {
      play,
      name: step.name,
      place: step.place,
      endings: cells.map((cell) => (cell ? ENDINGS.indexOf(cell.ending) : '.')).join(''),
      times: cells.map((cell) => cell?.milliseconds ?? 0),
      spans: busySpans([...step.cells.values()]),
      notes: notes.map(({ hosts: names, ...note }) => ({ ...note, hosts: names.map((host) => numbers.get(host)) })),
    };
  };
  return {
    title: playbooks.map((path) => path.split('/').at(-1)).join(', ') || 'Run',
    check,
    planning,
    origin: [...new Set(runs.flatMap(originOf))],
    id: slice ? `${runs.length} of ${slice.count} slices` : runs[0]!.start!.id,
    started: Math.min(...runs.map(({ start }) => start!.time)),
    length: Math.max(...runs.map(({ length }) => length)),
    caveats: [
      ...caveats.map(({ message }) => message),
      ...(titles.length > 0 ? [`${wouldRun(titles.length)}: ${titles.join('; ')}`] : []),
    ],
    warnings: [...new Set(runs.flatMap(({ warnings }) => warnings.map(({ message }) => message)))],
    endings: ENDINGS,
    hosts,
    recap: Array.from(recap, ([host, counts]) => ({ ...counts, unpredicted: unknown.has(host) ? 1 : undefined })),
    tasks: plays.flatMap(({ name, steps }) => steps.map((step) => taskOf(name, step))),
  };
}

/** The stretches of time in which any host was at a task. */
function busySpans(cells: readonly Cell[]): [number, number][] {
  const all = cells.map(({ ended, milliseconds }): [number, number] => [Math.max(0, ended - milliseconds), ended]);
  const spans: [number, number][] = [];
  for (const span of all.sort(([one], [other]) => one - other)) {
    const last = spans.at(-1);
    if (last && span[0] <= last[1] + 1) last[1] = Math.max(last[1], span[1]);
    else spans.push(span);
  }
  return spans;
}
