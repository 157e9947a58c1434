// Which handlers a name or topic means.
import { RunnerError } from '../errors/error.ts';
import type { Span } from '../errors/source.ts';
import { didYouMean } from '../errors/suggest.ts';
import type { Task } from '../project/model.ts';
import { oneOrMany } from '../project/written.ts';
import { toText } from '../values/print.ts';
import type { Value } from '../values/value.ts';
import { addTo, type Batch } from './batch.ts';
import { orElse, type Step } from './pipeline/step.ts';

/** Notes that the step's host has notified these. A name that no handler answers to ends the run. */
export function notify({ taskRun, task, run, host }: Step, names: readonly string[]): void {
  const { batch } = taskRun;
  for (const name of names) {
    const answering = handlerIndex(batch);
    if (answering.has(name)) {
      addTo(batch.notified, host, name);
      continue;
    }
    const error = unknownHandler(name, answering.keys(), task.context.keywords.get('notify')?.at);
    if (run.settings.get('ERROR_ON_MISSING_HANDLER')) throw error;
    run.warn(error);
  }
}

export function unknownHandler(name: string, known: Iterable<string>, at: Span | undefined): RunnerError {
  const hint = didYouMean(name, known) ?? `Define it under "handlers", or in a role's handlers/main.yml.`;
  return new RunnerError('unknown-handler', `no handler is named "${name}" or listens to it`, { at, hint });
}

/** Makes the index where a lookup in a name can wait. Hosts that ask meanwhile share the work. */
export async function indexHandlersAhead(batch: Batch): Promise<void> {
  if (batch.handlerIndex?.lists === batch.loading.play.additions.handlers.length) return;
  await (batch.indexingHandlers ??= Promise.resolve(batch.run.rendering(() => handlerIndex(batch))));
  batch.indexingHandlers = undefined;
}

/** The handlers that each name and topic reaches. */
export function handlerIndex(batch: Batch): ReadonlyMap<string, ReadonlySet<Task>> {
  const { handlers } = batch.loading.play.additions;
  const known = batch.handlerIndex;
  if (known?.lists === handlers.length) return known.index;
  const render = ({ context }: Task, value: Value): Value =>
    orElse(null, () => batch.variables.templar(context).render(value));
  const index = indexHandlers(handlers, render);
  batch.handlerIndex = { lists: handlers.length, index };
  return index;
}

/** A name means the last list's handler of that name. A topic means all that listen, but only one of each name. */
export function indexHandlers(
  lists: readonly (readonly Task[])[],
  render: (handler: Task, value: Value) => Value,
): Map<string, Set<Task>> {
  const index = new Map<string, Set<Task>>();
  const taken = new Set<string>();
  for (const handler of lists.toReversed().flat()) {
    const { role, keywords } = handler.context;
    const rendered = handler.name ? render(handler, handler.name.value) : null;
    const own = rendered === null ? undefined : toText(rendered);
    const prefixes = role ? ['', `${role.shortName} : `, `${role.name} : `] : [''];
    const claim = (key: string, name: string): void => {
      if (!taken.has(key)) addTo(index, name, handler);
      taken.add(key);
    };
    for (const prefix of own === undefined ? [] : prefixes) claim(`name ${prefix}${own}`, prefix + own);
    for (const topic of oneOrMany(keywords.get('listen')).map(({ value }) => toText(value))) {
      if (own === undefined) addTo(index, topic, handler);
      else claim(`topic ${topic}\n${own}`, topic);
    }
  }
  return index;
}
