// The variables that tasks set: `register`, `set_fact` and `include_vars`.
import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { isFile, isFolder, listFolder } from '../../files/search.ts';
import { readVariableFile } from '../../files/variable-files.ts';
import { membersOf, sourceText, whole } from '../../project/written.ts';
import { authored } from '../../values/markers.ts';
import type { Dict } from '../../values/value.ts';
import { orUndefined } from '../unknowable.ts';
import type { Definition, Made } from './definitions.ts';
import { Knowledge } from './knowledge.ts';
import { nameOf } from './names.ts';
import { levelAt, type Place } from './place.ts';
import { isSecret } from './secrecy.ts';
import { sourcesOf, type Source } from './sources.ts';
import { argumentsOf, runsModule } from './tasks.ts';

/** Records the variables that a task sets, for the tasks after it. A skipped task still registers its result. */
export function recordAssignments(place: Place, isSkipped: boolean): void {
  const { task, conditional } = place;
  if (!isSkipped && runsModule(task, 'set_fact')) learnFacts(place);
  if (!isSkipped && runsModule(task, 'include_vars')) learnFiles(place);
  const register = task.context.keywords.get('register');
  const name = register && sourceText(register.value);
  if (name)
    place.stage.setters.add('set', name, { origin: 'register', at: register.at, value: undefined, conditional });
}

function learnFacts(place: Place): void {
  const { stage, task, conditional, locals } = place;
  const { named, computed } = argumentsOf(task);
  if (computed.length > 0) stage.findings.hasBlindSpots = true;
  const definitions = [...named]
    .filter(([name]) => name !== 'cacheable')
    .map(([name, { value, keyAt }]) => {
      const knowledge = new Knowledge(stage, task.context, stage.hosts[0], locals);
      const known = stage.host === undefined || task.loop ? undefined : knowledge.known(value);
      const secret = known !== undefined && isSecret({ value, at: keyAt }, knowledge);
      return [name, { origin: 'set_fact', at: keyAt, value: known, conditional, isSecret: secret }] as const;
    });
  for (const [name, definition] of definitions) learnName(place, 'set', name, definition);
}

function learnFiles(place: Place): void {
  const { stage, task } = place;
  const { named } = argumentsOf(task, 'file', ['dir', 'name', 'depth', 'files_matching', 'ignore_files']);
  const written = named.get('file') ?? named.get('dir');
  const under = sourceText(named.get('name')?.value ?? null);
  if (under) {
    const definition = { origin: 'include_vars', at: named.get('name')!.at, value: undefined };
    return learnName(place, 'included', under, { ...definition, conditional: place.conditional });
  }
  const sources = written ? sourcesOf(place, written, 'vars') : [];
  const isBlind = ({ name, paths }: Source): boolean => !paths?.length && name.kind !== 'written';
  if (sources.every(isBlind)) stage.findings.hasBlindSpots = true;
  for (const { name, paths = [] } of sources) {
    const isSure = name.kind !== 'pattern' && named.size === 1 && stage.host !== undefined;
    const level = name.kind === 'pattern' || named.has('dir') ? 'warning' : levelAt(place);
    for (const path of stage.findings.attempt(level, written?.at, () => paths.flatMap(filesAt)) ?? []) {
      const read = (): Dict => readVariableFile(stage.project.files, path);
      // A pattern may also fit files that hold something else.
      const values = stage.findings.loading(
        level,
        written?.at,
        name.kind === 'pattern' ? () => orUndefined(read) : read,
      );
      for (const [key, { value, keyAt }] of values ? membersOf(whole(values), 'variables') : []) {
        const conditional = place.conditional || !isSure;
        place.stage.setters.add('included', key, { origin: 'include_vars', at: keyAt, value, conditional });
      }
    }
  }
}

function learnName(place: Place, rank: keyof Made, name: string, definition: Definition): void {
  if (!name.includes('{{')) return place.stage.setters.add(rank, name, definition);
  const { stage, task, locals } = place;
  const pattern = nameOf(authored(name), new Knowledge(stage, task.context, stage.hosts[0], locals));
  if (pattern?.kind === 'worked-out') place.stage.setters.add(rank, pattern.text, definition);
  else if (pattern && /\w/.test(pattern.text)) stage.setters.patterns.add(pattern.text);
  else stage.findings.hasBlindSpots = true;
}

function filesAt(path: string): string[] {
  if (!isFolder(path)) return [path];
  return listFolder(path)
    .map((name) => join(path, name))
    .flatMap((child) =>
      lstatSync(child).isDirectory() || (/\.(ya?ml|json)$/.test(child) && isFile(child)) ? filesAt(child) : [],
    );
}
