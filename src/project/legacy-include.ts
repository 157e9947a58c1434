// The bare `include` that ansible-core removed in 2.16, rewritten as what it used to do.
import type { Warn } from '../errors/error.ts';
import { builtinName } from '../text/plugin-name.ts';
import { parseBoolean } from '../values/boolean.ts';
import { parseKeyValue } from '../values/key-value.ts';
import { Template } from '../values/markers.ts';
import { toText } from '../values/print.ts';
import { Dict } from '../values/value.ts';
import { readVars } from './context.ts';
import { isKeyword } from './keywords.ts';
import type { Written } from './model.ts';
import { dictOf, pieceOf } from './written.ts';

type Member = [string, Written];

/** `file.yml a=1` and the `vars` beside it, as a file name and one dict. */
export function splitInlineVars(
  written: Written,
  vars: Written | undefined,
  warn: Warn,
): { file: Written; vars: Written } {
  const { pairs, rest } = parseKeyValue(toText(written.value));
  const inline = Array.from(pairs, ([name, text]) => [name, pieceOf(written, text).value] as const);
  const all = inline.length === 0 ? readVars(vars, warn) : new Dict([...readVars(vars, warn), ...inline]);
  return { file: pieceOf(written, rest.trim()), vars: { value: all, at: vars?.at ?? written.at } };
}

/** A list of one task that stands for this one, or undefined if this is no bare `include`. */
export function modernInclude(own: ReadonlyMap<string, Written>, warn: Warn): Written | undefined {
  const [key, include] = [...own].find(([name]) => builtinName(name) === 'include') ?? [];
  if (!include) return undefined;
  const hint = 'Use import_tasks or include_tasks: ansible-core 2.16 and later refuse this.';
  warn({ code: 'bare-include', message: '"include" is no longer part of Ansible', at: include.keyAt, hint });

  const { file, vars } = splitInlineVars(include, own.get('vars'), warn);
  const kept = [...own].filter(([name]) => ![key, 'static', 'vars'].includes(name));
  const members: Member[] = [...kept, ['vars', vars]];
  const loops = kept.some(([name]) => name === 'loop' || name.startsWith('with_'));
  const isStatic = parseBoolean(own.get('static')?.value ?? null) ?? !(loops || file.value instanceof Template);
  const list = (task: Member[]): Written => ({ value: [dictOf(task, include.keyAt).value], at: include.keyAt });
  if (isStatic) return list([...members, ['import_tasks', file]]);

  // Unlike include_tasks, a bare include passed its keywords down, as a block does.
  const isHandedDown = ([name]: Member): boolean =>
    isKeyword(name, 'block') && !['name', 'when', 'vars'].includes(name);
  const inner = list([...members.filter((member) => !isHandedDown(member)), ['include_tasks', file]]);
  return list([...members.filter(isHandedDown), ['block', inner]]);
}
