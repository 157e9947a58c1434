// A task's arguments by name, from however they were written.
import { RunnerError, withPosition } from '../errors/error.ts';
import { parseKeyValue } from '../values/key-value.ts';
import { Template } from '../values/markers.ts';
import { Dict } from '../values/value.ts';
import { toText } from '../values/print.ts';
import type { Task, Written } from './model.ts';
import { membersOf, pieceOf, wrongShape } from './written.ts';

export interface ArgumentSyntax {
  /** The argument that takes the text which is no `key=value` pair. */
  readonly freeForm: string | undefined;
  /** With free-form text, only these names are pairs, so that `echo a=b` stays a command. */
  readonly names: readonly string[];
}

export interface WrittenArguments {
  readonly named: ReadonlyMap<string, Written>;
  /** Templates that are each to give a dict of arguments. The named ones win. */
  readonly computed: readonly Written[];
}

export function readArguments(
  { action, args, computedArgs }: Pick<Task, 'action' | 'args' | 'computedArgs'>,
  syntax: ArgumentSyntax,
): WrittenArguments {
  const named = new Map<string, Written>();
  const computed = computedArgs ? [computedArgs] : [];
  for (const source of args) {
    const { value, at } = source;
    if (value instanceof Dict) {
      for (const [name, member] of membersOf(source, 'arguments')) {
        named.set(name === '_raw_params' ? (syntax.freeForm ?? name) : name, member);
      }
      continue;
    }
    if (Array.isArray(value))
      throw wrongShape(source, `the arguments of ${action}`, 'a dict or text', 'Remove the dashes.');
    const only =
      syntax.freeForm === undefined ? undefined : new Set(syntax.names.filter((name) => name !== syntax.freeForm));
    const { pairs, rest } = withPosition(at, () => parseKeyValue(toText(value), only && { only }));
    for (const [name, text] of pairs) named.set(name, pieceOf(source, text));
    if (rest.trim() === '') continue;
    const leftover = pieceOf(source, rest);
    if (syntax.freeForm !== undefined) named.set(syntax.freeForm, leftover);
    else if (leftover.value instanceof Template) computed.push(leftover);
    else throw strayText(action, leftover);
  }
  return { named, computed };
}

function strayText(action: string, { at }: Written): RunnerError {
  return new RunnerError('bad-argument', `${action} takes only named arguments, but has text without a name`, {
    at,
    hint: 'Write each as key=value, with quotes around a value that has spaces.',
  });
}
