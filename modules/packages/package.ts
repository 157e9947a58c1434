import { arg, defineModule, defineStage, fail, type Data, type Reader, type Task } from 'playbook-runner';
import { gatheredFact } from '../shared/facts.ts';
import { surveyHost } from './manager/survey.ts';

export default defineModule({
  name: 'package',
  manages: 'package',
  summary: "Install, upgrade or remove packages with the host's own package manager.",
  args: {
    name: arg.data({ doc: 'A package or a list of them, as the manager spells them.' }),
    state: arg.string({ doc: 'present (the default), absent, or another that the manager knows, such as latest.' }),
    use: arg.string({ default: 'auto', doc: 'The module to run, such as apt or community.general.apk.' }),
  },
  extraArgs: "Any argument of the manager's own module.",
  returns: { '*': "Whatever the manager's module returns." },
  notes: [
    'The manager is the first of: `use`, the variable `ansible_package_use`, the fact `pkg_mgr`, and what the host has.',
    'apt, dnf, yum, pacman and zypper are built in. Any other needs the collection that has its module.',
  ],
  example: `- package:
    name: [git, rsync]
    state: present`,
  async read({ use }, host, task) {
    const module = use === 'auto' ? await task.rendering(() => configuredManager(host, task)) : use;
    // Reading here, on apt's behalf, lets the items of a loop share one query.
    const shared = module === 'apt' && !host.forecast ? await surveyHost(host, { database: 'dpkg' }) : undefined;
    return { module, shared };
  },
  plan({ name, state }, { module, shared }, task) {
    const args = { name, state, ...Object.fromEntries(task.extraArgs) };
    const detect = defineStage({
      slow: true,
      read: (host) => surveyHost(host, { capabilities: namesIn(name ?? task.extraArgs.get('pkg')) }),
      plan(survey) {
        if (!survey.manager) fail('Could not detect a package manager. Name its module with "use".');
        // The manager's module starts from this survey, so detecting the manager costs no round trip.
        return { changes: [], next: { module: survey.manager, args, shared: survey } };
      },
    });
    return { changes: [], next: module ? { module, args, shared } : detect };
  },
});

function configuredManager(host: Reader, task: Task): string | undefined {
  const choices = [task.variable('ansible_package_use'), gatheredFact(host, task, 'pkg_mgr')];
  return choices
    .map((choice) => choice?.toPlain())
    .find((choice): choice is string => typeof choice === 'string' && !['', 'auto', 'unknown'].includes(choice));
}

function namesIn(names: Data | undefined): string[] {
  const items = names?.items() ?? (names ? [names] : []);
  return items.flatMap((item) => item.toText().split(',')).map((name) => name.trim());
}
