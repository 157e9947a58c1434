// `runner explain`: what one variable is for one host, at each task of each play.
import { findPlayHosts } from '../../engine/play-hosts.ts';
import { RunnerError } from '../../errors/error.ts';
import type { Play } from '../../project/model.ts';
import { analyse } from '../../template/analyse.ts';
import { Template } from '../../values/markers.ts';
import { SecretSet } from '../../values/secret-set.ts';
import { drawingInto } from '../../values/secrets.ts';
import type { Value } from '../../values/value.ts';
import type { Definition } from '../survey/definitions.ts';
import { Knowledge } from '../survey/knowledge.ts';
import { localsOf } from '../survey/names.ts';
import type { Place, Survey } from '../survey/place.ts';
import { isSecret } from '../survey/secrecy.ts';
import { DIRECT, openStage, placesIn } from '../survey/walk.ts';
import { orUndefined, unknowable } from '../unknowable.ts';
import { templatesIn } from '../values.ts';

export interface Answer {
  readonly name: string;
  /** The variable's value, or an error that says why it cannot be known. */
  readonly value: Value | RunnerError;
  readonly isSecret: boolean;
  /** Definitions that outrank the winner under a condition that only a run can decide, highest first. */
  readonly rivals: readonly Definition[];
  readonly winner: Definition | undefined;
  readonly overridden: readonly Definition[];
  /** The variables that the winner's templates read. */
  readonly parts: readonly Answer[];
}

export interface Sighting {
  readonly playName: string;
  readonly place: Place;
  readonly answer: Answer;
}

/** The answer at every task that `isWanted`, in the order of a run. A play without tasks gives the answer at its start. */
export function* sightings(
  survey: Survey,
  plays: readonly Play[],
  name: string,
  isWanted: (place: Place) => boolean,
): Generator<Sighting> {
  const { run, findings, host } = survey;
  for (const play of plays) {
    const found = findings.attempt('error', play.at, () => findPlayHosts(play, run, (hosts) => [...hosts]));
    if (!found?.hosts.includes(host!)) continue;
    const stage = openStage(survey, play, [host!]);
    const start = { ...DIRECT, stage, task: play.gatherFacts };
    for (const place of play.sections.flat().length > 0 ? placesIn(stage) : [start]) {
      if (isWanted(place)) yield { playName: found.name, place, answer: answerAt(place, name, new Set([name])) };
    }
  }
}

/** `seen` has the names that the answer shows already, so that each is explained only once. */
function answerAt(place: Place, name: string, seen: Set<string>): Answer {
  const { stage, task } = place;
  const knowledge = new Knowledge(stage, task.context, stage.host, localsOf(task, place));
  const definitions = knowledge.definitions(name);
  const index = definitions.findIndex(({ conditional }) => !conditional);
  const winner = definitions[index];
  const drawn = new SecretSet();
  const value = drawingInto(drawn, () => valueOf(name, winner, knowledge));
  const news = readBy(winner).filter((part) => !seen.has(part));
  for (const part of news) seen.add(part);
  return {
    name,
    value,
    isSecret: drawn.size > 0 || isSecret(winner ?? { value: undefined, at: undefined }, knowledge, name),
    rivals: index === -1 ? definitions : definitions.slice(0, index),
    winner,
    overridden: index === -1 ? [] : definitions.slice(index + 1),
    parts: news.map((part) => answerAt(place, part, seen)),
  };
}

/** The winner's rendered value, assuming that no conditional definition overrides it. */
function valueOf(name: string, winner: Definition | undefined, knowledge: Knowledge): Value | RunnerError {
  try {
    if (winner?.isLate && winner.value === undefined) throw unknowable(`the result of ${winner.origin}`);
    const isRivalled = knowledge.definitions(name)[0]?.conditional === true;
    return knowledge.render(winner && isRivalled ? winner.value! : new Template(`{{ ${name} }}`));
  } catch (error) {
    if (error instanceof RunnerError) return error;
    throw error;
  }
}

function readBy(definition: Definition | undefined): string[] {
  const templates = [...templatesIn(definition?.value ?? null)];
  const uses = templates.flatMap((template) => orUndefined(() => analyse(template, 'value').variables) ?? []);
  return [...new Set(uses.map(({ name }) => name))];
}
