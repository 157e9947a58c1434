// A play's `vars_files`, whose names may differ from host to host.
import { RunnerError, withPosition } from '../errors/error.ts';
import type { FileReader } from '../files/reader.ts';
import { candidates, isFile } from '../files/search.ts';
import type { Layer } from '../inventory/layer.ts';
import type { Written } from '../project/model.ts';
import { readVariableFile } from '../files/variable-files.ts';
import { oneOrMany } from '../project/written.ts';
import type { TemplateEnvironment } from '../template/plugins.ts';
import { Templar } from '../template/templar.ts';
import { Template, UNDEFINED_VARIABLE } from '../values/markers.ts';
import { toText } from '../values/print.ts';
import { markVaulted } from '../values/secrets.ts';
import { Dict } from '../values/value.ts';
import type { Scope } from './scope.ts';

export function hasTemplatedName(varsFiles: Written | undefined): boolean {
  return oneOrMany(varsFiles).some((entry) => oneOrMany(entry).some(({ value }) => value instanceof Template));
}

/**
 * Loads the files in order; of a nested list, the first that exists. `scopeWith` gives the variables for a name, which
 * include the files before it. Until `isFinal`, a name may still be waiting for a fact or a host.
 */
export function loadVarsFiles(
  varsFiles: Written | undefined,
  folder: string,
  templates: TemplateEnvironment,
  scopeWith: (earlier: readonly Layer[]) => Scope,
  isFinal: boolean,
): Layer[] {
  const layers: Layer[] = [];
  for (const entry of oneOrMany(varsFiles)) {
    try {
      const path = firstExisting(entry, folder, () => new Templar(templates, scopeWith(layers), [folder]));
      if (path) {
        const dicts = withPosition(entry.at, () => dictsIn(templates.files, path));
        layers.push(...dicts.map((values) => ({ origin: 'vars_files', values })));
      } else {
        const hint = 'Ansible passes over it too. Remove the entry, or give a list of names of which one exists.';
        templates.warn({
          code: 'missing-vars-file',
          message: 'this file of variables does not exist',
          at: entry.at,
          hint,
        });
      }
    } catch (error) {
      if (isFinal || !(error instanceof RunnerError && error.code === UNDEFINED_VARIABLE)) throw error;
    }
  }
  return layers;
}

/** Here alone, Ansible takes a list of mappings too. */
function dictsIn(files: FileReader, path: string): Dict[] {
  const data = files.data(path);
  return Array.isArray(data) && data.every((item) => item instanceof Dict)
    ? data.map(markVaulted)
    : [readVariableFile(files, path)];
}

function firstExisting(entry: Written, folder: string, templar: () => Templar): string | undefined {
  for (const { value } of oneOrMany(entry)) {
    const name = toText(value instanceof Template ? templar().render(value) : value);
    const path = candidates([folder], 'vars', name).find(isFile);
    if (path) return path;
  }
  return undefined;
}
