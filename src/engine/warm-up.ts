// Loads and compiles what a play's tasks will need, in the time that hosts take to log in and report their facts.
import { setImmediate } from 'node:timers/promises';
import { tasksIn, type PlayNode } from '../project/model.ts';
import { compile } from '../template/syntax/program.ts';
import { Template } from '../values/markers.ts';
import { Dict, type Value } from '../values/value.ts';
import { orElse } from './pipeline/step.ts';

/** Does one task in each turn of the event loop, until `wait` is over. A project's own modules may act as they load, so they are left out. */
export async function warmUpDuring(wait: Promise<void>, nodes: readonly PlayNode[]): Promise<void> {
  let isOver = false;
  const warmUp = async (): Promise<void> => {
    for (const { runs, args, loop, context } of tasksIn(nodes)) {
      await setImmediate();
      if (isOver) return;
      if (typeof runs === 'object' && runs.origin === 'builtin') await runs.load();
      for (const { value, at } of context.when)
        if (typeof value === 'string') orElse(undefined, () => compile({ source: value.trim(), at }, 'expression'));
      for (const { value } of loop ? [loop.source, ...args] : args) compileAll(value);
    }
  };
  await Promise.all([wait.finally(() => (isOver = true)), warmUp()]);
}

/** A template that cannot be compiled is reported if its task is reached. */
function compileAll(value: Value): void {
  if (value instanceof Template) orElse(undefined, () => compile(value, 'value'));
  else if (Array.isArray(value)) value.forEach(compileAll);
  else if (value instanceof Dict) for (const [, member] of value) compileAll(member);
}
