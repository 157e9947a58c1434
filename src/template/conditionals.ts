// `when` and its kin. Text from a host or a lookup is never evaluated, however a conditional is written.
import { RunnerError, type Problem } from '../errors/error.ts';
import type { Span } from '../errors/source.ts';
import { isNumeric, truthy } from '../values/compare.ts';
import { Encrypted, Template } from '../values/markers.ts';
import { valueSpan } from '../values/positions.ts';
import { typeName } from '../values/print.ts';
import type { Value } from '../values/value.ts';
import { retraceable } from '../waiting/replay.ts';
import { defined } from './python/errors.ts';
import { asText } from './python/objects.ts';
import type { Renderer } from './renderer.ts';
import type { Names } from './runtime/evaluation.ts';
import { printed } from './runtime/output.ts';
import { type Origin, TEMPLATE_SYNTAX } from './syntax/origin.ts';
import { compile, type Kind } from './syntax/program.ts';

/** By source, since finding out costs an exception. */
const expressionSources = new Map<string, boolean>();

/** Whether its template marks are all inside quotes, as in `'{{ name }}' in users`. */
export function isExpression(template: Origin): boolean {
  let known = expressionSources.get(template.source);
  if (known === undefined) {
    try {
      known = Boolean(compile(template, 'conditional'));
    } catch (error) {
      if (!(error instanceof RunnerError) || error.code !== TEMPLATE_SYNTAX) throw error;
      known = false;
    }
    expressionSources.set(template.source, known);
  }
  return known;
}

function untrusted(at: Span | undefined): RunnerError {
  return new RunnerError('untrusted-expression', 'text from a host or a lookup cannot be evaluated as an expression', {
    at,
    hint: 'Name the variable without {{ }}, so that it is used as a value.',
  });
}

/** Renders a template whose text, if it gives text, is to be evaluated. Only numbers and bools in it may be tainted. */
export function splice(renderer: Renderer, { source, at }: Origin): Value {
  const start = renderer.taints;
  let checked = start;
  let isTainted = false;
  const names: Names = {
    // Nothing is remembered, so that every part shows its own reads.
    read: (name) => renderer.variable(name),
    // A local name may hold anything that was read before.
    onLocal() {
      if (renderer.taints > start) renderer.taint();
    },
  };
  function onWrite(value: Value): void {
    const isHarmless = value === null || isNumeric(value);
    // Printing a list reads its lazy members.
    if (!isHarmless) printed(value);
    isTainted ||= !isHarmless && renderer.taints > checked;
    checked = renderer.taints;
  }
  const result = defined(renderer.run({ source: source.trim(), at }, 'value', { names, onWrite }));
  if (isTainted && asText(result) !== undefined) throw untrusted(at);
  return asText(result) ?? result;
}

/** The first condition that does not hold, as it was written. */
export function firstFalse(
  renderer: Renderer,
  condition: Value,
  at: Span | undefined,
  isListed = false,
): Value | undefined {
  if (Array.isArray(condition)) {
    for (const [index, one] of condition.entries()) {
      const failing = firstFalse(renderer, one, valueSpan(condition, index) ?? at, true);
      if (failing !== undefined) return failing;
    }
    return undefined;
  }
  if (condition instanceof Encrypted) return holds(renderer, condition.open(), at) ? undefined : '(encrypted)';
  if (!(condition instanceof Template)) return holds(renderer, condition, at) ? undefined : condition;
  const origin = { source: condition.source, at: condition.at ?? at };
  if (isExpression(origin)) return evaluate(renderer, origin, 'conditional') ? undefined : origin.source;

  const before = renderer.taints;
  const result = splice(renderer, origin);
  if (Array.isArray(result) && !isListed) {
    const conditions = renderer.finish(result, origin.at) as Value[];
    if (renderer.taints > before && conditions.flat(Infinity as 1).some((one) => typeof one === 'string'))
      throw untrusted(origin.at);
    return firstFalse(renderer, conditions, origin.at);
  }
  if (!/^\s*\{\{(?:(?!\{\{)[^])*\}\}\s*$/.test(origin.source)) {
    const message = 'this conditional is built from a template, which ansible-core 2.19 and later refuse';
    tolerate(renderer, {
      code: 'spliced-conditional',
      message,
      hint: 'Name variables without {{ }}.',
      at: origin.at,
    });
  }
  const isTrue = typeof result === 'string' ? holds(renderer, result, origin.at) : judge(renderer, result, origin.at);
  return isTrue ? undefined : origin.source;
}

function holds(renderer: Renderer, condition: Value, at: Span | undefined): boolean {
  const source = condition === null ? '' : typeof condition === 'string' ? condition.trim() : undefined;
  if (source === undefined) return judge(renderer, condition, at);
  if (source !== '') return evaluate(renderer, { source, at }, 'expression');
  const message = 'this conditional is empty, which ansible-core 2.19 and later refuse';
  tolerate(renderer, { code: 'empty-conditional', message, hint: 'Write "true", or leave it out.', at });
  return true;
}

/** Only a release before 2.19 takes a result that is no bool, so that release's variables decide what it is. */
function evaluate(renderer: Renderer, origin: Origin, kind: Kind): boolean {
  return retraceable((retrace) => {
    const result = renderer.run(origin, kind);
    const isTrue = judge(renderer, result, origin.at);
    const older = typeof result === 'boolean' ? undefined : renderer.withFormerBools();
    if (!older) return isTrue;
    // Its lookups must not run a second time.
    retrace({ onlyKnown: false });
    return truthy(older.run(origin, kind));
  });
}

function judge(renderer: Renderer, result: Value, at: Span | undefined): boolean {
  if (typeof result === 'boolean') return result;
  const isTrue = truthy(result);
  tolerate(renderer, {
    code: 'non-boolean-conditional',
    message: `this conditional gives a value of type ${typeName(result)}; ansible-core 2.19 and later want a bool`,
    hint: 'Add a test, such as "| bool", "is truthy" or "| length > 0".',
    at,
  });
  return isTrue;
}

/** What 2.18 ran and 2.19 refuses draws a warning, unless the settings ask for the error. */
function tolerate({ environment }: Renderer, problem: Problem): void {
  if (environment.setting('ALLOW_BROKEN_CONDITIONALS') === false)
    throw new RunnerError(problem.code, problem.message, problem);
  environment.warn(problem);
}
