// How a registered task ended.
import { truthy } from '../../values/compare.ts';
import { typeName } from '../../values/print.ts';
import { Dict } from '../../values/value.ts';
import { type Filters, simple } from '../filters/define.ts';
import type { Filter } from '../plugins.ts';
import { typeError } from '../python/errors.ts';

function onResult(holds: (result: Dict) => boolean): Filter {
  return simple((input) => {
    if (input instanceof Dict) return holds(input);
    throw typeError(
      `expected the result of a task, but got ${typeName(input)}`,
      'Test the variable that "register" names.',
    );
  });
}

function flag(result: Dict, name: string, otherwise = false): boolean {
  return truthy(result.get(name) ?? (result.has(name) ? null : otherwise));
}

function changed(result: Dict): boolean {
  const turns = result.get('results');
  if (result.has('changed') || !Array.isArray(turns)) return flag(result, 'changed');
  return turns.some((turn) => turn instanceof Dict && flag(turn, 'changed'));
}

function timedOut(result: Dict): boolean {
  const details = result.get('timedout');
  return details instanceof Dict && flag(details, 'period');
}

export const resultTests: Filters = {
  'failed failure': onResult((result) => flag(result, 'failed')),
  'succeeded success successful': onResult((result) => !flag(result, 'failed')),
  'changed change': onResult(changed),
  'skipped skip': onResult((result) => flag(result, 'skipped')),
  unreachable: onResult((result) => flag(result, 'unreachable')),
  reachable: onResult((result) => !flag(result, 'unreachable')),
  timedout: onResult(timedOut),
  // A task that was not asynchronous has both started and finished.
  started: onResult((result) => flag(result, 'started', true)),
  finished: onResult((result) => flag(result, 'finished', true)),
};
