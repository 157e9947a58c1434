// `validate_argspec`: a play checks its variables against a specification in the file NAME.meta.yml beside its playbook.
import { ParseError } from '../errors/error.ts';
import { isFile } from '../files/search.ts';
import { OMIT } from '../values/markers.ts';
import { toText } from '../values/print.ts';
import { Dict, type Value } from '../values/value.ts';
import type { Keyword } from './keywords.ts';
import type { Context, Task, Written } from './model.ts';
import type { Project, Render } from './project.ts';
import { implicitTask } from './task.ts';
import { whole, wrongShape } from './written.ts';

/** The task that does the checking, if the play asks for it. */
export function argumentValidation(
  project: Project,
  own: ReadonlyMap<Keyword, Written>,
  context: Context,
  render: Render,
): Task[] {
  const written = own.get('validate_argspec');
  const asked = written && render(written);
  if (!asked?.at || asked.value === false || asked.value === '' || asked.value === OMIT) return [];
  const { at } = asked;
  if (asked.value !== true && typeof asked.value !== 'string')
    throw wrongShape(asked, '"validate_argspec"', 'true, false or the name of a specification');
  const named = asked.value === true ? own.get('name') : asked;
  if (!named) {
    const hint = 'Give the play a name, or give "validate_argspec" the name of a specification.';
    throw new ParseError('missing-argument-spec', 'this play has no name to find its specification by', { at, hint });
  }
  const name = toText(render(named).value);

  const extensions = project.settings.get('YAML_FILENAME_EXTENSIONS');
  const playbook = at.file.path;
  const stem = playbook.slice(0, playbook.length - (extensions.find((one) => playbook.endsWith(one))?.length ?? 0));
  const path = [...extensions, ''].map((extension) => `${stem}.meta${extension}`).find(isFile);
  const member = (owner: Value | undefined, key: string): Value | undefined =>
    owner instanceof Dict ? owner.get(key) : undefined;
  const options = path && ['argument_specs', name, 'options'].reduce(member, project.files.data(path));
  if (!(options instanceof Dict)) {
    const hint = `Write it in ${path ?? `${stem}.meta.yml`}, under "argument_specs", "${name}" and "options".`;
    throw new ParseError('missing-argument-spec', `there is no argument specification "${name}"`, { at, hint });
  }
  const tags = context.tags.length > 0 ? context.tags : [whole('always')];
  const [title, args] = [`Validating arguments against arg spec ${name}`, Dict.of({ argument_spec: options })];
  return [implicitTask(project, title, 'ansible.builtin.validate_argument_spec', args, { ...context, tags }, at)];
}
