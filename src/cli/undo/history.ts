// Enters an undo in the history, as a run of one task.
import { noCounts } from '../../engine/events.ts';
import { emitTask, type HostResult } from '../../engine/undo/events.ts';
import { newRunId } from '../../report/history/runs.ts';
import { startReporting } from '../../report/reporting.ts';
import { SecretSet } from '../../values/secret-set.ts';
import { Dict } from '../../values/value.ts';
import type { CommandContext } from '../context.ts';
import { exitCodeOf, isBack, type HostOutcome } from './outcomes.ts';
import type { ChosenRun } from './choose.ts';

/** Gives the function that ends the entry. Without that it shows as cut short. */
export async function startHistory(
  { file, header }: ChosenRun,
  hosts: readonly string[],
  limit: string | undefined,
  { settings, secrets }: CommandContext,
): Promise<(outcomes: readonly HostOutcome[]) => Promise<void>> {
  const history = { id: newRunId(), commandLine: process.argv.slice(2) };
  const { emit, close } = await startReporting({ format: 'none', settings, secrets, history });
  const name = `Undo run ${file.id}`;
  const play = { id: 1, name, writtenName: name, secrets: new SecretSet(), at: undefined, check: false };
  emit({ type: 'run-start', playbooks: header.playbooks, check: false, limit });
  emit({ type: 'play-start', play, hosts });
  return (outcomes) => {
    const results = outcomes.map(resultOf);
    emitTask(emit, { id: 2, playId: play.id, name: 'Put back' }, results);
    const recap = new Map(results.map(({ host, status }) => [host, { ...noCounts(), [status]: 1 }]));
    emit({ type: 'run-end', recap, stats: new Dict(), interrupted: false, exitCode: exitCodeOf(outcomes) });
    return close();
  };
}

function resultOf(outcome: HostOutcome): HostResult {
  const { host, resources, error, unreachable, left, irreversible } = outcome;
  const message = error ?? `not undone: ${[...left, ...irreversible].join('; ')}`;
  const problem = isBack(outcome) ? undefined : { code: 'not-undone', message };
  const status = unreachable ? 'unreachable' : problem ? 'failed' : 'changed';
  return { host, status, resources, problem, result: Dict.of({ changed: resources.length > 0 }) };
}
