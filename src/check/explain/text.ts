// Lays out the answers of `runner explain`. Tasks with the same answer share a paragraph.
import { RunnerError } from '../../errors/error.ts';
import type { Span } from '../../errors/source.ts';
import { ownName } from '../../project/selection.ts';
import { describeLine, placeOf } from '../../report/safe/problem.ts';
import { plural } from '../../report/wording.ts';
import { toJson } from '../../values/json.ts';
import { Undefined } from '../../values/markers.ts';
import { remember } from '../../values/remember.ts';
import { MASK } from '../../values/secret-set.ts';
import { Dict, DictView, type Value } from '../../values/value.ts';
import type { Definition } from '../scan/definitions.ts';
import { RUN_TIME_NAME } from '../scan/static-variables.ts';
import { isSecretItself } from '../scan/secrecy.ts';
import { isUnknowable, orUndefined } from '../unknowable.ts';
import type { Answer, TaskAnswer } from './explain.ts';

export interface Layout {
  readonly showsSecrets: boolean;
  /** Masks the secrets in a value. It runs before truncation, which could leave part of one unrecognised. */
  readonly mask: (text: string) => string;
  /** Whether dicts are merged with those below them. */
  readonly merges: boolean;
}

const LABEL_WIDTH = 'merged into'.length;
const LONGEST_INLINE_VALUE = 70;
/** A range of more consecutive tasks than this is shown as a count and its first task. */
const MOST_NAMED = 2;
const MOST_RANGES = 6;
/** Hundreds of tasks may register the same name, and each would list all those before it. */
const MOST_DEFINITIONS = 20;

/** `late` is every task that sets the variable while the playbook runs. */
export function drawExplanation(
  all: readonly TaskAnswer[],
  atRuntime: readonly Definition[],
  layout: Layout,
): string[] {
  const groups = new Map<string, TaskAnswer[][]>();
  let previous: { text: string; taskAnswer: TaskAnswer } | undefined;
  for (const taskAnswer of all) {
    const text = drawAnswer(taskAnswer.answer, layout).join('\n');
    const ranges = remember(groups, text, () => []);
    if (previous?.text === text && previous.taskAnswer.visit.playScan === taskAnswer.visit.playScan)
      ranges.at(-1)!.push(taskAnswer);
    else ranges.push([taskAnswer]);
    previous = { text, taskAnswer };
  }
  const paragraphs = Array.from(groups, ([text, ranges]) => ['', ...drawWhere(ranges), ...text.split('\n')]);
  const runtimeVars = atRuntime.map(({ origin, at }) => `  ${origin}  ${drawAt(at)}`);
  return [
    ...paragraphs.flat(),
    ...(atRuntime.length > 0 ? ['', 'Set while running by:', ...runtimeVars] : []),
    ...(groups.size > 1 ? ['', 'Use --task NAME or --task FILE:LINE for the answer at one task.'] : []),
  ];
}

function drawWhere(ranges: readonly (readonly TaskAnswer[])[]): string[] {
  const lines = ranges.slice(0, MOST_RANGES).map((range) => {
    const task = ({ visit }: TaskAnswer): string => `"${ownName(visit.task)}" (${drawAt(visit.task.at)})`;
    const tasks =
      range.length > MOST_NAMED ? `${range.length} tasks from ${task(range[0]!)}` : range.map(task).join(' and ');
    return `Play "${range[0]!.playName}", ${tasks}`;
  });
  const rest = ranges.slice(MOST_RANGES).flat().length;
  return [...lines, ...(rest > 0 ? [`and ${plural(rest, 'other task')}`] : [])];
}

export function drawAnswer(answer: Answer, layout: Layout): string[] {
  const { name, conditionals, winner, overridden, parts } = answer;
  const draw = (definitions: readonly Definition[]): string[] => {
    const lines = definitions.slice(0, MOST_DEFINITIONS).map((one) => drawDefinition(name, one, layout));
    return lines.length < definitions.length ? [...lines, `and ${definitions.length - lines.length} more`] : lines;
  };
  const isMerged = layout.merges && answer.value instanceof Dict;
  return [
    ...labelled('value', [drawValue(answer, layout)]),
    ...labelled('unless', draw(conditionals)),
    ...labelled('set by', draw(winner ? [winner] : [])),
    ...labelled(isMerged ? 'merged into' : 'overrides', draw(overridden)),
    ...labelled('built from', drawParts(parts, layout)),
  ];
}

function drawParts(parts: readonly Answer[], layout: Layout): string[] {
  return parts.flatMap((part) => {
    const source = part.conditionals[0] ?? part.winner;
    const where = source ? `  ${part.conditionals[0] ? 'unless ' : ''}${source.origin}  ${drawAt(source.at)}` : '';
    return [
      `${part.name} = ${truncate(drawValue(part, layout))}${where}`.trimEnd(),
      ...drawParts(part.parts, layout).map((line) => `  ${line}`),
    ];
  });
}

function drawValue({ name, value, isSecret, winner }: Answer, layout: Layout): string {
  if (!(value instanceof RunnerError)) return isSecret && !layout.showsSecrets ? MASK : formatValue(value, layout);
  if (!winner) return RUN_TIME_NAME.test(name) ? '(a fact, if the host has it)' : '(not defined)';
  if (isUnknowable(value)) return `(unknown: ${value.message})`;
  return isSecret && !layout.showsSecrets ? '(an error)' : `(an error: ${value.message})`;
}

function drawDefinition(name: string, definition: Definition, layout: Layout): string {
  const { origin, at, value } = definition;
  const isHidden = !layout.showsSecrets && isSecretItself(name, definition);
  const hasValue = value !== undefined && !(value instanceof Undefined || value instanceof DictView);
  const written = hasValue ? (isHidden ? MASK : truncate(formatValue(value, layout))) : '';
  return [origin, drawAt(at), written].filter(Boolean).join('  ');
}

function formatValue(value: Value, { mask }: Layout): string {
  return mask(orUndefined(() => toJson(value, { ascii: false })) ?? MASK);
}

function truncate(text: string): string {
  return text.length > LONGEST_INLINE_VALUE && !text.startsWith('(')
    ? `${text.slice(0, LONGEST_INLINE_VALUE - 3)}...`
    : text;
}

function drawAt(at: Span | undefined): string {
  return describeLine(placeOf(at)) ?? '';
}

function labelled(label: string, lines: readonly string[]): string[] {
  return lines.map((line, index) => `  ${(index === 0 ? label : '').padEnd(LABEL_WIDTH)}  ${line}`);
}
