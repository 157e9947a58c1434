// Works out the names that a templated name of a file or role may render to.
import { glob } from '../../text/glob.ts';
import type { Layer } from '../../inventory/layer.ts';
import type { Loop, Task, Written } from '../../project/model.ts';
import { dictOf, sourceText } from '../../project/written.ts';
import { authored, OMIT, Template } from '../../values/markers.ts';
import { toText } from '../../values/print.ts';
import { Dict, type Value } from '../../values/value.ts';
import { unknownValue } from '../unknowable.ts';
import { StaticVariables } from './static-variables.ts';
import type { TaskVisit, Reachability } from './state.ts';

/** One execution of a task: for one host, and one item of its loop. */
export interface Iteration {
  readonly staticVars: StaticVariables;
  readonly item: Layer | undefined;
}

export interface ResolvedName {
  /** In a pattern, `*` stands for each part that is not known. */
  readonly text: string;
  /** `written` has no template in it. `worked-out` was rendered from variables, which may have other values in a run. */
  readonly kind: 'written' | 'worked-out' | 'pattern';
}

const MAX_ITEMS = 100;
const PLAIN_LOOPS = /^(?:ansible\.builtin\.)?(?:items|list)$/;

function itemsOf({ source, lookup }: Loop, staticVars: StaticVariables): (Value | undefined)[] | undefined {
  if (lookup !== undefined && !PLAIN_LOOPS.test(lookup)) return undefined;
  const items = staticVars.known(source.value);
  // An empty loop counts as unknown, because a run with other variables may give it items.
  if (!Array.isArray(items) || items.length === 0) return undefined;
  return lookup?.endsWith('items') ? items.flat() : items;
}

/** The variables that a loop sets. */
function loopLayer({ source, control }: Loop, item?: Value): Layer {
  const named = (option: string, fallback?: string, value?: Value): [string, Written][] => {
    const name = sourceText(control.get(option)?.value ?? null) ?? fallback;
    if (name === undefined) return [];
    const at = control.get(option)?.at ?? source.keyAt;
    return [[name, { value: value === undefined ? unknownValue(`"${name}" from a loop`) : value, at }]];
  };
  return {
    origin: 'loop',
    values: dictOf([...named('loop_var', 'item', item), ...named('index_var')], source.at).value,
  };
}

/** The variables of the loops around a task, and of its own. */
export function localsOf({ loop }: Task, { locals }: Reachability): readonly Layer[] {
  return loop ? [...locals, loopLayer(loop)] : locals;
}

export function nameOf(value: Value, staticVars: StaticVariables): ResolvedName | undefined {
  if (typeof value !== 'object') return { text: toText(value).trim(), kind: 'written' };
  const known = staticVars.known(value);
  if (known === null || known === OMIT || known === '') return undefined;
  if (known !== undefined) return { text: toText(known).trim(), kind: 'worked-out' };
  const source = value instanceof Template ? value.source.trim().replace(/\{%.*%\}/s, '{{ }}') : '{{ }}';
  const parts = source.split(/(\{\{.*?\}\})/s).map((part) => staticVars.known(authored(part)));
  const text = parts.map((part) => (part === undefined ? '*' : toText(part).replace(/[*?[]/g, '[$&]'))).join('');
  return { text, kind: 'pattern' };
}

/** The names that a task may mean, once each. `first_found` gives a pattern for each of its choices. */
export function namesOf(visit: TaskVisit, value: Value): (ResolvedName & Iteration)[] {
  const names = new Map<string, ResolvedName & Iteration>();
  const tried: StaticVariables[][] = [];
  for (const host of visit.playScan.hosts) {
    const anyItem = iterationFor(visit, host);
    if (tried.some((earlier) => earlier.every((one) => one.agreesWith(anyItem.staticVars)))) continue;
    const { found, used } = namesForHost(visit, value, host, anyItem);
    tried.push(used);
    for (const name of found) {
      // A name that several items share is followed once, with no item known.
      const isShared = name.item !== undefined && found.some((other) => other !== name && other.text === name.text);
      if (!names.has(name.text)) names.set(name.text, isShared ? { ...name, ...anyItem } : name);
    }
  }
  return [...names.values()];
}

function iterationFor({ playScan, task, locals }: TaskVisit, host: string | undefined, value?: Value): Iteration {
  const item = task.loop && loopLayer(task.loop, value);
  return { staticVars: new StaticVariables(playScan, task.context, host, item ? [...locals, item] : locals), item };
}

/** The loop is worked out only if the name cannot be known without it. */
function namesForHost(
  visit: TaskVisit,
  value: Value,
  host: string | undefined,
  anyItem: Iteration,
): { found: (ResolvedName & Iteration)[]; used: StaticVariables[] } {
  const { playScan, task, locals } = visit;
  const outside = new StaticVariables(playScan, task.context, host, locals);
  const general = nameOf(value, anyItem.staticVars);
  const items = general?.kind === 'pattern' && task.loop ? itemsOf(task.loop, outside) : undefined;
  const iterations = items?.slice(0, MAX_ITEMS).map((item) => iterationFor(visit, host, item)) ?? [anyItem];
  const found = iterations.flatMap((iteration) => {
    const name = items ? nameOf(value, iteration.staticVars) : general;
    const choices = name && isFullyUnknown(name) ? firstFoundChoices(visit, value, iteration.staticVars) : [];
    return (choices.length > 0 ? choices : name ? [name] : []).map((one) => ({ ...one, ...iteration }));
  });
  return { found, used: [outside, ...iterations.map(({ staticVars }) => staticVars)] };
}

/** Whether the name is a pattern with no known part. */
export function isFullyUnknown({ text, kind }: ResolvedName): boolean {
  return kind === 'pattern' && /^[*/]*$/.test(text);
}

/** The names that `first_found` may choose among, read from the loop or from the variable that is passed to it. */
function firstFoundChoices({ task: { loop } }: TaskVisit, value: Value, staticVars: StaticVariables): ResolvedName[] {
  const call = [value, loop?.source.value ?? null].map(sourceText).find((text) => text?.includes('first_found'));
  const variable = /first_found['"]\s*,\s*(?:files\s*=\s*)?(\w+)\s*[,)]/.exec(call ?? '')?.[1];
  const inLoop = loop?.lookup?.endsWith('first_found') ? loop.source.value : undefined;
  const options = variable === undefined ? inLoop : staticVars.definitions(variable)[0]?.value;
  const texts = (written: Value | undefined): string[] =>
    [written ?? []].flat(2).flatMap((one) => nameOf(one, staticVars)?.text ?? []);
  const choices = [options ?? []].flat().flatMap((term) => {
    if (!(term instanceof Dict)) return texts(term);
    const [files, folders] = [texts(term.get('files')), texts(term.get('paths'))];
    return folders.length > 0 ? folders.flatMap((folder) => files.map((file) => `${folder}/${file}`)) : files;
  });
  return choices.map((text) => ({ text, kind: 'pattern' }));
}

/** The matches of the first pattern that has any. */
export function firstMatches(patterns: readonly string[], isWanted: (path: string) => boolean): string[] {
  for (const pattern of patterns) {
    const found = glob(pattern).filter(isWanted);
    if (found.length > 0) return found;
  }
  return [];
}
