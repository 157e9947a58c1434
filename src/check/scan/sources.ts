// The files on the controller that a task's argument names.
import { candidates, findFile, isFile } from '../../files/search.ts';
import type { Written } from '../../project/model.ts';
import { firstMatches, isFullyUnknown, namesOf, type ResolvedName } from './names.ts';
import type { TaskVisit } from './state.ts';

export interface SourceFiles {
  readonly name: ResolvedName;
  /** The matching files: empty if there is none, and undefined if the name could be anything. */
  readonly paths: readonly string[] | undefined;
}

/** `kind` is the subfolder that is tried first. */
export function sourcesOf(visit: TaskVisit, { value }: Written, kind: 'files' | 'templates' | 'vars'): SourceFiles[] {
  const { searchPath } = visit.task.context;
  return namesOf(visit, value).map((name) => {
    if (isFullyUnknown(name)) return { name, paths: undefined };
    if (name.kind === 'pattern') {
      // Patterns are matched only inside the project, since other folders differ from one controller to the next.
      const isInProject = (path: string): boolean => searchPath.some((folder) => path.startsWith(`${folder}/`));
      return { name, paths: firstMatches(candidates(searchPath, kind, name.text).filter(isInProject), isFile) };
    }
    const path = findFile(searchPath, kind, name.text);
    return { name, paths: path === undefined ? [] : [path] };
  });
}
