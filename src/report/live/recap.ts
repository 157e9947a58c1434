import type { HostCounts } from '../../engine/events.ts';
import { compareText } from '../../values/compare.ts';
import { remember } from '../../values/remember.ts';
import { COUNT_NAMES, COUNT_PAINTS, gravestOf } from '../counts.ts';
import { indent } from '../describe.ts';
import type { Recap, RunEnd } from '../safe/events.ts';
import type { Palette } from '../terminal/palette.ts';
import { padTo, widthOf } from '../terminal/width.ts';
import { duration, foldHosts, plural, wouldRun } from '../wording.ts';
import { allHosts, someHosts } from './hosts.ts';
import { ICONS, type Layout } from './tasks.ts';

/** With more hosts than this, those with the same counts share a row. */
const MOST_SEPARATE_HOSTS = 12;
const WIDEST_NAMES = 32;
/** Failures come last, so that they are nearest the prompt. */
const ORDER = ['ok', 'changed', 'failed'];

interface Row {
  readonly hosts: string[];
  readonly counts: Readonly<HostCounts>;
}

export function drawRecap(recap: Recap, { palette, columns: room }: Layout): string {
  const rows = rowsOf(recap).map(({ hosts, counts }) => {
    const names = foldHosts(hosts);
    const fits = hosts.length === 1 || widthOf(names) <= WIDEST_NAMES;
    if (fits) return { counts, title: names, below: '' };
    const below = (gravestOf(counts) === 'failed' ? allHosts : someHosts)(hosts, room - 6);
    return { counts, title: plural(hosts.length, 'host'), below };
  });
  const width = rows.reduce((widest, { title }) => Math.max(widest, widthOf(title)), 0);
  const columns = COUNT_NAMES.map((name) => ({
    name,
    most: rows.reduce((most, { counts }) => Math.max(most, counts[name]), 0),
  })).filter(({ name, most }) => most > 0 || name === 'ok' || name === 'changed');
  const lines = rows.map(({ counts, title, below }) => {
    const cells = columns.map(({ name, most }) => {
      const cell = `${String(counts[name]).padStart(String(most).length)} ${name}`;
      return palette[counts[name] > 0 ? COUNT_PAINTS[name] : 'faint'](cell);
    });
    const gravest = gravestOf(counts);
    const names = below === '' ? '' : `${palette.faint(indent(below, 6))}\n`;
    return `  ${palette[gravest](ICONS[gravest])} ${padTo(title, width)}  ${cells.join('  ')}\n${names}`;
  });
  return recap.size === 0 ? '' : `\n${palette.strong('Recap')}\n${lines.join('')}`;
}

function rowsOf(recap: Recap): Row[] {
  const hosts = [...recap.keys()].sort(compareText);
  if (hosts.length <= MOST_SEPARATE_HOSTS) return hosts.map((host) => ({ hosts: [host], counts: recap.get(host)! }));
  const rows = new Map<string, Row>();
  for (const host of hosts) {
    const counts = recap.get(host)!;
    const key = COUNT_NAMES.map((name) => counts[name]).join();
    remember(rows, key, () => ({ hosts: [], counts })).hosts.push(host);
  }
  const rank = ({ counts }: Row): number => ORDER.indexOf(gravestOf(counts));
  return [...rows.values()].sort((one, other) => rank(one) - rank(other));
}

export function drawVerdict(
  { recap, interrupted, exitCode, unpredicted }: RunEnd,
  { milliseconds, check }: { milliseconds: number; check: boolean },
  palette: Palette,
): string {
  const all = [...recap.values()];
  const failed = all.filter((counts) => gravestOf(counts) === 'failed').length;
  const changed = all.filter((counts) => counts.changed > 0).length;
  const share = (count: number): string => `${count} of ${plural(all.length, 'host')}`;
  const changes = `${changed > 0 ? share(changed) : 'Nothing'} ${check ? 'would change' : 'changed'}`;
  let verdict = palette[exitCode === 0 ? 'ok' : 'failed'](changes);
  if (unpredicted) {
    const unknown = changed > 0 ? `${changes}, and ${wouldRun(unpredicted)}` : wouldRun(unpredicted);
    verdict = palette[exitCode === 0 ? 'changed' : 'failed'](unknown);
  }
  if (all.length === 0) verdict = palette.changed('No task ran');
  if (failed > 0) verdict = palette.failed(`${share(failed)} failed`);
  if (interrupted) verdict = palette.failed('Interrupted');
  return `\n${palette.strong(verdict)}  ${palette.faint(duration(milliseconds))}\n`;
}
