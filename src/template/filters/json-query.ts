// JMESPath. The library parses a query, and it is evaluated here: the library's own evaluator needs plain objects, which
// lose the order of numeric keys, `1.0` and large integers, and would have to render all of `hostvars` first.
import { createRequire } from 'node:module';
import type * as JmesPath from '@jmespath-community/jmespath';
import { messageOf, RunnerError } from '../../errors/error.ts';
import { compare, equals, truthy } from '../../values/compare.ts';
import { parseJson } from '../../values/json.ts';
import { remember } from '../../values/remember.ts';
import { Dict, PyObject, type Value } from '../../values/value.ts';
import { defined, valueError } from '../python/errors.ts';
import { expectText } from '../python/expect.ts';
import { getSlice } from '../python/slices.ts';
import { type Filters, REQUIRED, withArguments } from './define.ts';
import { callFunction, isNumber } from './json-query-functions.ts';

type Node = ReturnType<typeof JmesPath.compile>;
type Query = (current: Value) => Value;

const queries = new Map<string, Query>();

function compileQuery(text: string): Query {
  // Literals are read here, and the library sees only their numbers.
  const literals: Value[] = [];
  const numbered = text.replace(
    /"(?:\\.|[^"\\])*"|(['`])((?:\\.|(?!\1)[^\\])*)\1/gs,
    (whole, quote?: string, body = '') => {
      if (quote === undefined) return whole;
      const content = (body as string).replaceAll(`\\${quote}`, quote);
      return `\`${literals.push(quote === '`' ? readLiteral(content) : content) - 1}\``;
    },
  );
  const library = createRequire(import.meta.url)('@jmespath-community/jmespath') as typeof JmesPath;
  try {
    return build(library.compile(numbered), literals);
  } catch (error) {
    throw new RunnerError('invalid-query', `invalid JMESPath query "${text}": ${messageOf(error)}`);
  }
}

/** JSON, or text without its quotes as older JMESPath allowed. */
function readLiteral(content: string): Value {
  try {
    return parseJson(content);
  } catch {
    return parseJson(`"${content.trimStart()}"`);
  }
}

function isTrue(value: Value): boolean {
  return isNumber(value) || truthy(value);
}

/** Dates, escaped text and the like are queried as they would be in JSON. */
function asData(value: Value | undefined): Value {
  return value instanceof PyObject && value.plain ? value.plain() : defined(value ?? null);
}

function onList(change: (items: Value[]) => Value): Query {
  return (current) => (Array.isArray(current) ? change(current) : null);
}

function project(items: Value[], query: Query): Value[] {
  return items.map((item) => query(asData(item))).filter((item) => item !== null);
}

function build(node: Node, literals: Value[]): Query {
  const part = (child: Node): Query => build(child, literals);
  switch (node.type) {
    case 'Identity':
    case 'Current':
      return (current) => current;
    case 'Literal':
      return () => literals[node.value as number] ?? null;
    case 'Field':
      return (current) => (current instanceof Dict ? asData(current.get(node.name)) : null);
    case 'Index':
      return onList((items) => asData(items.at(node.value)));
    case 'Slice':
      return onList((items) =>
        getSlice(
          items,
          [node.start, node.stop, node.step].map((bound) => (bound === null ? null : BigInt(bound))),
        ),
      );
    case 'Flatten':
      return piped(
        part(node.child),
        onList((items) => items.flat()),
      );
    case 'NotExpression':
      return piped(part(node.child), (value) => !isTrue(value));
    case 'FilterProjection': {
      const [holds, right] = [part(node.condition), part(node.right)];
      return piped(
        part(node.left),
        onList((items) =>
          project(
            items.filter((item) => isTrue(holds(item))),
            right,
          ),
        ),
      );
    }
    case 'MultiSelectList': {
      const members = node.children.map(part);
      return (current) => (current === null ? null : members.map((member) => member(current)));
    }
    case 'MultiSelectHash': {
      const members = node.children.map(({ name, value }) => [name, part(value)] as const);
      return (current) =>
        current === null ? null : new Dict(members.map(([name, member]) => [name, member(current)]));
    }
    case 'Function': {
      const args = node.children.map((child) =>
        child.type === 'ExpressionReference' ? { key: part(child.child) } : part(child),
      );
      return (current) =>
        callFunction(
          node.name,
          args.map((arg) => ('key' in arg ? arg.key : arg(current))),
        );
    }
    case 'Comparator': {
      const [left, right] = [part(node.left), part(node.right)];
      return (current) => compared(node.name, left(current), right(current));
    }
    default:
      if (!('left' in node) || node.type === 'Arithmetic')
        throw valueError('it uses syntax that Ansible does not have');
      return joined(node.type, part(node.left), part(node.right));
  }
}

function piped(first: Query, second: Query): Query {
  return (current) => second(first(current));
}

function joined(type: string, left: Query, right: Query): Query {
  if (type === 'Projection')
    return piped(
      left,
      onList((items) => project(items, right)),
    );
  if (type === 'ValueProjection')
    return piped(left, (dict) => (dict instanceof Dict ? project(dict.values(), right) : null));
  if (type !== 'AndExpression' && type !== 'OrExpression') return piped(left, right);
  return (current) => {
    const first = left(current);
    return isTrue(first) === (type === 'OrExpression') ? first : right(current);
  };
}

function compared(operator: string, left: Value, right: Value): Value {
  if (operator === 'EQ' || operator === 'NE') {
    return (isNumber(left) === isNumber(right) && equals(left, right)) === (operator === 'EQ');
  }
  if (![left, right].every((side) => isNumber(side) || typeof side === 'string')) return null;
  const order = compare(left, right);
  return order === 0 ? operator.endsWith('E') : order < 0 === operator.startsWith('L');
}

export const jsonQueryFilters: Filters = {
  'community.general.json_query': withArguments({ expr: REQUIRED }, (input, { expr }) => {
    const text = expectText(expr);
    return remember(queries, text, () => compileQuery(text))(asData(input));
  }),
};
