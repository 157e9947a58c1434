// The files on the controller that modules read.
import { isAbsolute } from 'node:path';
import { candidates, expandHome, isFile } from '../../files/search.ts';
import type { Written } from '../../project/model.ts';
import { missingFile } from '../../project/project.ts';
import type { Level } from '../../report/problem.ts';
import type { Use } from '../../template/analyse.ts';
import { DEFAULT_OPTIONS, withOptions } from '../../template/syntax/options.ts';
import { parseBoolean } from '../../values/boolean.ts';
import type { Name } from '../survey/names.ts';
import { levelAt, type Place } from '../survey/place.ts';
import { ScopeWatch } from '../survey/scope-watch.ts';
import { sourcesOf } from '../survey/sources.ts';
import { runsModule } from '../survey/tasks.ts';
import { orUndefined } from '../unknowable.ts';
import { isConstant } from '../values.ts';
import type { Given } from './arguments.ts';
import type { TemplateRules } from './templates.ts';

type Kind = Parameters<typeof sourcesOf>[2];

/** By module: the subfolder, and the argument that names a file on the controller, if one does. */
const READERS: Readonly<Record<string, readonly [Kind, (args: Given['named']) => Written | undefined]>> = {
  template: ['templates', (args) => args.get('src')],
  include_vars: ['vars', (args) => args.get('file') ?? args.get('free_form') ?? args.get('dir')],
  copy: ['files', (args) => (flag(args, 'remote_src', false) === false ? args.get('src') : undefined)],
  assemble: ['files', (args) => (flag(args, 'remote_src', true) === false ? args.get('src') : undefined)],
  unarchive: [
    'files',
    (args) => (flag(args, 'remote_src', false) === false && flag(args, 'copy', true) ? args.get('src') : undefined),
  ],
  script: ['files', (args) => firstWord(args.get('free_form') ?? args.get('cmd'))],
};

export class FileRules {
  /** A task so far may have written files on the controller. */
  private mayHaveWritten = false;
  private readonly scopes = new ScopeWatch();

  constructor(private readonly templates: TemplateRules) {}

  /** Checks the files that the task names. Returns the variables that its template files read. */
  check(place: Place, given: Given): Use[] {
    const [kind, pick] = Object.entries(READERS).find(([name]) => runsModule(place.task, name))?.[1] ?? [];
    const written = given.isOpen ? undefined : pick?.(given.named);
    if (!kind || !written || written.value === null) return [];
    return sourcesOf(place, written, kind).flatMap(({ name, paths = [] }) => {
      if (paths.length === 0 && name.kind !== 'pattern') this.reportMissing(place, name, kind, written);
      return kind === 'templates'
        ? paths.filter(isFile).flatMap((path) => this.checkTemplate(place, name, path, given))
        : [];
    });
  }

  /** Called for each task that can change something, to note whether it may write files on the controller. */
  noteWork(place: Place): void {
    const { stage, task } = place;
    const { keywords } = task.context;
    const isLocal = (host: string | undefined): boolean =>
      stage.variables.scope(task.context, host).find('ansible_connection')?.value === 'local';
    this.mayHaveWritten ||=
      runsModule(task, 'fetch') ||
      keywords.has('delegate_to') ||
      keywords.get('connection')?.value === 'local' ||
      (this.scopes.hasChanged(place) && stage.hosts.some(isLocal));
  }

  private checkTemplate(place: Place, name: Name, path: string, { named }: Given): Use[] {
    const changes = [...named]
      .filter(([option]) => option.endsWith('_string'))
      .map(([option, { value }]) => [option, value] as const);
    const options = changes.length === 0 ? DEFAULT_OPTIONS : orUndefined(() => withOptions(DEFAULT_OPTIONS, changes));
    if (!options || !changes.every(([, value]) => isConstant(value))) return [];
    const level = name.kind === 'pattern' ? 'warning' : levelAt(place);
    const uses = this.templates.file(path, { context: place.task.context, level, taskAt: place.task.at }, options);
    return name.kind === 'pattern' ? uses.filter(({ optional }) => optional) : uses;
  }

  private reportMissing(place: Place, name: Name, kind: Kind, { at }: Written): void {
    const { searchPath } = place.task.context;
    const path = expandHome(name.text);
    // A file outside the project may exist on the machine that runs the playbook, so it is not reported.
    if (isAbsolute(path) && !searchPath.some((folder) => path.startsWith(`${folder}/`))) return;
    const isSupplied = kind !== 'templates' && (place.conditional || this.mayHaveWritten);
    if (name.kind !== 'written' && (isSupplied || place.conditional)) return;
    const level: Level = name.kind === 'written' && !isSupplied ? levelAt(place) : 'warning';
    place.stage.findings.add(level, missingFile(name.text, candidates(searchPath, kind, name.text), at));
  }
}

function flag(args: Given['named'], name: string, fallback: boolean): boolean | undefined {
  return parseBoolean(args.get(name)?.value ?? fallback);
}

function firstWord(written: Written | undefined): Written | undefined {
  const word = typeof written?.value === 'string' ? /^\s*([\w./-]+)(?:\s|$)/.exec(written.value)?.[1] : undefined;
  return word === undefined ? undefined : { ...written!, value: word };
}
