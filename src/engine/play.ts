// Runs one play: its batches, and in each the facts, the sections and their handlers.
import pLimit from 'p-limit';
import { isDebugStrategy, strategyNamed, type Strategy } from '../config/strategy.ts';
import { RunnerError } from '../errors/error.ts';
import type { Play, PlayNode } from '../project/model.ts';
import { nodesFrom } from '../project/selection.ts';
import { toText } from '../values/print.ts';
import { SecretSet } from '../values/secret-set.ts';
import { collectingSecrets } from '../values/secrets.ts';
import type { PlayInfo } from './events.ts';
import { Batch, type Position, type PlayRun } from './batch.ts';
import { alwaysDo, asBlock } from './block.ts';
import { playDefinition } from './definitions.ts';
import { flushHandlers } from './handlers.ts';
import type { KeywordReader } from './keyword-reader.ts';
import { allDone, needsLockstep } from './task-run.ts';
import { orElse } from './pipeline/step.ts';
import { findPlayHosts, inBatches, inOrder, playKeywords } from './play-hosts.ts';
import type { Run } from './run-state.ts';
import { guardPlay } from './slicing.ts';
import { withAnswers } from './vars-prompt.ts';
import { walk } from './walk.ts';
import { warmUpDuring } from './warm-up.ts';

/** What a play's own keywords come to. */
interface Schedule {
  readonly playRun: PlayRun;
  readonly info: Omit<PlayInfo, 'id'>;
  readonly keywords: KeywordReader;
  readonly patterns: readonly string[];
  readonly batches: readonly string[][];
  /** The one batch, with the hosts of the other slices. */
  readonly wholeBatch: string[] | undefined;
}

/** Returns whether the run may go on. */
export async function runPlay(written: Play, number: number, run: Run, isLast: boolean): Promise<boolean> {
  const play = await withAnswers(written, number, run);
  const { playRun, info, keywords, patterns, batches, wholeBatch } = await run.rendering(() =>
    schedule(play, number, run),
  );
  const [inventory, edits] = [run.inventory, run.inventoryEdits.length];
  const announce = async (
    { id, variables }: Batch,
    hosts: readonly string[],
    batch?: { index: number; count: number },
  ): Promise<void> => {
    run.emit({ type: 'play-start', play: { id, ...info }, hosts, batch });
    await run.options.callbacks?.playStarted({ id, play, variables }, run.options.signal);
  };
  if (batches.length === 0) await announce(new Batch(playRun, [], undefined), playRun.hosts);

  for (const [index, planned] of batches.entries()) {
    // An earlier batch may have taken hosts out of the play's pattern.
    const isChanged = run.inventory !== inventory || run.inventoryEdits.length !== edits;
    const members = isChanged ? dropUnmatched(playRun, patterns, planned) : planned;
    if (members.length === 0) continue;
    const batch = new Batch(playRun, members, wholeBatch);
    const hadDropped = members.some((host) => run.dropped.has(host));
    const position = batches.length > 1 ? { index, count: batches.length } : undefined;
    await announce(batch, members, position);
    await runBatch(batch, await run.rendering(() => keywords.flag('gather_facts')));
    await run.options.undo?.rollback?.afterBatch(batch, isLast);
    if (batch.abandoned || (!hadDropped && members.every((host) => run.dropped.has(host)))) return false;
    if (playRun.ended) break;
  }
  return true;
}

/** Takes the hosts that no longer match out of the play, and returns those of `planned` that are left. */
function dropUnmatched(playRun: PlayRun, patterns: readonly string[], planned: readonly string[]): string[] {
  const matching = new Set(playRun.run.inventory.match(patterns));
  const matches = (host: string): boolean => matching.has(host);
  playRun.hosts = playRun.hosts.filter(matches);
  playRun.wholeHosts = playRun.wholeHosts.filter(matches);
  return planned.filter(matches);
}

function schedule(play: Play, number: number, run: Run): Schedule {
  const { variables, limit } = run.options;
  const secrets = new SecretSet();
  const { name, patterns, hosts, wholeHosts, unlimited } = collectingSecrets(secrets, () =>
    findPlayHosts(play, variables, limit),
  );
  const keywords = playKeywords(play, variables, { name, wholeHosts });
  const strategy = strategyOf(play, keywords, run);
  const playRun: PlayRun = {
    run,
    play,
    number,
    name,
    hosts,
    wholeHosts,
    unlimitedHosts: unlimited,
    strategy,
    debugsFailures:
      run.settings.get('ENABLE_TASK_DEBUGGER') ||
      isDebugStrategy(keywords.text('strategy') ?? run.settings.get('DEFAULT_STRATEGY')),
    maxFailPercentage: strategy === 'linear' ? keywords.number('max_fail_percentage') : undefined,
    forceHandlers: keywords.flag('force_handlers') ?? run.settings.get('DEFAULT_FORCE_HANDLERS'),
    stores: new Map(),
    ended: false,
  };
  const limitAt = play.keywords.get('max_fail_percentage')?.at;
  if (limitAt && strategy !== 'linear') run.warn(needsLockstep('max_fail_percentage', limitAt));
  const check = orElse(undefined, () => keywords.flag('check_mode')) ?? variables.check;
  const writtenName = [play.keywords.get('name')?.value ?? play.keywords.get('hosts')!.value].flat().map(toText).join();
  const info = { name, writtenName, secrets, at: play.at, check, definition: () => playDefinition(play, patterns) };
  guardPlay(playRun, keywords);
  const ordered = inOrder(wholeHosts, keywords, run.planRecord && `${run.planRecord.seed} ${number}`);
  const { slice } = variables;
  const batches = inBatches(slice ? ordered.filter((host) => slice.has(host)) : ordered, play, keywords);
  // With `serial`, each slice has batches of its own.
  const wholeBatch =
    slice && batches.length === 1 && inBatches(ordered, play, keywords).length === 1 ? ordered : undefined;
  return { playRun, info, keywords, patterns, batches, wholeBatch };
}

export function strategyOf(play: Play, keywords: KeywordReader, run: Pick<Run, 'settings'>): Strategy {
  const name = keywords.text('strategy') ?? run.settings.get('DEFAULT_STRATEGY');
  const strategy = strategyNamed(name);
  if (strategy) return strategy;
  const details = { at: play.keywords.get('strategy')?.at, hint: 'The strategies are linear, free and host_pinned.' };
  throw new RunnerError('bad-keyword', `there is no strategy "${name}"`, details);
}

async function runBatch(batch: Batch, gatherFacts: boolean | undefined): Promise<void> {
  const { run, playRun } = batch;
  const sections = sectionsToRun(playRun);
  if (!sections) return;
  run.options.prepareFor?.(sections.flat(), playRun.play.vars);
  const position: Position = {
    batch,
    section: `${playRun.number}`,
    rescuable: false,
    guarded: false,
    peers: batch.hosts,
    flushing: false,
    locals: () => [],
  };
  const goThrough = async (hosts: readonly string[]): Promise<void> => {
    const ungathered = hosts.filter((host) => gathers(host, gatherFacts, run));
    const gathering = walk([playRun.play.gatherFacts], ungathered, position);
    await (ungathered[0] === batch.hosts[0] ? warmUpDuring(gathering, sections.flat()) : gathering);
    for (const [index, nodes] of sections.entries())
      await runSection(nodes, batch.going(hosts), { ...position, section: `${playRun.number}.${index}` });
  };
  if (playRun.strategy === 'linear') return goThrough(batch.hosts);
  const slots = pLimit(playRun.strategy === 'host_pinned' ? run.settings.get('DEFAULT_FORKS') : Infinity);
  await allDone(batch.hosts.map((host) => slots(goThrough, [host])));
}

async function runSection(nodes: readonly PlayNode[], hosts: readonly string[], position: Position): Promise<void> {
  const { batch } = position;
  const { forceHandlers } = batch.playRun;
  const flush = (): Promise<void> => flushHandlers(hosts, position, walk);
  const work = async (): Promise<void> => {
    await walk(nodes, hosts, { ...position, guarded: forceHandlers });
    batch.run.announce({ type: 'handlers-due', hosts: batch.going(hosts), position });
    await (forceHandlers ? alwaysDo(hosts, position, flush) : flush());
  };
  await (forceHandlers ? asBlock(hosts, batch, work) : work());
}

/** Undefined while `--start-at-task` names a task of a later play. */
function sectionsToRun({ play, run }: PlayRun): Play['sections'] | undefined {
  const { startAt } = run;
  if (startAt === undefined) return play.sections;
  for (const [index, nodes] of play.sections.entries()) {
    const rest = nodesFrom(nodes, startAt);
    if (!rest) continue;
    run.startAt = undefined;
    return [rest, ...play.sections.slice(index + 1)];
  }
  return undefined;
}

function gathers(host: string, gatherFacts: boolean | undefined, run: Run): boolean {
  const policy = run.settings.get('DEFAULT_GATHERING');
  if (policy === 'smart' && run.options.variables.memoryOf(host).hasGatheredFacts) return false;
  return gatherFacts ?? policy !== 'explicit';
}
