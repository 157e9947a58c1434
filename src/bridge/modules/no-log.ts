// The arguments that a Python module declares `no_log`, read from its text, for what is told of a task before it has run.
import type { SecretArguments } from '../../sdk/module.ts';

/** These apply `no_log`, and declare no argument. */
const MACHINERY = /^ansible\/module_utils\/(?:basic\.py|errors\.py|common\/|_internal\/)/;

const TOKEN = /#.*|"""[^]*?"""|'''[^]*?'''|"(?:\\[^]|[^"\\\n])*"|'(?:\\[^]|[^'\\\n])*'|[\w.]+|[=!<>]=|\S/g;

interface Bracket {
  /** The key or keyword whose value it is. */
  readonly name: string | undefined;
  readonly aliases: string[];
  isSecret: boolean;
}

/** `files` are those of a bundle. */
export function noLogArguments(files: ReadonlyMap<string, string>): SecretArguments {
  const found = Array.from(files, ([path, text]) =>
    text.includes('no_log') && !MACHINERY.test(path) ? declaredIn(text) : [],
  );
  return found.includes('any') ? 'any' : new Set(found.flat());
}

/** Gives `any` for a `no_log` that stands anywhere but in the declaration of a named argument. */
function declaredIn(text: string): string[] | 'any' {
  const tokens = (text.match(TOKEN) ?? []).filter((token) => !token.startsWith('#'));
  const names: string[] = [];
  const open: Bracket[] = [];
  for (const [at, token] of tokens.entries()) {
    const inner = open.at(-1);
    if ('([{'.includes(token)) open.push({ name: nameBefore(tokens, at, open.length), aliases: [], isSecret: false });
    else if (')]}'.includes(token)) {
      if (open.pop()?.isSecret) names.push(inner!.name!, ...inner!.aliases);
    } else if (inner?.name === 'aliases') open.at(-2)?.aliases.push(unquoted(token));
    else if (/\bno_log_values\b/.test(token) && !/^['"]/.test(token)) return 'any';
    else if (unquoted(token) === 'no_log' && !/^[=:](?:False|None)$/.test(tokens.slice(at + 1, at + 3).join(''))) {
      if (inner?.name === undefined) return 'any';
      inner.isSecret = true;
    }
  }
  return names.filter((name) => name !== ',');
}

/** For `name=dict(`, `'name': {` and `spec['name'] = dict(`. A variable's name is no argument's. */
function nameBefore(tokens: readonly string[], bracket: number, depth: number): string | undefined {
  const sign = bracket - (/^\w/.test(tokens[bracket - 1] ?? '') ? 2 : 1);
  const [first = '', second = '', mark = ''] = tokens.slice(Math.max(0, sign - 2), sign + 1);
  if (mark === '=' && second === ']')
    return /^['"]/.test(first) && tokens[bracket] !== '[' ? unquoted(first) : undefined;
  return depth > 0 && (mark === '=' || (mark === ':' && /^['"]/.test(second))) ? unquoted(second) : undefined;
}

function unquoted(token: string): string {
  return token.replace(/^['"]|['"]$/g, '');
}
