// Pieces of Ansible's output that several listeners print.
import { compareText } from '../../values/compare.ts';
import { Dict } from '../../values/value.ts';
import { COUNT_NAMES, COUNT_PAINTS, gravestOf } from '../counts.ts';
import type { Outcome, Output, Recap } from '../safe/events.ts';
import type { Paint, Palette } from '../terminal/palette.ts';
import { padTo, widthOf } from '../terminal/width.ts';

/** A status is told apart from the fields, and runner prints warnings itself. */
export const NEVER_PRINTED = new Set(['failed', 'skipped', 'exception', 'warnings', 'deprecations']);
const PRINTED_FROM_VVV = new Set(['invocation', 'diff']);
const NOT_IN_MESSAGES = new Set(['changed', 'skip_reason', 'ansible_loop_var']);

export function banner(title: string, columns = 80): string {
  return `\n${title} ${'*'.repeat(Math.max(3, columns - 1 - widthOf(title)))}\n`;
}

/** The fields of a result that are worth printing. */
export function printedFields(outcome: Outcome, verbosity: number): Dict {
  const isMessage = outcome.task.printsAs === 'message';
  if (isMessage && outcome.shown)
    return outcome.shown.has('msg') ? outcome.shown : withLoopFields(outcome.shown, outcome.result());
  const result = outcome.shown ?? outcome.result();
  if (isMessage && result.has('msg')) return Dict.of({ msg: result.get('msg') });
  const isHidden = (key: string): boolean =>
    NEVER_PRINTED.has(key) ||
    key.startsWith('_ansible_') ||
    (verbosity < 3 && PRINTED_FROM_VVV.has(key)) ||
    (isMessage && NOT_IN_MESSAGES.has(key));
  return new Dict(result.entries().filter(([key]) => typeof key !== 'string' || !isHidden(key)));
}

function withLoopFields(shown: Dict, result: Dict): Dict {
  const names = ['ansible_loop_var', 'ansible_index_var'].map((key) => result.get(key));
  return new Dict([...result.entries().filter(([key]) => names.includes(key)), ...shown]);
}

export function paintDiff(diff: string, palette: Palette): string {
  const paints: Record<string, Paint> = { '+': palette.ok, '-': palette.failed, '@': palette.note };
  return diff.replace(/^[-+@].*/gm, (line) => paints[line[0]!]!(line));
}

/** Indented, so that nothing a command prints can pass for a result line. */
export function streamedLines({ host, stream, lines }: Output, palette: Palette): string {
  const prefix = palette.faint(`  ${host} ${stream === 'stderr' ? '!' : '|'}`);
  return lines.map((line) => `${prefix} ${line}\n`).join('');
}

export function recapLines(recap: Recap, palette: Palette): string {
  const lines = [...recap.keys()].sort(compareText).map((host) => {
    const counts = recap.get(host)!;
    const cells = COUNT_NAMES.map((name) => {
      const cell = `${name}=${String(counts[name]).padEnd(4)}`;
      return counts[name] > 0 ? palette[COUNT_PAINTS[name]](cell) : cell;
    });
    return `${palette[gravestOf(counts)](host)}${padTo(host, 26).slice(host.length)} : ${cells.join(' ')}\n`;
  });
  return lines.join('');
}
