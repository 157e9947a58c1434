// Results and effects on their way into the journal and back. Secrets stay behind, and a stand-in that fails takes their place.
import { RunnerError } from '../../errors/error.ts';
import { Data, toValue } from '../../sdk/data.ts';
import { replaceTexts } from '../../sdk/diff-field.ts';
import type { Effect } from '../../sdk/module.ts';
import { iterate } from '../../values/compare.ts';
import { parseJson, toJson } from '../../values/json.ts';
import { Encrypted } from '../../values/markers.ts';
import { toText } from '../../values/print.ts';
import { Dict, type Value } from '../../values/value.ts';

const MARK = '__withheld__';
const STAND_IN = new Dict([[MARK, true]]);
const COMPACT = { separators: [',', ':'] } as const;
/** They say only how a step went, which is printed even under `no_log`. */
const STATUS_FIELDS = ['changed', 'failed', 'failed_when_result', 'skipped', 'unreachable'];

const WITHHELD = 'withheld';

/** Like a vault value that cannot be opened, it fails only what uses it, and `default` does not cover that up. */
export function withheld(origin: string): Value {
  return new Encrypted('', () => {
    throw new RunnerError(
      WITHHELD,
      `this needs a value from ${origin}, which was secret and so is not in the journal`,
      {
        hint: 'Run the playbook without --resume, or give the variable with -e.',
      },
    );
  });
}

export function isWithheld(error: unknown): boolean {
  return error instanceof RunnerError && error.code === WITHHELD;
}

type IsSecret = (text: string) => boolean;

function withoutSecrets(value: Value, isSecret: IsSecret): Value {
  if (Array.isArray(value)) return value.map((item) => withoutSecrets(item, isSecret));
  if (value instanceof Dict) {
    if (value.keys().some((key) => isSecret(toText(key)))) return STAND_IN;
    return new Dict(Array.from(value, ([key, item]) => [key, withoutSecrets(item, isSecret)]));
  }
  return value instanceof Encrypted || isSecret(toText(value)) ? STAND_IN : value;
}

function onlyNames(dict: Dict, kept: readonly Value[] = []): Dict {
  return new Dict(Array.from(dict, ([key, item]) => [key, kept.includes(key) ? item : STAND_IN]));
}

/** Without `whole`, only the status is kept, since nothing can ask for more. `isSecret` is undefined where none is known. */
export function storeResult(fields: Dict, whole: boolean, hidden: boolean, isSecret: IsSecret | undefined): string {
  // Facts come back with their effect.
  const kept = new Dict(
    fields.entries().filter(([key]) => (whole ? key !== 'ansible_facts' : STATUS_FIELDS.includes(toText(key)))),
  );
  // Its texts are whole files. Stand-ins for them would stop every loop over registered results.
  const diff = kept.get('diff');
  if (diff !== undefined)
    kept.set(
      'diff',
      replaceTexts(diff, () => ({})),
    );
  if (hidden) return toJson(onlyNames(kept, STATUS_FIELDS), COMPACT);
  return toJson(isSecret ? withoutSecrets(kept, isSecret) : kept, COMPACT);
}

export function storeEffects(effects: readonly Effect[], hidden: boolean, isSecret: IsSecret | undefined): string {
  const stored = effects.map((effect) => {
    const members = (toValue(effect) as Dict).entries();
    return new Dict(members.map(([key, item]) => [key, hidden && item instanceof Dict ? onlyNames(item) : item]));
  });
  return toJson(isSecret ? withoutSecrets(stored, isSecret) : stored, COMPACT);
}

function restore(value: Value, origin: string): Value {
  if (Array.isArray(value)) return value.map((item) => restore(item, origin));
  if (!(value instanceof Dict)) return value;
  return value.has(MARK)
    ? withheld(origin)
    : new Dict(Array.from(value, ([key, item]) => [key, restore(item, origin)]));
}

export function restoreResult(json: string, origin: string): Dict {
  return asDict(restore(parseJson(json), origin));
}

export function restoreEffects(json: string, origin: string): Effect[] {
  return iterate(restore(parseJson(json), origin)).map((stored) => restoreEffect(asDict(stored)));
}

/** A dict that was withheld whole says so here. */
function asDict(value: Value | undefined): Dict {
  if (value instanceof Encrypted) value.open();
  return value as Dict;
}

function restoreEffect(stored: Dict): Effect {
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
