// The engine's core: a recursive walk of steps over a set of hosts.
import { UsageError } from '../errors/error.ts';
import type { Block, RoleRun, Step, Task } from '../project/model.ts';
import { fullName, isSelected, tagsOf } from '../project/selection.ts';
import { addTo, type Batch, type Place } from './batch.ts';
import { walkBlock } from './block.ts';
import { runInclude } from './include.ts';
import { runModuleTask } from './lap.ts';
import { runMeta } from './meta.ts';

/** Takes each step with the hosts that are still going. Why the others stopped is in the batch's `exits`. */
export async function walk(steps: readonly Step[], hosts: readonly string[], place: Place): Promise<void> {
  const { batch } = place;
  for (const step of steps) {
    batch.run.options.signal.throwIfAborted();
    const going = batch.going(hosts);
    if (going.length === 0) return;
    if (step.kind === 'block') await walkBlock(underTags(step, place), going, place, walk);
    else if (step.kind === 'role') await walkRole(step, going, place);
    else await walkTask(step, going, place);
    batch.enforceFailureLimit();
  }
}

/** A `rescue` that the tags leave no task of is as if it were not there: the failure stands. */
function underTags(block: Block, { flushing, batch }: Place): Block {
  const isLeft = (step: Step): boolean => {
    if (step.kind === 'block') return [...step.body, ...step.rescue, ...step.always].some(isLeft);
    return step.kind === 'role' || hasWantedTags(step, batch);
  };
  return flushing || block.rescue.length === 0 || block.rescue.some(isLeft) ? block : { ...block, rescue: [] };
}

async function walkRole({ role, body }: RoleRun, hosts: readonly string[], place: Place): Promise<void> {
  const { batch } = place;
  const done = role.repeatable ? undefined : batch.rolesDone.get(role.identity);
  const entering = done ? hosts.filter((host) => !done.has(host)) : hosts;
  await walk(body, entering, place);
  // As in Ansible, the roles that it imports are not done just because it is.
  if (done)
    await walk(
      importedRoles(body),
      hosts.filter((host) => done.has(host)),
      place,
    );
  for (const host of batch.exitedBy('left-role', entering)) batch.exits.delete(host);
  // A role all of whose tasks were skipped has not run, and may do so later.
  const entered = batch.rolesEntered.get(role.identity);
  for (const host of batch.going(entering)) if (entered?.has(host)) addTo(batch.rolesDone, role.identity, host);
}

/** The steps without their tasks, apart from those of other roles. */
function importedRoles(steps: readonly Step[]): Step[] {
  return steps.flatMap((step): Step[] => {
    if (step.kind !== 'block') return step.kind === 'role' ? [step] : [];
    const { body, rescue, always } = step;
    return [
      {
        ...step,
        control: undefined,
        body: importedRoles(body),
        rescue: importedRoles(rescue),
        always: importedRoles(always),
      },
    ];
  });
}

async function walkTask(task: Task, hosts: readonly string[], place: Place): Promise<void> {
  if (!place.flushing && !hasWantedTags(task, place.batch)) return;
  place.batch.loadVariables();
  if (task.runs === 'meta') return runMeta(task, hosts, place, walk);
  if (place.batch.run.stepping && !(await operatorAgrees(task, place.batch))) return;
  return typeof task.runs === 'string' ? runInclude(task, hosts, place, walk) : runModuleTask(task, hosts, place);
}

function hasWantedTags({ context }: Task, { run, variables }: Batch): boolean {
  const tags = tagsOf(context, ({ value }) => variables.templar(context).render(value));
  for (const tag of tags) run.tagsMet.add(tag);
  return isSelected(tags, run.settings);
}

async function operatorAgrees(task: Task, { run }: Batch): Promise<boolean> {
  const { prompter, signal } = run.options;
  const answer = await prompter.ask(`Perform task: TASK: ${fullName(task)} (N)o/(y)es/(c)ontinue: `, { signal });
  signal.throwIfAborted();
  if (answer === undefined) throw new UsageError('no-terminal', '--step needs a terminal to ask on');
  if (/^c(ontinue)?$/i.test(answer)) run.stepping = false;
  return /^(y(es)?|c(ontinue)?)$/i.test(answer);
}
