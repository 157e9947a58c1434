import type { Answer } from './answers.ts';
import type { Case } from './case.ts';
import type { Difference } from './compare.ts';

export interface Finding extends Difference {
  readonly case: Case;
  readonly answers: { readonly ansible: Answer; readonly runner: Answer };
}

export function knownReason(_finding: Finding): string | undefined {
  return undefined;
}
