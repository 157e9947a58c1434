// The engine's core: a recursive walk of nodes over a set of hosts.
import { UsageError } from '../errors/error.ts';
import type { Block, RoleRun, PlayNode, Task } from '../project/model.ts';
import { fullName, isSelected, tagsOf } from '../project/selection.ts';
import { addTo, type Batch, type Position } from './batch.ts';
import { walkBlock } from './block.ts';
import { runInclude } from './include.ts';
import { lookAhead } from './look-ahead.ts';
import { runModuleTask } from './task-run.ts';
import { runMeta } from './meta.ts';

/** Takes each node with the hosts that are still going. Why the others stopped is in the batch's `exits`. */
export async function walk(nodes: readonly PlayNode[], hosts: readonly string[], position: Position): Promise<void> {
  const { batch } = position;
  for (const [index, node] of nodes.entries()) {
    batch.run.options.signal.throwIfAborted();
    const going = batch.going(hosts);
    if (going.length === 0) return;
    const here = { ...position, following: () => nodesAfter(nodes, index, position) };
    if (node.kind === 'block') await walkBlock(await underTags(node, here), going, here, walk);
    else if (node.kind === 'role') await walkRole(node, going, here);
    else await walkTask(node, going, here);
    batch.enforceFailureLimit();
  }
}

function* nodesAfter(nodes: readonly PlayNode[], index: number, { following }: Position): Generator<PlayNode> {
  for (let next = index + 1; next < nodes.length; next++) yield nodes[next]!;
  yield* following?.() ?? [];
}

/** A `rescue` that the tags leave no task of is as if it were not there: the failure stands. */
function underTags(block: Block, { flushing, batch }: Position): Block | Promise<Block> {
  if (flushing || block.rescue.length === 0) return block;
  const isLeft = (node: PlayNode): boolean => {
    if (node.kind === 'block') return [...node.body, ...node.rescue, ...node.always].some(isLeft);
    return node.kind === 'role' || hasWantedTags(node, batch);
  };
  return batch.run.rendering(() => (block.rescue.some(isLeft) ? block : { ...block, rescue: [] }));
}

async function walkRole({ role, body }: RoleRun, hosts: readonly string[], position: Position): Promise<void> {
  const { batch } = position;
  const done = role.repeatable ? undefined : batch.rolesDone.get(role.identity);
  const entering = done ? hosts.filter((host) => !done.has(host)) : hosts;
  await walk(body, entering, position);
  // As in Ansible, the roles that it imports are not done just because it is.
  if (done)
    await walk(
      importedRoles(body),
      hosts.filter((host) => done.has(host)),
      position,
    );
  for (const host of batch.exitedBy('left-role', entering)) batch.exits.delete(host);
  // A role all of whose tasks were skipped has not run, and may do so later.
  const entered = batch.rolesEntered.get(role.identity);
  for (const host of batch.going(entering)) if (entered?.has(host)) addTo(batch.rolesDone, role.identity, host);
}

/** The nodes without their tasks, apart from those of other roles. */
function importedRoles(nodes: readonly PlayNode[]): PlayNode[] {
  return nodes.flatMap((node): PlayNode[] => {
    if (node.kind !== 'block') return node.kind === 'role' ? [node] : [];
    const { body, rescue, always } = node;
    return [
      {
        ...node,
        control: undefined,
        body: importedRoles(body),
        rescue: importedRoles(rescue),
        always: importedRoles(always),
      },
    ];
  });
}

async function walkTask(task: Task, hosts: readonly string[], position: Position): Promise<void> {
  if (!position.flushing && !(await position.batch.run.rendering(() => hasWantedTags(task, position.batch)))) return;
  await position.batch.loadVariables();
  await lookAhead(task, hosts, position);
  if (task.runs === 'meta') return runMeta(task, hosts, position, walk);
  if (position.batch.run.stepping && !(await operatorAgrees(task, position.batch))) return;
  return typeof task.runs === 'string' ? runInclude(task, hosts, position, walk) : runModuleTask(task, hosts, position);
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
