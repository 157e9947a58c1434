// Finds which key of a task is its action, in any of the ways that Ansible lets one be written.
import { ParseError } from '../errors/error.ts';
import type { Span } from '../errors/source.ts';
import { Template } from '../values/markers.ts';
import { Dict } from '../values/value.ts';
import { isKeyword, KEYWORDS, unknownKeyword } from './keywords.ts';
import type { Written } from './model.ts';
import { dictOf, membersOf, pieceOf, sourceText, wrongShape } from './written.ts';

export interface Action {
  readonly name: string;
  readonly at: Span | undefined;
  readonly args: readonly Written[];
  readonly computedArgs?: Written | undefined;
}

/** `isKnown` says whether a key names a module, which tells the action from a misspelt keyword beside it. */
export function readAction(
  task: ReadonlyMap<string, Written>,
  at: Span | undefined,
  isKnown: (name: string) => boolean,
  throwOrTolerate: (error: ParseError) => void,
): Action {
  const nonKeywords = [...task.keys()].filter((key) => !isKeyword(key, 'task') && !key.startsWith('with_'));
  const spelledOut = ['action', 'local_action'].filter((key) => task.has(key));
  const actions = [
    ...spelledOut,
    ...(nonKeywords.length + spelledOut.length > 1 ? nonKeywords.filter(isKnown) : nonKeywords),
  ];
  const [key = nonKeywords[0], second] = actions;
  if (key === undefined) {
    throw new ParseError('no-action', 'this task names no module', {
      at,
      hint: 'Add one, such as "debug:", in line with "name:".',
    });
  }
  if (second !== undefined) {
    throw new ParseError('two-actions', `this task names both "${key}" and "${second}"`, {
      at: task.get(second)!.keyAt,
      hint: 'A task runs one module. Start a new task with "- ", or indent the arguments under their module.',
    });
  }
  const strays = actions.length > 0 ? nonKeywords.filter((other) => other !== key) : [];
  for (const stray of strays) throwOrTolerate(unknownKeyword(stray, task.get(stray)!, 'a task', KEYWORDS.task));

  const written = task.get(key)!;
  const action = spelledOut.includes(key) ? readSpelledOut(written) : { name: key, at: written.keyAt, args: [written] };
  const extra = task.get('args');
  const isComputed = extra?.value instanceof Template;
  const args = [...(extra && !isComputed ? [extra] : []), ...action.args].filter(({ value }) => value !== null);
  return { ...action, args, computedArgs: isComputed ? extra : undefined };
}

/** `action: copy src=a dest=b`, or a dict with the same under `module`. */
function readSpelledOut(written: Written): Action {
  if (written.value instanceof Dict) {
    const members = membersOf(written, '"action"');
    const module = members.get('module');
    if (!module) throw wrongShape(written, '"action"', 'text, or a dict with the key "module"');
    const nested = members.get('args');
    const rest = dictOf(
      [...members].filter(([name]) => name !== 'module' && name !== 'args'),
      written.at,
    );
    const named = readSpelledOut(module);
    return { ...named, args: [rest, ...(nested ? [nested] : []), ...named.args] };
  }
  const text = sourceText(written.value);
  if (text === undefined) throw wrongShape(written, '"action"', 'text, or a dict with the key "module"');
  const [, name = '', rest = ''] = /^\s*((?:\{\{.*?\}\}|\S)+)\s*(.*)$/s.exec(text) ?? [];
  return { name, at: written.at, args: rest ? [pieceOf(written, rest)] : [] };
}
