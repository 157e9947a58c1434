// A step's result and effects, as the journal keeps them and as a resume brings them back.
import { keepsResult } from '../../project/register.ts';
import { Data, toValue } from '../../sdk/data.ts';
import type { Effect } from '../../sdk/module.ts';
import { iterate } from '../../values/compare.ts';
import { Encrypted } from '../../values/markers.ts';
import { toText } from '../../values/print.ts';
import { Dict, type Value } from '../../values/value.ts';
import { applyEffect } from '../pipeline/apply-effect.ts';
import type { Call } from '../pipeline/call.ts';
import { countAsChanged, has, type Result } from '../pipeline/result.ts';
import type { Step } from '../pipeline/step.ts';
import type { StepRecord, StoredOutcome } from './format.ts';
import { restore, sizeOf, store, type Stored } from './stored-values.ts';

/** They say how a step went, which is all that can matter of a result that is not registered. */
const STATUS_FIELDS = new Set<Value>(['changed', 'failed', 'failed_when_result', 'skipped', 'unreachable']);
/** In characters. A larger field of a result is left out. */
const LARGEST_FIELD = 16 << 20;

export function storeOutcome(step: Step, result: Result): StoredOutcome {
  // A `rescue` can read the result of a failure, registered or not. Facts come back with their effect.
  const isWhole = has(result, 'failed') || keepsResult(step.task);
  const keys = result.fields.keys().filter((key) => (isWhole ? key !== 'ansible_facts' : STATUS_FIELDS.has(key)));
  const sets = [step.run.options.variables.templates.secrets.texts, step.taskRun.info.secrets];
  const found = [new Set<string>(), new Set<string>()] as const;
  const findSecrets = (text: string): void =>
    sets.forEach((set, index) => set.find(text).forEach((range) => found[index]!.add(text.slice(...range))));
  const seeText = sets.some(({ size }) => size > 0) ? findSecrets : undefined;
  const storeField = (value: Value): Stored =>
    sizeOf(value, LARGEST_FIELD) > LARGEST_FIELD ? { withheld: 'is larger than 16 MiB' } : store(value, seeText);
  const fields = { dict: keys.flatMap((key) => [store(key), storeField(result.fields.get(key) ?? null)]) };
  const effects = result.effects?.length ? storeField(toValue(result.effects)) : undefined;
  const resources = result.resources?.length ? result.resources : undefined;
  if (seeText) resources?.forEach(seeText);
  const secrets = found.some(({ size }) => size > 0) ? ([[...found[0]], [...found[1]]] as const) : undefined;
  return { fields, effects, resources, unjudged: result.unjudged, secrets, hidden: result.hidden || undefined };
}

/** The result as it was. Its effects are yet to be carried out. */
export function restoreResult({ name, outcome }: StepRecord): Result {
  const fields = asDict(restore(outcome!.fields, `the task "${name}"`));
  const problem = { code: 'failed', message: 'it failed in the run that is being resumed' };
  const { resources, hidden } = outcome!;
  const result = { fields, resources, hasPrivateDiff: fields.has('diff'), replayed: true, hidden };
  return has(result, 'failed') ? { ...result, problem } : result;
}

/** For a step that has run again, and may have found its earlier change made. One that was cut off has only its plan's resources. */
export function carryOverChange({ outcome, opaque, touched }: StepRecord, result: Result): void {
  countAsChanged(result);
  const earlier = outcome?.resources ?? (opaque ? undefined : touched) ?? [];
  result.resources = [...new Set([...earlier, ...(result.resources ?? [])])];
}

/** Does to the run what the step did: its effects, and the secrets that it made known. */
export async function restoreEffects(
  { name, outcome }: StepRecord,
  { step, delegate, given }: Pick<Call, 'step' | 'delegate'> & Partial<Pick<Call, 'given'>>,
  { fields }: Result,
): Promise<void> {
  const { effects, secrets: [everywhere, followed] = [[], []] } = outcome!;
  for (const text of everywhere) step.run.options.variables.templates.secrets.declare(text);
  for (const text of followed) step.taskRun.info.secrets.add(text);
  const changed = fields.get('changed') ?? false;
  for (const stored of effects ? iterate(opened(restore(effects, `the task "${name}"`))) : [])
    await applyEffect(toEffect(asDict(stored)), { step, delegate, given, tainted: true }, fields);
  fields.set('changed', changed);
}

/** A value that was left out as a whole says so here. */
function opened(value: Value): Value {
  return value instanceof Encrypted ? value.open() : value;
}

function asDict(value: Value | undefined): Dict {
  return opened(value ?? null) as Dict;
}

function toEffect(stored: Dict): Effect {
  const text = (key: string): string => toText(stored.get(key) ?? '');
  const texts = (key: string): string[] => iterate(stored.get(key) ?? []).map(toText);
  const data = (key: string): Data => new Data(asDict(stored.get(key)));
  const flag = (key: string): boolean => stored.get(key) === true;
  const type = text('type') as Effect['type'];
  switch (type) {
    case 'facts':
      return { type, facts: Object.fromEntries(data('facts').entries()!) };
    case 'variables':
      return { type, variables: new Map(data('variables').entries()), cacheable: flag('cacheable') };
    case 'included-variables':
      return { type, variables: data('variables') };
    case 'host':
      return { type, name: text('name'), groups: texts('groups'), variables: data('variables') };
    case 'group':
      return { type, name: text('name'), parents: texts('parents') };
    case 'stats':
      return { type, data: data('data'), perHost: flag('perHost'), aggregate: flag('aggregate') };
  }
}
