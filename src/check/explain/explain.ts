// `runner explain`: what one variable is for one host, at each task of each play.
import { findPlayHosts } from '../../engine/play-hosts.ts';
import { resultOrError, RunnerError } from '../../errors/error.ts';
import type { Play } from '../../project/model.ts';
import { analyse } from '../../template/analyse.ts';
import { Template } from '../../values/markers.ts';
import { SecretSet } from '../../values/secret-set.ts';
import { collectingSecrets } from '../../values/secrets.ts';
import type { Value } from '../../values/value.ts';
import type { Definition } from '../scan/definitions.ts';
import { StaticVariables } from '../scan/static-variables.ts';
import { localsOf } from '../scan/names.ts';
import type { TaskVisit, ProjectScan } from '../scan/state.ts';
import { isSecret } from '../scan/secrecy.ts';
import { DIRECT, startPlayScan, visitTasks } from '../scan/walk.ts';
import { orUndefined, unknowable } from '../unknowable.ts';
import { templatesIn } from '../values.ts';

export interface Answer {
  readonly name: string;
  /** The variable's value, or an error that says why it cannot be known. */
  readonly value: Value | RunnerError;
  readonly isSecret: boolean;
  /** Definitions that outrank the winner under a condition that only a run can decide, highest first. */
  readonly conditionals: readonly Definition[];
  readonly winner: Definition | undefined;
  readonly overridden: readonly Definition[];
  /** The variables that the winner's templates read. */
  readonly parts: readonly Answer[];
}

export interface TaskAnswer {
  readonly playName: string;
  readonly visit: TaskVisit;
  readonly answer: Answer;
}

/** The answer at every task that `isWanted`, in the order of a run. A play without tasks gives the answer at its start. */
export function* answersByTask(
  scan: ProjectScan,
  plays: readonly Play[],
  name: string,
  isWanted: (visit: TaskVisit) => boolean,
): Generator<TaskAnswer> {
  const { run, findings, host } = scan;
  for (const play of plays) {
    const found = findings.attempt('error', play.at, () => findPlayHosts(play, run, (hosts) => [...hosts]));
    if (!found?.hosts.includes(host!)) continue;
    const playScan = startPlayScan(scan, play, [host!]);
    const start = { ...DIRECT, playScan, task: play.gatherFacts };
    for (const visit of play.sections.flat().length > 0 ? visitTasks(playScan) : [start]) {
      if (isWanted(visit)) yield { playName: found.name, visit, answer: answerAt(visit, name, new Set([name])) };
    }
  }
}

/** `seen` has the names that the answer shows already, so that each is explained only once. */
function answerAt(visit: TaskVisit, name: string, seen: Set<string>): Answer {
  const { playScan, task } = visit;
  const staticVars = new StaticVariables(playScan, task.context, playScan.host, localsOf(task, visit));
  const definitions = staticVars.definitions(name);
  const index = definitions.findIndex(({ conditional }) => !conditional);
  const winner = definitions[index];
  const collected = new SecretSet();
  const value = collectingSecrets(collected, () => valueOf(name, winner, staticVars));
  const unseen = readBy(winner).filter((part) => !seen.has(part));
  for (const part of unseen) seen.add(part);
  return {
    name,
    value,
    isSecret: collected.size > 0 || isSecret(winner ?? { value: undefined, at: undefined }, staticVars, name),
    conditionals: index === -1 ? definitions : definitions.slice(0, index),
    winner,
    overridden: index === -1 ? [] : definitions.slice(index + 1),
    parts: unseen.map((part) => answerAt(visit, part, seen)),
  };
}

/** The winner's rendered value, assuming that no conditional definition overrides it. */
function valueOf(name: string, winner: Definition | undefined, staticVars: StaticVariables): Value | RunnerError {
  return resultOrError(() => {
    if (winner?.isRuntime && winner.value === undefined) throw unknowable(`the result of ${winner.origin}`);
    const mayBeOverridden = staticVars.definitions(name)[0]?.conditional === true;
    return staticVars.render(winner && mayBeOverridden ? winner.value! : new Template(`{{ ${name} }}`));
  });
}

export function readBy(definition: Definition | undefined): string[] {
  const templates = [...templatesIn(definition?.value ?? null)];
  const uses = templates.flatMap((template) => orUndefined(() => analyse(template, 'value').variables) ?? []);
  return [...new Set(uses.map(({ name }) => name))];
}
