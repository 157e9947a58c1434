// The variables of `-e`.
import { resolve } from 'node:path';
import { UsageError, type Warn } from '../errors/error.ts';
import type { ProjectFiles } from '../files/project-files.ts';
import { expandHome } from '../files/search.ts';
import type { Layer } from '../inventory/layer.ts';
import { parseKeyValue } from '../values/key-value.ts';
import { authored } from '../values/markers.ts';
import { markVaulted } from '../values/secrets.ts';
import { Dict, type Value } from '../values/value.ts';

/** A layer for each `-e`, the last winning. */
export function readExtraVars(options: readonly string[], files: ProjectFiles, warn: Warn): Layer[] {
  return options
    .filter((option) => option.trim() !== '')
    .map((option) => {
      const values = readOption(option, files, warn) ?? new Dict();
      if (values instanceof Dict) return { origin: 'extra vars', values };
      throw new UsageError('bad-extra-vars', `--extra-vars must give a dict of variables`, {
        hint: `Write name=value, {"name": "value"} or @file.yml.`,
      });
    });
}

function readOption(option: string, files: ProjectFiles, warn: Warn): Value {
  if (option.startsWith('@')) return markVaulted(files.data(resolve(expandHome(option.slice(1)))));
  if (/^[[{]/.test(option)) return files.parse({ path: '<extra vars>', text: option });
  const { pairs, rest } = parseKeyValue(option);
  const problem = {
    code: 'bad-extra-vars',
    message: `--extra-vars has "${rest.trim()}", which is not name=value`,
    hint: `Put @ before a file's name. Quote a value with spaces twice: -e "name='two words'".`,
  };
  // As in Ansible, a path is an error, and any other stray text is passed over.
  if (/^[./]/.test(option)) throw new UsageError(problem.code, problem.message, problem);
  if (rest.trim() !== '') warn(problem);
  return new Dict(Array.from(pairs, ([name, text]) => [name, authored(text)]));
}
