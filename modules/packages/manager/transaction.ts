// The operation that installs, upgrades and removes packages, and the plan around it.
import { defineOperation, defineStage, type Plan, type Reader } from 'playbook-runner';
import { foreseenOutput, type Foreseen } from '../planned/model.ts';
import { foreseeTransaction, type Foreseeable } from '../planned/transaction.ts';
import { undoApt } from '../undo/apt.ts';
import { undoDnf } from '../undo/dnf.ts';
import { runCommand, type Command, type Simulation } from './command.ts';
import { simulate } from './simulate.ts';
import { describeDeltas, deltasBetween, withDeltas, type Delta } from './deltas.ts';
import { surveyHost, type Survey } from './survey.ts';

/** Any exit code is returned, for the next stage to judge. */
export const transaction = defineOperation<Foreseeable, Foreseen>({
  name: 'packages.transaction',
  resources: ({ deltas }) => (deltas.length > 0 ? deltas.map(({ name }) => `package:${name}`) : ['packages']),
  diff: ({ deltas }) => describeDeltas(deltas),
  apply: ({ command }, host, { signal }) => runCommand(host, command, signal),
  inverse: ({ command, deltas }) => (command.program === 'dnf' ? undoDnf : undoApt)(command, deltas),
  async foresee(data, context) {
    await foreseeTransaction(data, context);
    return foreseenOutput(context.forecast);
  },
});

/** What a transaction did or, if it was not `applied`, what it would do. */
export interface Completion extends Foreseen {
  readonly applied: boolean;
  readonly deltas: readonly Delta[];
  readonly survey: Survey;
}

/**
 * Runs the command unless it is needless, and leaves the result to `finish`. A simulation that failed does not stop it,
 * since another program may have been half way through its own transaction. Without one, only check mode simulates.
 * A plan must give one.
 */
export function planTransaction(
  command: Command,
  before: Survey,
  simulation: Simulation | undefined,
  finish: (completion: Completion) => Plan,
): Plan {
  if (simulation?.isNeedless) return finish({ ...simulation, applied: false, survey: before });
  const operation = transaction.plan({ command, deltas: simulation?.deltas ?? [], isGuess: simulation?.isGuess });
  const key = (delta: Delta): string => `${delta.name} ${delta.before} ${delta.after}`;
  const foreseen = new Set(operation.data.deltas.map(key));
  const plan = (completion: Completion): Plan => {
    const { differences = [], ...rest } = finish(completion);
    const unforeseen = completion.deltas.filter((delta) => !foreseen.has(key(delta)));
    return { ...rest, differences: [...describeDeltas(unforeseen), ...differences] };
  };
  const predict = async (host: Reader): Promise<Completion> => {
    const predicted = simulation ?? (await simulate(host, command, before));
    return { ...predicted, applied: false, survey: withDeltas(before, predicted.deltas) };
  };
  const database = command.program === 'dnf' ? 'rpm' : 'dpkg';
  return {
    changes: [operation],
    result: { changed: false },
    preview: defineStage({ read: predict, plan }),
    next: defineStage({
      async read(host, outputOf) {
        const output = outputOf(operation)!;
        const { root } = command;
        const survey = await surveyHost(host, { database, root, capabilities: before.capabilities, about: [] });
        // A plan knows no more than the simulation told, a failure included.
        if (output.foreseenBy !== undefined) return { ...output, ...simulation!, applied: true, survey };
        return { ...output, applied: true, deltas: deltasBetween(before, survey), survey };
      },
      plan,
    }),
  };
}
