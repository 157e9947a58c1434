import type { Inverse, Operation, Plan } from 'playbook-runner';
import type { Statements } from '../../../../modules/databases/shared/statements.ts';

function dataOf({ changes }: Plan): Statements[] {
  return changes.map((change) => (change as Operation<Statements>).data);
}

/** What the plan sends, apart from the start and end of a transaction. */
export function statementsIn(plan: Plan): string[] {
  return dataOf(plan).flatMap(({ statements }) => statements.filter((one) => !['BEGIN', 'COMMIT'].includes(one)));
}

export function undoOf(plan: Plan): Inverse[] {
  return dataOf(plan).flatMap(({ undo }) => undo);
}
