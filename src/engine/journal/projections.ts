// An expression in `register` that draws on chance or the clock keeps its first value in a resume, as `set_fact` does.
import { fingerprint } from '../../values/fingerprint.ts';
import { toText } from '../../values/print.ts';
import { remember } from '../../values/remember.ts';
import type { SecretSet } from '../../values/secret-set.ts';
import { mapScalars } from '../../values/secrets.ts';
import type { Dict } from '../../values/value.ts';
import type { InputTracker } from '../pipeline/input-tracker.ts';
import type { Result } from '../pipeline/result.ts';
import type { Step } from '../pipeline/step.ts';
import type { Run } from '../run-state.ts';
import { digest } from './stamps.ts';

/** How often each run has met a key, since a task that is included twice draws twice. */
const counts = new WeakMap<Run, Map<string, number>>();

/** What the stopped run made of the same expressions, variables and result, or else `values`. */
export async function asFirstProjected(step: Step, result: Result, tracker: InputTracker, values: Dict): Promise<Dict> {
  const { run, task, host, taskRun } = step;
  const written = fingerprint([task.name?.value ?? null, task.context.keywords.get('register')!.value]);
  const { inputs } = tracker.fingerprint('', written, true);
  if (inputs === undefined) return values;
  const key = `register ${host} ${digest(inputs + fingerprint(result.fields))}`;
  const met = remember(counts, run, () => new Map());
  met.set(key, (met.get(key) ?? 0) + 1);

  const { secrets } = run.options.variables.templates;
  const made = async (): Promise<[Dict, string[], string[]]> => [
    values,
    secretsIn(values, secrets.texts),
    secretsIn(values, taskRun.info.secrets),
  ];
  const [first, everywhere, followed] = (await run.recall(`${key} ${met.get(key)}`, made)) as Awaited<
    ReturnType<typeof made>
  >;
  for (const text of everywhere) secrets.declare(text);
  for (const text of followed) taskRun.info.secrets.add(text);
  return first;
}

function secretsIn(values: Dict, set: SecretSet): string[] {
  const found: string[] = [];
  mapScalars(values, (scalar) => {
    const text = toText(scalar);
    found.push(...set.find(text).map((range) => text.slice(...range)));
    return scalar;
  });
  return found;
}
