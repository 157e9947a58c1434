// What an undo comes to for each host.
import { EXIT } from '../../engine/run.ts';
import { Unreachable } from '../../host/failure.ts';
import { describeFinding, isObstacle, isRemainder, isUndone, resourcesUndone } from '../../undo/findings.ts';
import { describeOmission, type RunRecord } from '../../undo/record.ts';
import { groupBy } from '../../values/group-by.ts';
import type { UndoMachine } from './hosts.ts';

export interface HostOutcome {
  readonly host: string;
  /** What will be done, or was. */
  readonly undone: readonly string[];
  readonly resources: readonly string[];
  /** What has an inverse, but stays. */
  readonly left: readonly string[];
  readonly irreversible: readonly string[];
  readonly error: string | undefined;
  readonly unreachable: boolean;
}

export function isBack({ left, irreversible, error }: HostOutcome): boolean {
  return left.length === 0 && irreversible.length === 0 && error === undefined;
}

export function exitCodeOf(outcomes: readonly HostOutcome[]): number {
  if (outcomes.some(({ unreachable }) => unreachable)) return EXIT.unreachable;
  return outcomes.every(isBack) ? EXIT.ok : EXIT.failed;
}

export function outcomesOf(
  hosts: ReadonlySet<string>,
  machines: readonly UndoMachine[],
  record: RunRecord,
): HostOutcome[] {
  const omissions = groupBy(record.omissions.values(), ({ host }) => host);
  const byHost = groupBy(
    machines.flatMap((machine) => machine.hosts.map((host) => ({ host, machine }))),
    ({ host }) => host,
  );
  return Array.from(hosts, (host) => {
    const own = byHost.get(host)?.map(({ machine }) => machine) ?? [];
    const problem = own.find((machine) => machine.problem)?.problem;
    const findings = own.flatMap((machine) =>
      machine.problem ? [] : machine.findings.filter((one) => one.host === host || one.host === ''),
    );
    return {
      host,
      undone: findings.filter(isUndone).map(describeFinding),
      resources: resourcesUndone(findings),
      left: findings.filter(isObstacle).map(describeFinding),
      irreversible: [
        ...new Set(omissions.get(host)?.map(describeOmission)),
        ...findings.filter(isRemainder).map(describeFinding),
      ],
      error: problem?.message,
      unreachable: problem instanceof Unreachable,
    };
  });
}
