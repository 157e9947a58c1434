// Evaluates an expression for showing, as `debug` does: what is undefined is named, and is no failure.
import { RunnerError } from '../../errors/error.ts';
import type { Expression } from '../../sdk/args/arg.ts';
import { Data } from '../../sdk/data.ts';
import type { Task } from '../../sdk/task.ts';
import { Template, UNDEFINED_VARIABLE } from '../../values/markers.ts';
import { toText } from '../../values/print.ts';
import { Dict, type Value } from '../../values/value.ts';
import { orElse, type Step } from './step.ts';

export function evaluate(step: Step, { written }: Expression): ReturnType<Task['evaluate']> {
  const source = written instanceof Template ? written : toText(written);
  const text = source instanceof Template ? toText(step.templar().render(source)) : source;
  try {
    return { text, value: new Data(step.templar().evaluate(source, step.task.at)) };
  } catch (error) {
    const undefinedBecause = whyUndefined(error);
    // What a template gave may have come from a host, so it is never made part of further expressions.
    const value = source instanceof Template ? undefined : withGaps(step, source, [], { count: 0 });
    return value === undefined ? { text, undefinedBecause } : { text, value: new Data(value) };
  }
}

function whyUndefined(error: unknown): string {
  if (error instanceof RunnerError && error.code === UNDEFINED_VARIABLE) return error.message;
  throw error;
}

/** The dict or list at `path` in the expression's value, with the reason in place of each undefined member. */
function withGaps(step: Step, expression: string, path: Value[], gaps: { count: number }): Value | undefined {
  const read = (keys: Value[], question = ''): Value => {
    const subscripts = keys.map((_, index) => `[_path[${index}]]`).join('');
    const templar = step.with({ origin: 'runner itself', values: Dict.of({ _path: keys }), tainted: true }).templar();
    return templar.evaluate(`(${expression})${subscripts}${question}`, step.task.at);
  };
  const member = (key: Value): Value => {
    try {
      return read([...path, key]);
    } catch (error) {
      const reason = whyUndefined(error);
      return withGaps(step, expression, [...path, key], gaps) ?? `<< error ${++gaps.count} - ${reason} >>`;
    }
  };
  const keys = orElse(null, () => read(path, '.keys() | list'));
  if (Array.isArray(keys)) return new Dict(keys.map((key) => [key, member(key)]));
  const length = orElse(null, () => read(path, ' | length'));
  if (typeof length !== 'bigint' || length === 0n) return undefined;
  return Array.from({ length: Number(length) }, (_, index) => member(BigInt(index)));
}
