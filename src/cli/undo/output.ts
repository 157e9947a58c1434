// What `runner undo` prints. Hosts with the same to say stand together.
import { harmlessJson, harmlessLine } from '../../report/terminal/harmless.ts';
import type { Palette } from '../../report/terminal/palette.ts';
import { foldHosts, localTime, plural } from '../../report/wording.ts';
import { groupBy } from '../../values/group-by.ts';
import { isBack, type HostOutcome } from './outcomes.ts';
import type { ChosenRun } from './choose.ts';

const MOST_LINES = 40;

export interface Style {
  readonly palette: Palette;
  readonly isVerbose: boolean;
}

export function headingOf({ file, header }: ChosenRun): string {
  const what = header.playbooks.join(' ') || 'a one-off task';
  return harmlessLine(`Run ${file.id}: ${what}, started ${localTime(header.time)}`);
}

export function drawOutcomes(
  outcomes: readonly HostOutcome[],
  isCheck: boolean,
  { palette, isVerbose }: Style,
): string {
  const bodyOf = ({ undone, left, irreversible, error }: HostOutcome): string => {
    const shown = isVerbose || undone.length <= MOST_LINES ? undone : undone.slice(0, MOST_LINES / 2);
    const more = shown.length < undone.length ? [`and ${undone.length - shown.length} more, which -v shows`] : [];
    const lines = [
      ...[...shown, ...more].map((line) => palette.changed(harmlessLine(line))),
      ...left.map((line) => palette.failed(harmlessLine(`${isCheck ? 'leave' : 'left'} ${line}`))),
      ...irreversible.map((line) => palette.failed(harmlessLine(`cannot undo ${line}`))),
      ...(error === undefined ? [] : [palette.failed(harmlessLine(error))]),
    ];
    return (lines.length > 0 ? lines : ['it is as before the run']).map((line) => `  ${line}\n`).join('');
  };
  const groups = Array.from(groupBy(outcomes, bodyOf), ([body, alike]) => {
    const heading = harmlessLine(foldHosts(alike.map(({ host }) => host)));
    return `${palette.strong(heading)}\n${body}`;
  });
  const back = outcomes.filter(isBack).length;
  const verb = isCheck ? 'would be' : back === 1 || outcomes.length === 1 ? 'is' : 'are';
  return `${groups.join('\n')}\n${back} of ${plural(outcomes.length, 'host')} ${verb} wholly back.\n`;
}

export function outcomesAsJson(run: string, check: boolean, outcomes: readonly HostOutcome[]): string {
  const hosts = Object.fromEntries(
    outcomes.map((one) => [one.host, { ...one, host: undefined, resources: undefined, back: isBack(one) }]),
  );
  return `${harmlessJson(JSON.stringify({ v: 1, run, check, hosts }, undefined, 2))}\n`;
}
