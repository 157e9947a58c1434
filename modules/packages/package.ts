import { arg, defineModule, fail, type Data, type Host, type Task } from 'playbook-runner';
import { gatheredFact } from '../shared/facts.ts';
import { lendSurvey } from './manager/lent-survey.ts';
import { surveyHost } from './manager/survey.ts';

export default defineModule({
  name: 'package',
  summary: "Install, upgrade or remove packages with the host's own package manager.",
  args: {
    name: arg.data({ doc: 'A package or a list of them, as the manager spells them.' }),
    state: arg.string({ doc: 'present (the default), absent, or another that the manager knows, such as latest.' }),
    use: arg.string({ default: 'auto', doc: 'The module to run, such as apt or community.general.pacman.' }),
  },
  extraArgs: "Any argument of the manager's own module.",
  returns: { '*': "Whatever the manager's module returns." },
  notes: [
    'The manager is the first of: `use`, the variable `ansible_package_use`, the fact `pkg_mgr`, and what the host has.',
    'apt, dnf and yum are built in. Any other needs the collection that has its module.',
  ],
  example: `- package:
    name: [git, rsync]
    state: present`,
  // It only chooses a module, which sees to check mode.
  runsInCheckMode: true,
  async run({ name, state, use }, host, task) {
    const args = { name, state, ...Object.fromEntries(task.extraArgs) };
    const chosen = use === 'auto' ? configuredManager(host, task) : use;
    if (chosen) return task.call(chosen, args);
    const survey = await surveyHost(host, { capabilities: namesIn(name ?? task.extraArgs.get('pkg')) });
    if (!survey.manager) fail('Could not detect a package manager. Name its module with "use".');
    return lendSurvey(host, survey, () => task.call(survey.manager, args));
  },
});

function configuredManager(host: Host, task: Task): string | undefined {
  const choices = [task.variable('ansible_package_use'), gatheredFact(host, task, 'pkg_mgr')];
  return choices
    .map((choice) => choice?.toPlain())
    .find((choice): choice is string => typeof choice === 'string' && !['', 'auto', 'unknown'].includes(choice));
}

function namesIn(names: Data | undefined): string[] {
  const items = names?.items() ?? (names ? [names] : []);
  return items.flatMap((item) => item.toText().split(',')).map((name) => name.trim());
}
