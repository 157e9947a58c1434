// What a manager's simulation is worth in a plan, where the packages or the indexes may not be known.
import type { Forecast } from 'playbook-runner';
import type { Command, Simulation } from '../manager/command.ts';
import type { Delta } from '../manager/deltas.ts';
import { aptSyntax, hasWildcard, named, rpmSyntax } from '../manager/entries.ts';
import type { Survey } from '../manager/survey.ts';
import { consultPackages, isAbout, PlannedPackages, unlistedPackages } from './model.ts';

/** A command's verb, and the entries after it. */
export function operandsOf({ words }: Command): [verb: string, ...entries: string[]] {
  const [verb = '', ...entries] = words.filter((word) => !word.startsWith('-'));
  return [verb, ...entries];
}

export function plannedSimulation(found: Simulation, command: Command, survey: Survey, forecast: Forecast): Simulation {
  const { doubtful, unknownIndexesAfter } = forecast.model(PlannedPackages);
  const [, ...entries] = operandsOf(command);
  const earlier = command.program === 'dnf' ? forecast.changedBy('package:*') : undefined;
  let simulation = earlier ? despitePlanned(found, command, survey, forecast) : found;
  const guess = simulation.rc !== 0 && unknownIndexesAfter ? namedDeltas(command, survey) : [];
  if (guess.length > 0) simulation = { ...simulation, rc: 0, deltas: guess, isGuess: true };
  // A package file that is only planned cannot be read.
  if (simulation.rc !== 0 && forecast.isDoubted) simulation = { ...simulation, isGuess: true };
  consultPackages(forecast);
  if (earlier) forecast.approximate(`dnf cannot be told what "${earlier}" would have changed`, earlier);
  // Something that the task names, and that is surely not as it should be, makes the change certain.
  const isNamed = ({ name }: Delta): boolean => entries.some((entry) => isAbout(entry, name));
  const wanted = simulation.deltas.filter(isNamed).map(({ name }) => forecast.unknownBy(`package:${name}`));
  const unsure = wanted.includes(undefined) ? undefined : (wanted[0] ?? [...doubtful.values()][0]);
  const task = unlistedPackages(forecast) ?? unsure;
  if (task) forecast.doubt(`it is not known which packages "${task}" leaves`, task);
  return simulation;
}

/** dnf has answered for the real database. What would have been done already is left out, and what it cannot know is guessed. */
function despitePlanned(simulation: Simulation, command: Command, survey: Survey, forecast: Forecast): Simulation {
  const versionOf = (name: string): string | null => survey.packages.find((one) => one.name === name)?.version ?? null;
  const deltas = simulation.deltas.filter(({ name, after }) => versionOf(name) !== after);
  const isMissed = ({ name }: Delta): boolean => !deltas.some((delta) => delta.name === name);
  // A name that dnf does not show is either virtual, or that of a package which only the plan has changed.
  const isPlanned = ({ name }: Delta): boolean => forecast.changedBy(`package:${name}`) !== undefined;
  const missed = simulation.rc === 0 ? namedDeltas(command, survey).filter(isMissed).filter(isPlanned) : [];
  const all = [...deltas, ...missed];
  return {
    ...simulation,
    deltas: all,
    isNeedless: simulation.rc === 0 && all.length === 0,
    isGuess: missed.length > 0,
  };
}

/** What the command does at least: the packages that it names come or go. */
function namedDeltas(command: Command, survey: Survey): Delta[] {
  const syntax = command.program === 'dnf' ? rpmSyntax : aptSyntax;
  const [verb, ...entries] = operandsOf(command);
  return entries.flatMap((text): Delta[] => {
    const entry = syntax.parse(text, survey);
    const installed = named(syntax, entry, survey);
    if (verb === 'remove')
      return installed.map(({ name, arch, version }) => ({ name, arch, before: version, after: null }));
    const isMissing =
      verb === 'install' &&
      installed.length === 0 &&
      !survey.provided.has(text) &&
      /^\w[^/]*$/.test(text) &&
      !hasWildcard(entry.name);
    return isMissing ? [{ name: entry.name, arch: '', before: null, after: entry.version ?? '*' }] : [];
  });
}
