// The task that gathers a play's facts.
import type { Warn } from '../errors/error.ts';
import type { Keyword } from './keywords.ts';
import type { Context, Task, Written } from './model.ts';
import type { Project } from './project.ts';
import { implicitTask } from './task.ts';
import { dictOf, whole } from './written.ts';

const GATHER_OPTIONS = [
  ['gather_subset', 'DEFAULT_GATHER_SUBSET'],
  ['gather_timeout', 'DEFAULT_GATHER_TIMEOUT'],
  ['fact_path', 'DEFAULT_FACT_PATH'],
] as const;

export function gatherTask(
  project: Project,
  own: ReadonlyMap<Keyword, Written>,
  context: Context,
  { at }: Written,
): Task {
  const { settings } = project;
  const options = GATHER_OPTIONS.flatMap(([name, setting]) => {
    const written = own.get(name) ?? whole(settings.value(setting) ?? null);
    if (written.value === null) return [];
    return [[name, name === 'gather_subset' ? subsetsOf(written, project.warn) : written] as const];
  });
  // Facts are gathered whatever the tags, unless the play itself has tags that leave it out.
  const tags = context.tags.length > 0 ? context.tags : [whole('always')];
  const args = dictOf(options, at).value;
  // Under a play's `run_once`, every host would get the first one's facts.
  const keywords = new Map([...context.keywords].filter(([name]) => name !== 'run_once'));
  return implicitTask(
    project,
    'Gathering Facts',
    'ansible.legacy.gather_facts',
    args,
    { ...context, keywords, tags },
    at,
  );
}

/** Unlike the module's argument, the play's keyword is not split at commas: Ansible takes it for one name to leave out. */
function subsetsOf(written: Written, warn: Warn): Written {
  const { value, at } = written;
  if (typeof value !== 'string' || !/^!.*,/.test(value)) return written;
  const message = `"${value}" is not a list, so the subset "min" is gathered and no other, as in Ansible`;
  warn({ code: 'bad-keyword', message, at, hint: 'Write the subsets as a YAML list.' });
  return { ...written, value: ['min'] };
}
