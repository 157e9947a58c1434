import { ParseError, RunnerError, withPosition, type Warn } from '../errors/error.ts';
import type { Span } from '../errors/source.ts';
import type { Settings } from '../config/settings.ts';
import type { FileReader } from '../files/reader.ts';
import type { Dict, Value } from '../values/value.ts';
import type { Additions, Context, PlayNode, Written } from './model.ts';
import type { ModuleLibrary } from './modules/library.ts';
import type { ProjectPlugins } from './plugins.ts';

/** What loading needs from the outside. */
export interface Project {
  readonly files: FileReader;
  readonly settings: Settings;
  readonly modules: ModuleLibrary;
  readonly plugins: ProjectPlugins;
  /** The folder of the roles that come with runner. */
  readonly shippedRoles: string;
  readonly warn: Warn;
  /** Renders what must be known before any host is, such as the name of an imported file. */
  renderEarly(written: Written, context: Context, play: PlaySoFar): Value;
  /** Set by `runner check`: it is called for each mistake, and loading goes on. `lost` is the node that had to be left out. */
  readonly tolerate?: (error: RunnerError, lost?: Written) => void;
  /** Set by `runner check`, for which one load of a file of handlers can serve every use of its role. */
  readonly shareHandlers?: ((path: string, load: () => PlayNode[]) => PlayNode[]) | undefined;
}

/** The part of a play that names of imports may draw on. */
export interface PlaySoFar {
  readonly vars: Dict;
  readonly varsFiles: Written | undefined;
  readonly additions: Additions;
}

/** A load of tasks into one play. */
export interface Loading {
  readonly project: Project;
  readonly play: PlaySoFar;
}

export type Render = (written: Written) => Written;

/** Renders names with what a play knows before it has any host. */
export function earlyRender({ project, play }: Loading, context: Context): Render {
  return (written) => ({ ...written, value: project.renderEarly(written, context, play) });
}

/** Loads each item into any number of results. Errors get the item's position if they have none. */
export function loadEach<T>(project: Project, items: readonly Written[], load: (item: Written) => readonly T[]): T[] {
  return items.flatMap((item) => {
    try {
      return withPosition(item.at, () => load(item));
    } catch (error) {
      if (!project.tolerate || !(error instanceof RunnerError)) throw error;
      project.tolerate(error, item);
      return [];
    }
  });
}

/** Reports an error that does not prevent loading the node: it is thrown, unless the project tolerates errors. */
export function throwOrTolerate(project: Project, error: unknown): void {
  if (!project.tolerate || !(error instanceof RunnerError)) throw error;
  project.tolerate(error);
}

/** The same error, with the exit code of a playbook that is not valid. */
export function asParseError(error: unknown): unknown {
  return error instanceof RunnerError ? new ParseError(error.code, error.message, error) : error;
}

export function missingFile(name: string, tried: readonly string[], at: Span | undefined, guess?: string): RunnerError {
  return new RunnerError('missing-file', `Could not find or access '${name}'`, {
    at,
    hint: `${guess ? `${guess} ` : ''}Looked for: ${[...new Set(tried)].join(', ')}`,
  });
}
