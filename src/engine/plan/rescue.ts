// A plan goes on as if every step succeeds. It still shows the `rescue` of a block in which something could fail.
import type { PlayNode } from '../../project/model.ts';
import type { Position, Walk } from '../batch.ts';
import type { Risks } from './planner.ts';

export async function previewRescue(
  rescue: readonly PlayNode[],
  hosts: readonly string[],
  before: ReadonlyMap<string, Risks>,
  position: Position,
  walk: Walk,
): Promise<void> {
  const now = position.batch.run.options.planner!.risksOf(hosts);
  const rose = (kind: keyof Risks): string[] => hosts.filter((host) => now.get(host)![kind] > before.get(host)![kind]);
  const doubts = new Map(hosts.map((host) => [host, { reason: 'it runs only if its block fails' }]));
  // Playbooks use the failure of a command as a question, so later tasks must reckon with both answers.
  const asking = new Set(rose('unrun'));
  await walk(rescue, [...asking], { ...position, doubts });
  const others = rose('changes').filter((host) => !asking.has(host));
  await walk(rescue, others, { ...position, doubts, isContingent: true });
}
