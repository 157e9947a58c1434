import { readdirSync, statSync } from 'node:fs';
import { basename, extname, join } from 'node:path';
import { arg, Data, defineModule, fail, pythonRegex, type ArgsOf, type Task } from 'playbook-runner';

const args = {
  free_form: arg.string({ doc: 'The file, when it follows the name of the module.' }),
  file: arg.string({ doc: 'A YAML or JSON file, sought in `vars/` first.' }),
  dir: arg.string({ doc: 'A folder whose files are read in the order of their names.' }),
  name: arg.string({ doc: 'Put everything under this one variable.' }),
  depth: arg.int({ default: 0, doc: 'How many levels of `dir` to read; 0 for all.' }),
  files_matching: arg.string({ doc: 'Read only files whose names match this regular expression.' }),
  ignore_files: arg.data({
    doc: 'Regular expressions for the ends of names to leave out: a list, or text with spaces between them.',
  }),
  extensions: arg.list(arg.string(), { default: ['json', 'yaml', 'yml'], doc: 'The extensions to read in `dir`.' }),
  ignore_unknown_extensions: arg.bool({ default: false, doc: 'Pass over other files in `dir`, and do not fail.' }),
  hash_behaviour: arg.choice(['replace', 'merge'], {
    doc: 'Whether a dict is merged into a variable of the same name.',
  }),
};

export default defineModule({
  name: 'include_vars',
  summary: "Load the host's variables from files on the controller.",
  args,
  freeForm: 'free_form',
  exclusive: [['free_form', 'file', 'dir']],
  oneOf: [['file', 'dir', 'free_form']],
  returns: { ansible_included_var_files: 'The files that were read.' },
  notes: ['With file, the arguments that are for dir have no effect. Ansible fails.'],
  example: '- include_vars: "{{ ansible_facts.os_family }}.yml"',
  pure: true,
  setsVariables: true,
  async run(given, _host, task) {
    const found = find((given.dir ?? given.file ?? given.free_form!).replace(/\n+$/, ''), task);
    const paths = given.dir === undefined ? [found] : filesIn(found, given);
    // As in Ansible, the files of a folder replace each other's variables, whatever `hash_behaviour` says.
    let loaded = Data.of({});
    for (const path of paths) loaded = combine(loaded, await task.rendering(() => task.readVariables(path)), false);
    let variables = given.name ? Data.of({ [given.name]: loaded }) : loaded;
    if (given.hash_behaviour === 'merge') {
      const present = await task.rendering(() =>
        variables.entries()!.map(([name]) => [name, task.variable(name)] as const),
      );
      variables = combine(Data.of(new Map(present)), variables, true);
    }
    return { result: { ansible_included_var_files: paths }, effects: [{ type: 'included-variables', variables }] };
  },
});

/** Unlike a missing source of `copy`, this is a failure that `failed_when` can excuse. */
function find(name: string, task: Task): string {
  try {
    return task.findFile(name, 'vars');
  } catch (error) {
    const { message, hint } = error as Error & { hint?: string };
    return fail(hint ? `${message}. ${hint}` : message, { ansible_included_var_files: [], ansible_facts: {} });
  }
}

function combine(below: Data | undefined, above: Data, deeply: boolean): Data {
  const [lower, upper] = [below?.entries(), above.entries()];
  if (!lower?.length || !upper) return above;
  const members = new Map(lower);
  for (const [name, value] of upper) members.set(name, deeply ? combine(members.get(name), value, true) : value);
  return Data.of(members);
}

/** Folder by folder, in the order of their whole paths. */
function filesIn(top: string, given: ArgsOf<typeof args>): string[] {
  if (!isFolder(top)) fail(`${top} is not a folder`);
  return foldersFrom(top, given.depth > 0 ? given.depth : Infinity)
    .sort()
    .flatMap((folder) => pathsIn(folder).filter((path) => !isFolder(path) && isWanted(path, given)));
}

function foldersFrom(top: string, levels: number): string[] {
  const below = levels > 1 ? pathsIn(top).filter(isFolder) : [];
  return [top, ...below.flatMap((folder) => foldersFrom(folder, levels - 1))];
}

function pathsIn(folder: string): string[] {
  return readdirSync(folder)
    .sort()
    .map((name) => join(folder, name));
}

function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

function isWanted(path: string, given: ArgsOf<typeof args>): boolean {
  const name = basename(path);
  const ignored =
    given.ignore_files?.items()?.map((item) => item.toText()) ?? given.ignore_files?.toText().match(/\S+/g) ?? [];
  if (given.files_matching !== undefined && !pythonRegex(given.files_matching).search(name)) return false;
  if (ignored.some((ending) => pythonRegex(`${ending}$`).search(name))) return false;
  if (given.extensions.includes(extname(name).slice(1))) return true;
  if (given.ignore_unknown_extensions) return false;
  return fail(`${path} has none of the extensions ${given.extensions.join(', ')}; see ignore_unknown_extensions`);
}
