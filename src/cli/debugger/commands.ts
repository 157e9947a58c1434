// Reads a line that was typed at the debugger's prompt. The commands are spelt as in Ansible's.

export interface Target {
  readonly kind: 'argument' | 'variable';
  readonly name: string;
}

export type Command =
  | { readonly type: 'continue' | 'redo' | 'quit' | 'help' | 'nothing' }
  | { readonly type: 'print'; readonly expression: string }
  | { readonly type: 'explain'; readonly name: string }
  | { readonly type: 'set'; readonly target: Target; readonly expression: string }
  | { readonly type: 'delete'; readonly target: Target };

export const HELP = `EXPRESSION, p EXPRESSION   Print it. Beside the variables, there are result, task.args, task_vars and host
explain NAME               Say where a variable comes from
task.args['NAME'] = VALUE  Change an argument
del task.args['NAME']      Remove an argument
NAME = VALUE               Change a variable for this task; also task_vars['NAME'] = VALUE
r, redo                    Run the task again on this host
c, continue                Accept the result and go on
q, quit                    End the run`;

const WORDS = new Map<string, 'continue' | 'redo' | 'quit' | 'help' | 'nothing'>([
  ...(['continue', 'redo', 'quit', 'help'] as const).flatMap((word) => [
    [word, word] as const,
    [word[0]!, word] as const,
  ]),
  ['?', 'help'],
  ['', 'nothing'],
  // Ansible needs this after a variable has changed. Here a redo renders the task anyway.
  ['u', 'nothing'],
  ['update_task', 'nothing'],
]);

const NAME = /^[\p{L}_][\p{L}\p{N}_]*$/u;
const MEMBER = /^(task\.args|task_vars)(?:\.(\w+)|\[\s*'([^']+)'\s*\]|\[\s*"([^"]+)"\s*\])$/;

export function parseCommand(typed: string): Command {
  const line = typed.trim();
  const word = WORDS.get(line);
  if (word) return { type: word };
  const [, left = '', expression = ''] = /^([^=]+?)\s*=(?!=)\s*(.*)$/.exec(line) ?? [];
  const target = targetOf(left);
  if (target) return { type: 'set', target, expression };
  const deleted = targetOf(/^del(?:\s+|\s*\(\s*)(.*?)[\s)]*$/.exec(line)?.[1] ?? '');
  if (deleted) return { type: 'delete', target: deleted };
  const name = /^explain(?:\s+(.*)|$)/.exec(line);
  if (name) return { type: 'explain', name: name[1] ?? '' };
  return { type: 'print', expression: line.replace(/^(?:p|pprint)\s+/, '') };
}

export function isName(text: string): boolean {
  return NAME.test(text);
}

function targetOf(text: string): Target | undefined {
  if (isName(text)) return { kind: 'variable', name: text };
  const [, owner, ...names] = MEMBER.exec(text) ?? [];
  const name = names.find(Boolean);
  return name === undefined ? undefined : { kind: owner === 'task_vars' ? 'variable' : 'argument', name };
}
