// Shows what an undo would do, asks, does it, and lets go of what is no longer needed.
import pLimit from 'p-limit';
import type { Settings } from '../../config/settings.ts';
import { EXIT } from '../../engine/run.ts';
import { UsageError } from '../../errors/error.ts';
import { harmlessLine } from '../../report/terminal/harmless.ts';
import { loadPalette, wantsColour } from '../../report/terminal/palette.ts';
import { print } from '../../report/terminal/print.ts';
import type { RunFlags } from '../commands/run-flags.ts';
import type { CommandContext } from '../context.ts';
import { listJournals } from '../journal/store.ts';
import { outcomesOf, exitCodeOf } from './outcomes.ts';
import { warnOfLaterRun, type ChosenRun } from './choose.ts';
import { startHistory } from './history.ts';
import type { UndoMachine } from './hosts.ts';
import { outcomesAsJson, drawOutcomes, headingOf } from './output.ts';

export interface UndoFlags extends Omit<RunFlags, 'output'> {
  readonly output: 'plain' | 'json';
  readonly yes?: boolean;
  readonly forget?: boolean;
}

export interface Undoing {
  readonly run: ChosenRun;
  readonly flags: UndoFlags;
  readonly context: CommandContext;
  readonly hosts: ReadonlySet<string>;
  readonly machines: readonly UndoMachine[];
  readonly signal: AbortSignal;
}

const READING_FORKS = 100;
const DECLINED = 1;

export async function takeBack(undoing: Undoing): Promise<number> {
  const { run, flags, context, hosts, machines, signal } = undoing;
  const { settings } = context;
  const style = {
    palette: await loadPalette(wantsColour(process.stdout, settings)),
    isVerbose: Boolean(flags.verbose),
  };
  const isJson = flags.output === 'json';
  // Whoever is asked must see what they agree to.
  const say = (text: string): unknown => (isJson ? process.stderr.write(text) : print(text));

  await each(machines, READING_FORKS, signal, (machine) => machine.undo('check'));
  const expected = outcomesOf(hosts, machines, run.record);
  if (isJson && flags.check) print(outcomesAsJson(run.file.id, true, expected));
  else say(`${headingOf(run)}\n\n${drawOutcomes(expected, true, style)}`);
  warnOfLaterRun(run, context);
  if (flags.check) return exitCodeOf(expected);
  if (!(await isAgreed(undoing))) {
    say('Nothing was changed.\n');
    return DECLINED;
  }

  barResume(run, hosts, settings);
  const endHistory = await startHistory(run, [...hosts], flags.limit, context);
  await each(machines, settings.get('DEFAULT_FORKS'), signal, (machine) => machine.undo('restore'));
  const outcomes = outcomesOf(hosts, machines, run.record);
  await endHistory(outcomes);
  print(isJson ? outcomesAsJson(run.file.id, false, outcomes) : `\n${drawOutcomes(outcomes, false, style)}`);
  const finished = outcomes.filter(({ left, error }) => left.length === 0 && !error).map(({ host }) => host);
  await close(undoing, finished);
  if (outcomes.some(({ unreachable }) => unreachable))
    say(
      'If the run has changed the way in, give the new one in the inventory or with -e, as in -e ansible_port=2222.\n',
    );
  if (finished.length < hosts.size)
    say('"runner undo" tries the rest again, and "runner undo --forget" gives it up.\n');
  return exitCodeOf(outcomes);
}

async function isAgreed({ flags, context: { prompter }, signal }: Undoing): Promise<boolean> {
  if (flags.yes || !prompter.interactive) return true;
  return /^\s*y(es)?\s*$/i.test((await prompter.ask('Undo it? [y/N] ', { signal })) ?? '');
}

/** Old content goes only once the record says that it is no longer needed. */
async function close({ run: { file, record }, machines, signal }: Undoing, hosts: readonly string[]): Promise<void> {
  for (const host of hosts) {
    file.append({ undone: host });
    record.add({ undone: host });
  }
  const spent = machines.filter(({ recorded }) => [...recorded.hosts.keys()].every((host) => record.undone.has(host)));
  await each(spent, READING_FORKS, signal, (machine) => machine.forget());
  if (record.hosts.length === 0) file.remove();
}

export async function forget(undoing: Undoing): Promise<number> {
  const { run, flags, hosts, machines, context } = undoing;
  if (flags.check) throw new UsageError('usage', '--forget cannot go with --check');
  await close(undoing, [...hosts]);
  const stuck = machines.filter(({ problem }) => problem && problem.code !== 'undo-gone');
  for (const { hosts: names, recorded, problem } of stuck) {
    const message = `old content stays on ${names.join(', ')}: ${problem!.message}`;
    context.warn({
      code: 'undo-kept',
      message,
      hint: `Remove ${recorded.stores.map(({ folder }) => folder).join(' and ')}.`,
    });
  }
  print(`Run ${run.file.id} can no longer be undone${flags.limit ? ` on ${harmlessLine(flags.limit)}` : ''}.\n`);
  return stuck.length > 0 ? EXIT.unreachable : EXIT.ok;
}

async function each(
  machines: readonly UndoMachine[],
  atOnce: number,
  signal: AbortSignal,
  work: (machine: UndoMachine) => Promise<void>,
): Promise<void> {
  await pLimit(atOnce).map(machines, (machine) => (signal.aborted ? undefined : work(machine)));
  signal.throwIfAborted();
}

/** A resume would count on steps that are no longer done. */
function barResume({ file }: ChosenRun, hosts: ReadonlySet<string>, settings: Settings): void {
  for (const journal of listJournals(settings))
    if (journal.id >= file.id) for (const host of hosts) journal.overtake(host);
}
