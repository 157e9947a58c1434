// `explain` at the debugger's prompt. Unlike the command, it reads the running task's variables, so nothing is unknown.
import { readBy, type Answer } from '../../check/explain/explain.ts';
import type { Definition } from '../../check/scan/definitions.ts';
import { isSecretItself } from '../../check/scan/secrecy.ts';
import type { Step } from '../../engine/pipeline/step.ts';
import { resultOrError } from '../../errors/error.ts';
import { keySpan } from '../../values/positions.ts';

/** `seen` has the names that the answer shows already, so that each is explained only once. */
export function explainAt(step: Step, name: string, seen = new Set([name])): Answer {
  const [winner, ...overridden] = step.scope.layers.toReversed().flatMap(({ origin, values }): Definition[] => {
    const value = values.get(name);
    return value === undefined ? [] : [{ origin, value, at: keySpan(values, name) }];
  });
  const value = resultOrError(() => step.templar().evaluate(name));
  const unseen = readBy(winner).filter((part) => !seen.has(part));
  for (const part of unseen) seen.add(part);
  const parts = unseen.map((part) => explainAt(step, part, seen));
  const isSecret = (winner !== undefined && isSecretItself(name, winner)) || parts.some((part) => part.isSecret);
  return { name, value, isSecret, conditionals: [], winner, overridden, parts };
}
