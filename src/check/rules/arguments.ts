// A module's arguments, as far as they are written out.
import type { Span } from '../../errors/source.ts';
import { readArguments } from '../../project/arguments.ts';
import type { Written } from '../../project/model.ts';
import type { ModuleEntry } from '../../project/modules/entry.ts';
import { handOverText, noBridgeError } from '../../project/modules/partial.ts';
import { membersOf } from '../../project/written.ts';
import { convertFields, declaredName } from '../../sdk/args/convert.ts';
import { findArgumentErrors, type ArgumentError } from '../../sdk/args/validate.ts';
import type { Module } from '../../sdk/module.ts';
import { literalFromText } from '../../template/text-literal.ts';
import { Template } from '../../values/markers.ts';
import { Dict } from '../../values/value.ts';
import { levelAt, type TaskVisit } from '../scan/state.ts';
import { isConstant } from '../values.ts';

export interface GivenArguments {
  /** The arguments, by their declared names and not their aliases. */
  readonly named: ReadonlyMap<string, Written>;
  /** Some arguments come from a template, so there may be more than `named` has. */
  readonly isOpen: boolean;
}

export function givenArguments({ playScan, task }: TaskVisit, entry: ModuleEntry, module: Module): GivenArguments {
  const { named, computed } = readArguments(task, { freeForm: module.freeForm, names: Object.keys(module.args) });
  const defaults = task.context.moduleDefaults.flatMap((written): [string, Written][] =>
    written.value instanceof Dict ? [...membersOf(written, '"module_defaults"')] : [['', written]],
  );
  const mayApply = defaults.filter(([name]) => !/^[\w.]+$/.test(name));
  const nearest = defaults.findLast(
    ([name]) => /^[\w.]+$/.test(name) && playScan.project.modules.find(name, task.context)?.name === entry.name,
  )?.[1];
  const all = [...(nearest?.value instanceof Dict ? membersOf(nearest, '"module_defaults"') : []), ...named];
  const plain = all.filter(([name]) => !name.includes('{{'));
  return {
    named: new Map(plain.map(([name, written]) => [declaredName(module.args, name) ?? name, written])),
    isOpen:
      computed.length + mayApply.length > 0 ||
      plain.length < all.length ||
      (nearest !== undefined && !(nearest.value instanceof Dict)),
  };
}

/** A templated argument is validated as a placeholder. Errors at this span are about the placeholder, and are dropped. */
const PLACEHOLDER_AT: Span = { file: { path: '', text: '' }, start: 0, end: 0 };
const PLACEHOLDER = '?';

/** Gives the collection's module, if the task has an argument for which it is handed over to that one. */
export async function checkArguments(
  visit: TaskVisit,
  entry: ModuleEntry,
  module: Module,
  { named, isOpen }: GivenArguments,
): Promise<ModuleEntry | undefined> {
  const { playScan, task } = visit;
  const declared = [...named].filter(([name]) => module.extraArgs === undefined || Object.hasOwn(module.args, name));
  const errorsWith = (args: readonly (readonly [string, Written])[]): Promise<ArgumentError[]> => {
    const values = args.map(([name, { value }]) => [name, isConstant(value) ? value : PLACEHOLDER] as const);
    const fields = convertFields(module.args, values, {
      literal: (text) => literalFromText(text, () => {}),
      secret: (value) => playScan.run.templates.secrets.add(value),
    });
    return findArgumentErrors(module, fields, (name, part) => {
      const written = named.get(name);
      if (part === 'key') return written?.keyAt;
      return written && !isConstant(written.value) ? PLACEHOLDER_AT : written?.at;
    });
  };
  const isConflict = ({ code }: ArgumentError): boolean => code === 'conflicting-arguments';
  const found = (await errorsWith(declared)).filter(({ at }) => at !== PLACEHOLDER_AT);
  const lacked = entry.original ? found.filter(({ gap }) => gap) : [];
  if (lacked.length > 0) return reportHandOver(visit, entry, lacked, named);
  // A template may render to `omit`, so only literal arguments can be in conflict.
  const conflicts = found.some(isConflict)
    ? await errorsWith(declared.filter(([, { value }]) => isConstant(value)))
    : [];
  // A misspelt name also looks like a missing argument.
  const mayHaveAll = isOpen || found.some(({ code }) => code === 'unknown-argument');
  for (const error of [...found.filter((one) => !isConflict(one)), ...conflicts.filter(isConflict)]) {
    error.at ??= task.args.at(-1)?.keyAt ?? task.at;
    if (error.code !== 'missing-argument' || !mayHaveAll)
      playScan.findings.add(mayBeOmitted(error, named) ? 'warning' : levelAt(visit), error);
  }
  return undefined;
}

function reportHandOver(
  visit: TaskVisit,
  entry: ModuleEntry,
  errors: readonly ArgumentError[],
  named: GivenArguments['named'],
): ModuleEntry | undefined {
  const { findings } = visit.playScan;
  const original = entry.original!();
  const sure = errors.filter((error) => !mayBeOmitted(error, named));
  for (const error of errors) {
    const gap = error.gap!;
    const isSure = sure.includes(error);
    if (original.origin === 'missing' && isSure) findings.add(levelAt(visit), noBridgeError(entry, original, gap));
    else {
      const message = `${handOverText(entry, gap)}${isSure ? '' : ' unless that is omitted'}`;
      findings.add(gap.suggestion ? 'warning' : 'note', {
        code: 'handed-over',
        message,
        at: gap.at,
        hint: gap.suggestion,
      });
    }
  }
  return sure.length > 0 ? original : undefined;
}

/** Whether the error is about an unknown argument that may render to `omit`, which a run accepts. */
function mayBeOmitted({ at }: ArgumentError, named: GivenArguments['named']): boolean {
  const { value } = [...named.values()].find(({ keyAt }) => keyAt === at) ?? {};
  return value instanceof Template && /\bomit\b/.test(value.source);
}
