// The bundler cannot escape what stands in a raw string, and a bundle that is all ASCII is read twice as fast.
const MARKS = {
  failed: '✗',
  unreachable: '?',
  unfinished: '…',
  rescued: 'R',
  ignored: '!',
  changed: '●',
  unknown: '~',
  ok: '✓',
  skipped: '–',
};
const [TIMES, DOT] = ['×', '·'];

/** The page's own code. `duration` and `foldHosts` are put in front of it. */
export const SCRIPT = String.raw`
const byId = (id) => document.getElementById(id);
const run = JSON.parse(byId('data').textContent);
const MARKS = ${JSON.stringify(MARKS)};
const MOST_CELLS = 30000;
const MOST_CARDS = 40;
const everyHost = run.hosts.map((_, host) => host);

// Strings among the children become text nodes, which is what keeps hosts' output from being markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  for (const child of children.flat()) if (child !== undefined) made.append(child);
  return made;
}

const plural = (count, noun) => count + ' ' + noun + (count === 1 ? '' : 's');
const namesOf = (hosts) => foldHosts(hosts.map((host) => run.hosts[host]));
const endingOf = (task, host) => run.endings[task.endings[host]];
const gravest = (task, hosts) => run.endings[hosts.reduce((least, host) => Math.min(least, task.endings[host]), 9)];
const badge = (ending, text = ending) => element('span', 'badge ' + ending, text);
const faint = (text) => element('span', 'faint', text);

function fill(id, title, children) {
  byId(id).hidden = children.length === 0;
  byId(id).replaceChildren(element('h2', '', title), element('div', '', children));
}

// A result matches when each word is in its host's name, its task's name or one of its messages.
function matches() {
  const words = byId('filter').value.toLowerCase().split(/\s+/).filter(Boolean);
  const wanted = byId('ending').value;
  const rows = run.tasks.map((task) => {
    let hosts = everyHost.filter((host) => endingOf(task, host) && (!wanted || endingOf(task, host) === wanted));
    for (const word of words) {
      const has = (text = '') => text.toLowerCase().includes(word);
      if (has(task.name) || has(task.play)) continue;
      const noted = new Set(task.notes.flatMap((note) => (has(note.text) || has(note.label) ? note.hosts : [])));
      hosts = hosts.filter((host) => noted.has(host) || has(run.hosts[host]));
    }
    return { task, hosts };
  });
  return rows.filter(({ hosts }) => hosts.length > 0);
}

function notesFor(task, hosts, kind) {
  const wanted = new Set(hosts);
  const notes = task.notes.filter((note) => !kind || note.kind === kind);
  return notes.map((note) => ({ ...note, task, hosts: note.hosts.filter((host) => wanted.has(host)) })).filter((note) => note.hosts.length > 0);
}

function card({ task, kind, label, text, ending, hosts }) {
  const diffLine = (line) => element('span', { '+': 'added', '-': 'removed', '@': 'faint' }[line[0]] ?? '', line + '\n');
  const item = label === undefined ? undefined : faint('item: ' + label);
  return element('article', '',
    element('h3', '', badge(ending), task.name, kind === 'unplanned' ? badge('unknown', 'unknown in the plan') : undefined, item, task.place && faint(task.place)),
    element('p', 'hosts', (hosts.length > 3 ? hosts.length + ' hosts: ' : '') + namesOf(hosts)),
    text === '' ? undefined : element('pre', '', kind === 'diff' ? text.split('\n').map(diffLine) : text));
}

function cards(notes) {
  const shown = notes.slice(0, MOST_CARDS).map(card);
  if (notes.length <= MOST_CARDS) return shown;
  const more = element('button', '', 'Show more (' + (notes.length - MOST_CARDS) + ' left)');
  more.onclick = () => more.replaceWith(...cards(notes.slice(MOST_CARDS)));
  return [...shown, more];
}

function showDetail(task, hosts) {
  const slowest = hosts.reduce((most, host) => Math.max(most, task.times[host]), 0);
  const took = (hosts.length > 1 ? 'up to ' : '') + duration(slowest);
  const notes = notesFor(task, hosts);
  const heading = element('h3', '', badge(endingOf(task, hosts[0])), task.name);
  const body = notes.length > 0 ? cards(notes) : [element('article', '', heading, element('p', 'hosts', namesOf(hosts)))];
  byId('detail').lastChild.replaceChildren(element('p', 'faint', plural(hosts.length, 'host') + ', ' + took), ...body);
  byId('detail').showModal();
}

function columnsOf(rows) {
  const hosts = [...new Set(rows.flatMap((row) => row.hosts))].sort((one, other) => one - other);
  if (!byId('group').checked) return hosts.map((host) => [host]);
  const groups = new Map();
  for (const host of hosts) {
    const key = rows.map(({ task }) => task.endings[host]).join('');
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(host);
  }
  const rank = (key) => [...key.replaceAll('.', '')].sort()[0];
  return [...groups].sort(([one, few], [other, many]) => rank(one) - rank(other) || many.length - few.length).map(([, group]) => group);
}

function withPlays(rows, heading, draw) {
  return rows.flatMap((row, at) => (row.task.play === rows[at - 1]?.task.play ? [draw(row)] : [heading(row.task.play), draw(row)]));
}

function titled(made, title) {
  made.title = title;
  return made;
}

function grid(rows) {
  if (rows.length === 0) return [element('p', 'faint', run.tasks.length > 0 ? 'Nothing matches the filter.' : 'No task ran.')];
  const all = columnsOf(rows);
  const columns = all.slice(0, Math.max(20, Math.floor(MOST_CELLS / rows.length)));
  const names = columns.map(namesOf);
  const heads = columns.map((hosts, at) =>
    titled(element('th', '', element('div', '', hosts.length > 1 ? element('b', '', hosts.length + ' ${TIMES} ') : undefined, names[at])), names[at]));
  const cell = (task, hosts, at) => {
    const ending = endingOf(task, hosts[0]);
    if (!ending) return element('td', '');
    const button = titled(element('button', ending, MARKS[ending]), names[at] + ': ' + ending);
    button.onclick = () => showDetail(task, hosts);
    return element('td', '', button);
  };
  const body = withPlays(rows, (play) => element('tr', 'play', element('th', '', play)), ({ task }) =>
    element('tr', '', titled(element('th', '', task.name), task.name), columns.map((hosts, at) => cell(task, hosts, at))));
  const table = element('table', columns.length > 6 ? 'narrow' : 'wide',
    element('thead', '', element('tr', '', element('th', ''), heads)), element('tbody', '', body));
  const legend = run.endings.filter((_, index) => rows.some(({ task }) => task.endings.includes(index)));
  const cut = all.length > columns.length ? 'Showing ' + columns.length + ' of ' + all.length + ' columns. Filter to see the others.' : '';
  return [element('p', 'legend', legend.map((ending) => badge(ending, MARKS[ending] + ' ' + ending)), faint(cut)), element('div', 'scroll', table)];
}

function timeline(rows) {
  const percent = (time) => (100 * time) / Math.max(1, run.length) + '%';
  return withPlays(rows, (play) => element('div', 'play', play), ({ task, hosts }) => {
    const bars = task.spans.map(([start, end]) => {
      const bar = element('i', gravest(task, hosts));
      Object.assign(bar.style, { left: percent(start), width: percent(end - start) });
      return bar;
    });
    const busy = task.spans.reduce((sum, [start, end]) => sum + end - start, 0);
    return element('div', 'lane', titled(element('span', '', task.name), task.name), element('div', '', bars), faint(duration(busy)));
  });
}

function draw() {
  const rows = matches();
  const notes = (kind) => rows.flatMap(({ task, hosts }) => notesFor(task, hosts, kind));
  const excused = ({ ending }) => ending === 'ignored' || ending === 'rescued';
  fill('failures', 'Failures', cards(notes('failure').sort((one, other) => excused(one) - excused(other))));
  fill('changes', run.check ? 'Would change' : 'Changes', cards(notes('change')));
  fill('unplanned', 'Unknown in the plan', cards(notes('unplanned')));
  fill('grid', 'Hosts by tasks', grid(rows));
  fill('timeline', 'Timeline', timeline(rows));
  fill('diffs', 'Diffs', cards(notes('diff')));
  fill('messages', 'Messages', cards(notes('shown')));
}

function drawHeader() {
  const stateOf = (counts) => ['failed', 'unreachable', 'changed', 'unpredicted'].find((name) => counts[name] > 0) ?? 'ok';
  const words = { failed: 'failed', unreachable: 'unreachable', changed: run.check ? 'would change' : 'changed', unpredicted: 'may change', ok: 'unchanged' };
  document.title = byId('title').textContent = run.title + (run.planning ? ' (plan)' : run.check ? ' (check mode)' : '');
  byId('origin').textContent = run.origin.join('\n');
  byId('origin').hidden = run.origin.length === 0;
  const about = [new Date(run.started).toLocaleString(), duration(run.length), plural(run.hosts.length, 'host'), plural(run.tasks.length, 'task'), run.id];
  byId('about').textContent = about.filter(Boolean).join(' ${DOT} ');
  for (const [state, word] of Object.entries(words)) {
    const count = run.recap.filter((counts) => stateOf(counts) === state).length;
    if (count > 0) byId('totals').append(badge(state === 'unpredicted' ? 'changed' : state, plural(count, 'host') + ' ' + word));
  }
  byId('caveats').append(...run.caveats.map((caveat) => element('li', 'changed', caveat)));
  fill('warnings', 'Warnings', run.warnings.map((warning) => element('pre', '', warning)));
}

drawHeader();
byId('ending').append(...run.endings.map((ending) => new Option(ending)));
byId('group').checked = run.hosts.length > 24;
byId('controls').oninput = draw;
byId('controls').onsubmit = (event) => event.preventDefault();
byId('detail').onclick = (event) => event.target === byId('detail') && byId('detail').close();
draw();
`;
