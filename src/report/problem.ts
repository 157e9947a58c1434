import { styleText } from 'node:util';
import { startedAs } from '../config/shims.ts';
import type { Problem } from '../errors/error.ts';
import type { Secrets } from '../values/secrets.ts';
import { Masker } from './safe/masker.ts';
import { describePlace, safeProblem, type Excerpt, type SafeProblem } from './safe/problem.ts';
import { clip, widthOf } from './terminal/width.ts';

export type Level = 'error' | 'warning';
type Style = (format: Parameters<typeof styleText>[0], text: string) => string;

const WIDEST_LINE = 110;
/** How much of a long line's room goes to what is before the mark. */
const LEAD_SHARE = 0.64;

/** A problem with its code, place, frame and hint, as lines with no final newline. */
export function formatProblem(
  problem: Problem,
  level: Level,
  { colour = false, secrets }: { colour?: boolean; secrets?: Secrets | undefined } = {},
): string {
  return drawProblem(safeProblem(problem, new Masker(secrets)), level, colour);
}

export function drawProblem(problem: SafeProblem, level: Level, colour: boolean): string {
  const style = styleFor(colour);
  // Scripts that start Ansible look for its own labels.
  const label = startedAs() ? `[${level.toUpperCase()}]` : `${level}[${problem.code}]`;
  const heading = `${style(['bold', tintOf(level)], label)}: ${problem.message.trimEnd()}`;
  return [heading, ...drawOrigin(problem, level, colour, process.stderr.columns || Infinity)].join('\n');
}

/** The lines below the message. A frame that wrapped would lose its mark, so it is cut to `columns`. */
export function drawOrigin(
  { place, excerpt, hint }: SafeProblem,
  level: Level,
  colour: boolean,
  columns: number,
): string[] {
  const style = styleFor(colour);
  const lines: string[] = [];
  if (place) lines.push(`${style('dim', `${' '.repeat(String(place.line).length)}-->`)} ${describePlace(place)}`);
  if (place && excerpt) lines.push(...drawFrame(excerpt, place.line, level, style, columns));
  if (hint !== undefined) lines.push(`${style('cyan', 'hint')}: ${hint}`);
  return lines;
}

function drawFrame(
  { above, before, marked, after }: Excerpt,
  line: number,
  level: Level,
  style: Style,
  columns: number,
): string[] {
  const width = Math.max(20, Math.min(WIDEST_LINE, columns - `${line} | `.length));
  const leadWidth = Math.floor(width * LEAD_SHARE);
  const row = (label: string | number, text: string): string =>
    `${style('dim', `${String(label).padStart(String(line).length)} |`)} ${text}`.trimEnd();
  const fits = widthOf(before + marked) <= width || widthOf(before) <= leadWidth;
  const lead = fits ? before : backwards(clip(backwards(before.slice(-4 * leadWidth)), leadWidth));
  const indent = widthOf(lead);
  const carets = '^'.repeat(Math.max(1, Math.min(widthOf(marked.trimEnd()), width - indent)));
  return [
    ...(above?.trim() ? [row(line - 1, clip(above, width))] : []),
    row(line, clip(lead + marked + after, width)),
    row('', ' '.repeat(indent) + style(tintOf(level), carets)),
  ];
}

function backwards(text: string): string {
  return Array.from(text).reverse().join('');
}

function tintOf(level: Level): 'red' | 'yellow' {
  return level === 'error' ? 'red' : 'yellow';
}

// Node's own styles, since a problem is drawn at once and chalk can only be loaded by waiting.
function styleFor(colour: boolean): Style {
  return (format, text) => (colour ? styleText(format, text, { validateStream: false }) : text);
}
