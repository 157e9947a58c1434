// The variables that tasks set: `register`, `set_fact` and `include_vars`.
import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { isFile, isFolder, listFolder } from '../../files/search.ts';
import { readVariableFile } from '../../files/variable-files.ts';
import { registerOf } from '../../project/register.ts';
import { membersOf, sourceText, whole } from '../../project/written.ts';
import { authored } from '../../values/markers.ts';
import type { Dict } from '../../values/value.ts';
import { orUndefined } from '../unknowable.ts';
import type { Definition, Assignments } from './definitions.ts';
import { StaticVariables } from './static-variables.ts';
import { nameOf } from './names.ts';
import { levelAt, type TaskVisit } from './state.ts';
import { isSecret } from './secrecy.ts';
import { sourcesOf, type SourceFiles } from './sources.ts';
import { argumentsOf, traitsAt } from './tasks.ts';

/** Records the variables that a task sets, for the tasks after it. A skipped task still registers its result. */
export function recordAssignments(visit: TaskVisit, isSkipped: boolean): void {
  const { task, conditional } = visit;
  const sets = !isSkipped && traitsAt(visit).sets;
  if (sets === 'arguments') recordFacts(visit);
  if (sets === 'files') recordVarsFiles(visit);
  const { names, projections } = registerOf(task);
  for (const name of names) {
    const at = projections.get(name)?.keyAt ?? task.context.keywords.get('register')!.at;
    visit.playScan.runtimeVars.add('set', name, { origin: 'register', at, value: undefined, conditional });
  }
}

function recordFacts(visit: TaskVisit): void {
  const { playScan, task, conditional, locals } = visit;
  const { named, computed } = argumentsOf(task);
  if (computed.length > 0) playScan.findings.hasUnknownVariables = true;
  const definitions = [...named]
    .filter(([name]) => name !== 'cacheable')
    .map(([name, { value, keyAt }]) => {
      const staticVars = new StaticVariables(playScan, task.context, playScan.hosts[0], locals);
      const known = playScan.host === undefined || task.loop ? undefined : staticVars.known(value);
      const secret = known !== undefined && isSecret({ value, at: keyAt }, staticVars);
      return [name, { origin: 'set_fact', at: keyAt, value: known, conditional, isSecret: secret }] as const;
    });
  for (const [name, definition] of definitions) recordName(visit, 'set', name, definition);
}

function recordVarsFiles(visit: TaskVisit): void {
  const { playScan, task } = visit;
  const { named } = argumentsOf(task, 'file', ['dir', 'name', 'depth', 'files_matching', 'ignore_files']);
  const written = named.get('file') ?? named.get('dir');
  const under = sourceText(named.get('name')?.value ?? null);
  if (under) {
    const definition = { origin: 'include_vars', at: named.get('name')!.at, value: undefined };
    return recordName(visit, 'included', under, { ...definition, conditional: visit.conditional });
  }
  const sources = written ? sourcesOf(visit, written, 'vars') : [];
  const isUnknown = ({ name, paths }: SourceFiles): boolean => !paths?.length && name.kind !== 'written';
  if (sources.every(isUnknown)) playScan.findings.hasUnknownVariables = true;
  for (const { name, paths = [] } of sources) {
    const isSure = name.kind !== 'pattern' && named.size === 1 && playScan.host !== undefined;
    const level = name.kind === 'pattern' || named.has('dir') ? 'warning' : levelAt(visit);
    for (const path of playScan.findings.attempt(level, written?.at, () => paths.flatMap(filesAt)) ?? []) {
      const read = (): Dict => readVariableFile(playScan.project.files, path);
      // A pattern may also fit files that hold something else.
      const values = playScan.findings.loading(
        level,
        written?.at,
        name.kind === 'pattern' ? () => orUndefined(read) : read,
      );
      for (const [key, { value, keyAt }] of values ? membersOf(whole(values), 'variables') : []) {
        const conditional = visit.conditional || !isSure;
        visit.playScan.runtimeVars.add('included', key, { origin: 'include_vars', at: keyAt, value, conditional });
      }
    }
  }
}

function recordName(visit: TaskVisit, rank: keyof Assignments, name: string, definition: Definition): void {
  if (!name.includes('{{')) return visit.playScan.runtimeVars.add(rank, name, definition);
  const { playScan, task, locals } = visit;
  const pattern = nameOf(authored(name), new StaticVariables(playScan, task.context, playScan.hosts[0], locals));
  if (pattern?.kind === 'worked-out') visit.playScan.runtimeVars.add(rank, pattern.text, definition);
  else if (pattern && /\w/.test(pattern.text)) playScan.runtimeVars.patterns.add(pattern.text);
  else playScan.findings.hasUnknownVariables = true;
}

function filesAt(path: string): string[] {
  if (!isFolder(path)) return [path];
  return listFolder(path)
    .map((name) => join(path, name))
    .flatMap((child) =>
      lstatSync(child).isDirectory() || (/\.(ya?ml|json)$/.test(child) && isFile(child)) ? filesAt(child) : [],
    );
}
