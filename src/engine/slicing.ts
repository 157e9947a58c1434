// Under `--slice`, refuses what needs all of a play's hosts together.
import { tasksIn, type Play, type Task } from '../project/model.ts';
import type { ModuleLibrary } from '../project/modules/library.ts';
import { registerOf } from '../project/register.ts';
import { isSelected, tagsOf } from '../project/selection.ts';
import { sourceText } from '../project/written.ts';
import type { Module } from '../sdk/module.ts';
import { builtinName } from '../text/plugin-name.ts';
import { parseKeyValue } from '../values/key-value.ts';
import { toText } from '../values/print.ts';
import { Dict, type Value } from '../values/value.ts';
import type { PlayAssignments, Slice } from '../vars/slice.ts';
import type { PlayRun } from './batch.ts';
import type { KeywordReader } from './keyword-reader.ts';
import { orElse, Step, type TaskRun } from './pipeline/step.ts';
import { inBatches } from './play-hosts.ts';

/** The slice, if other slices run this play too and the user has not said that each is meant to act by itself. */
export function sharingSlice({ run, hosts, wholeHosts }: PlayRun): Slice | undefined {
  const { slice } = run.options.variables;
  return slice?.guarded && hosts.length < wholeHosts.length ? slice : undefined;
}

export function guardPlay(playRun: PlayRun, keywords: KeywordReader): void {
  const slice = sharingSlice(playRun);
  if (!slice) return;
  const { run, play, hosts, wholeHosts, maxFailPercentage } = playRun;
  const tasks = [...tasksIn(play.sections.flat()), ...play.additions.handlers.flat()].filter(
    ({ context }) =>
      context.handler ||
      isSelected(
        tagsOf(context, ({ value }) => value),
        run.settings,
      ),
  );
  const gathers = keywords.flag('gather_facts') ?? run.settings.get('DEFAULT_GATHERING') !== 'explicit';
  const { modules } = run.options.project;
  slice.notePlay(wholeHosts, learningOf(tasks, gathers, modules));
  if (hosts.length === 0) {
    // This slice will not reach the task, but would go on without the hosts or groups that it makes.
    const edit = tasks.find((task) => task.context.when.length === 0 && modules.traitsOf(task.runs).addsToInventory);
    if (edit) slice.refuse(builtinName(edit.action), edit.at);
    return;
  }
  if (inBatches(wholeHosts, play, keywords).length > 1) refuseKeyword(slice, play, 'serial');
  if (maxFailPercentage !== undefined && maxFailPercentage < 100) refuseKeyword(slice, play, 'max_fail_percentage');
}

function refuseKeyword(slice: Slice, { keywords }: Play, name: 'serial' | 'max_fail_percentage'): never {
  return slice.refuse(`"${name}"`, keywords.get(name)?.keyAt);
}

/** A task that all of this slice's hosts skip is let through: a slice in which it would act refuses it. */
export function guardTask(taskRun: TaskRun, hosts: readonly string[], module: Module | undefined): void {
  const { task, batch } = taskRun;
  const slice = sharingSlice(batch.playRun);
  if (!slice) return;
  slice.noteTask(task);
  const { keywords } = new Step(taskRun, hosts[0]!);
  const isFatal = (): boolean => keywords.flag('any_errors_fatal') ?? batch.run.settings.get('ANY_ERRORS_FATAL');
  const isThrottled = (): boolean => {
    const width = keywords.number('throttle') ?? 0;
    return width >= 1 && width < batch.playRun.wholeHosts.length;
  };
  const keyword = (
    [
      ['run_once', () => keywords.flag('run_once')],
      ['any_errors_fatal', () => !batch.free && isFatal()],
      ['throttle', isThrottled],
    ] as const
  ).find(([, applies]) => orElse(false, applies))?.[0];
  if (!keyword && !module?.once && !module?.cluster) return;
  const acts = (host: string): boolean =>
    orElse(true, () => new Step(taskRun, host).firstFalse(task.context.when) === undefined);
  if (!hosts.some(acts)) return;
  if (keyword) slice.refuse(`"${keyword}"`, task.context.keywords.get(keyword)?.keyAt ?? task.at);
  slice.refuse(task.action, task.at);
}

function learningOf(tasks: readonly Task[], gathers: boolean, modules: ModuleLibrary): PlayAssignments {
  const names = gathers ? ['ansible_facts'] : [];
  let open = false;
  for (const task of tasks) {
    const { runs } = task;
    const { sets } = modules.traitsOf(runs);
    names.push(...registerOf(task).names);
    if (sets === 'usual-facts' || sets === 'facts') names.push('ansible_facts');
    const set = sets === 'arguments' ? task.args.flatMap(({ value }) => namesSetBy(value)) : [];
    names.push(...set);
    const isOurs = typeof runs === 'object' ? runs.origin === 'builtin' : runs === 'meta';
    const isComputed =
      sets === 'arguments' && (task.computedArgs !== undefined || set.some((one) => one.includes('{')));
    open ||= !isOurs || isComputed || sets === 'files' || sets === 'facts';
  }
  return { names, open };
}

function namesSetBy(args: Value): string[] {
  if (args instanceof Dict) return args.keys().map((key) => sourceText(key) ?? toText(key));
  const { pairs, rest } = parseKeyValue(sourceText(args) ?? toText(args));
  return [...pairs.keys(), ...(rest ? [rest] : [])];
}
