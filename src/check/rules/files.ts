// The files on the controller that modules read.
import { isAbsolute } from 'node:path';
import { candidates, expandHome, isFile } from '../../files/search.ts';
import type { Written } from '../../project/model.ts';
import { missingFile } from '../../project/project.ts';
import type { Level } from '../../report/problem.ts';
import type { Use } from '../../template/analyse.ts';
import { DEFAULT_OPTIONS, withOptions } from '../../template/syntax/options.ts';
import { parseBoolean } from '../../values/boolean.ts';
import type { ResolvedName } from '../scan/names.ts';
import { levelAt, type TaskVisit } from '../scan/state.ts';
import { ScopeChanges } from '../scan/scope-changes.ts';
import { sourcesOf } from '../scan/sources.ts';
import { traitsAt } from '../scan/tasks.ts';
import { orUndefined } from '../unknowable.ts';
import { isConstant } from '../values.ts';
import type { GivenArguments } from './arguments.ts';
import type { TemplateRules } from './templates.ts';

type Kind = Parameters<typeof sourcesOf>[2];

export class FileRules {
  /** A task so far may have written files on the controller. */
  private mayHaveWritten = false;
  private readonly scopes = new ScopeChanges();

  constructor(private readonly templates: TemplateRules) {}

  /** Checks the files that the task names. Returns the variables that its template files read. */
  check(visit: TaskVisit, given: GivenArguments): Use[] {
    const { kind, args = [], isCommand, localIf = [] } = traitsAt(visit).readsLocalFile ?? {};
    const isLocal = localIf.every((test) => flag(given.named, test.flag, test.default) === test.is);
    if (!kind || given.isOpen || !isLocal) return [];
    const argument = args.map((name) => given.named.get(name)).find(Boolean);
    const written = isCommand ? firstWord(argument) : argument;
    if (!written || written.value === null) return [];
    return sourcesOf(visit, written, kind).flatMap(({ name, paths = [] }) => {
      if (paths.length === 0 && name.kind !== 'pattern') this.reportMissing(visit, name, kind, written);
      return kind === 'templates'
        ? paths.filter(isFile).flatMap((path) => this.checkTemplate(visit, name, path, given))
        : [];
    });
  }

  /** Called for each task that can change something, to note whether it may write files on the controller. */
  noteWrites(visit: TaskVisit): void {
    const { playScan, task } = visit;
    const { keywords } = task.context;
    const isLocal = (host: string | undefined): boolean =>
      playScan.variables.scope(task.context, host).find('ansible_connection')?.value === 'local';
    this.mayHaveWritten ||=
      traitsAt(visit).writesLocalFiles ||
      keywords.has('delegate_to') ||
      keywords.get('connection')?.value === 'local' ||
      (this.scopes.hasChanged(visit) && playScan.hosts.some(isLocal));
  }

  private checkTemplate(visit: TaskVisit, name: ResolvedName, path: string, { named }: GivenArguments): Use[] {
    const changes = [...named]
      .filter(([option]) => option.endsWith('_string'))
      .map(([option, { value }]) => [option, value] as const);
    const options = changes.length === 0 ? DEFAULT_OPTIONS : orUndefined(() => withOptions(DEFAULT_OPTIONS, changes));
    if (!options || !changes.every(([, value]) => isConstant(value))) return [];
    const level = name.kind === 'pattern' ? 'warning' : levelAt(visit);
    const uses = this.templates.file(path, { context: visit.task.context, level, taskAt: visit.task.at }, options);
    return name.kind === 'pattern' ? uses.filter(({ optional }) => optional) : uses;
  }

  private reportMissing(visit: TaskVisit, name: ResolvedName, kind: Kind, { at }: Written): void {
    const { searchPath } = visit.task.context;
    const path = expandHome(name.text);
    // A file outside the project may exist on the machine that runs the playbook, so it is not reported.
    if (isAbsolute(path) && !searchPath.some((folder) => path.startsWith(`${folder}/`))) return;
    const isSupplied = kind !== 'templates' && (visit.conditional || this.mayHaveWritten);
    if (name.kind !== 'written' && (isSupplied || visit.conditional)) return;
    const level: Level = name.kind === 'written' && !isSupplied ? levelAt(visit) : 'warning';
    visit.playScan.findings.add(level, missingFile(name.text, candidates(searchPath, kind, name.text), at));
  }
}

function flag(args: GivenArguments['named'], name: string, fallback: boolean): boolean | undefined {
  return parseBoolean(args.get(name)?.value ?? fallback);
}

function firstWord(written: Written | undefined): Written | undefined {
  const word = typeof written?.value === 'string' ? /^\s*([\w./-]+)(?:\s|$)/.exec(written.value)?.[1] : undefined;
  return word === undefined ? undefined : { ...written!, value: word };
}
