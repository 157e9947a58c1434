import type { Warn } from '../errors/error.ts';
import type { Span } from '../errors/source.ts';
import { parseLiteral } from '../values/literal.ts';
import { typeName } from '../values/print.ts';
import { Dict, type Value } from '../values/value.ts';

/**
 * The list or dict that a text spells, for where text would fail. Ansible before 2.19 made this change by itself to
 * whatever a template produced. The text is read as a literal and never evaluated.
 */
export function literalFromText(text: string, warn: Warn, at?: Span): Value[] | Dict | undefined {
  const literal = /^\s*[[{]/.test(text) ? parseLiteral(text) : undefined;
  if (!Array.isArray(literal) && !(literal instanceof Dict)) return undefined;
  warn({
    code: 'text-as-data',
    message: `text was read as a ${typeName(literal)}, which ansible-core 2.19 and later refuse to do`,
    hint: 'Build it in one expression, or add "| from_yaml".',
    at,
  });
  return literal;
}
