// The files on the controller that a task's argument names.
import { candidates, findFile, isFile } from '../../files/search.ts';
import type { Written } from '../../project/model.ts';
import { firstMatches, isShapeless, namesOf, type Name } from './names.ts';
import type { Place } from './place.ts';

export interface Source {
  readonly name: Name;
  /** Empty if there is no such file. Undefined if it could be any. */
  readonly paths: readonly string[] | undefined;
}

/** `kind` is the subfolder that is tried first. */
export function sourcesOf(place: Place, { value }: Written, kind: 'files' | 'templates' | 'vars'): Source[] {
  const { searchPath } = place.task.context;
  return namesOf(place, value).map((name) => {
    if (isShapeless(name)) return { name, paths: undefined };
    if (name.kind === 'pattern') {
      // The controller's other folders are not the project's to answer for.
      const isInProject = (path: string): boolean => searchPath.some((folder) => path.startsWith(`${folder}/`));
      return { name, paths: firstMatches(candidates(searchPath, kind, name.text).filter(isInProject), isFile) };
    }
    const path = findFile(searchPath, kind, name.text);
    return { name, paths: path === undefined ? [] : [path] };
  });
}
