import { defineModule, defineStage, fail, type Output, type Plan, type Stage, type Task } from 'playbook-runner';
import { cache } from '../manager/cache.ts';
import type { Command } from '../manager/command.ts';
import { simulate } from '../manager/simulate.ts';
import { checkEntry } from '../manager/entries.ts';
import { describeDeltas, type Delta } from '../manager/deltas.ts';
import { surveyHost, type Survey } from '../manager/survey.ts';
import { planTransaction } from '../manager/transaction.ts';
import { dnfArgs, globalFlags, type DnfArgs } from './arguments.ts';
import { readGroups, recordChanges, type Group } from './groups.ts';
import { list } from './list.ts';
import { chooseCommands, requestedNames } from './select.ts';

export default defineModule({
  name: 'dnf',
  manages: 'package',
  summary: 'Install, upgrade or remove packages on Fedora, RHEL and their kin. Also named dnf5 and yum.',
  args: dnfArgs,
  exclusive: [
    ['name', 'list'],
    ['best', 'nobest'],
  ],
  returns: {
    results: 'A line for each package, such as `Installed: git-2.43.5-1.el9.x86_64`; with `list`, a dict for each.',
    failures: 'On failure, the entries that are not offered.',
    rc: '0, or 1 on failure.',
  },
  notes: [
    "It runs the host's dnf5, dnf or yum command, and not a Python library.",
    'dnf simulates first, unless a group is named, and is not run if it has nothing to do.',
    "Adding or removing only a group's record counts as a change, which Ansible does not always report.",
    'With `latest`, new packages are installed in one transaction and the others upgraded in a second.',
    '`results` has only the packages, groups and modules that came or went, without remarks such as "No match for argument".',
    "Tested with Debian's builds of dnf 4.14, dnf 4.23 and dnf5 5.4. yum 3 gets dnf 4's command line, and has not been tested.",
  ],
  example: `- dnf:
    name: [httpd, 'mod_ssl >= 2.4']
    enablerepo: epel`,
  read() {},
  plan(args, _, task: Task<Survey | undefined>) {
    const next = mainStage(args, requestedNames(args), task.shared);
    const refresh = (words: string[], then: Stage): Stage => {
      const operation = cache.plan({ command: dnf(args, words) });
      const judged = defineStage({
        read: (_host, outputOf) => requireSuccess(outputOf(operation)),
        plan: () => ({ changes: [], next: then }),
      });
      return { read() {}, plan: () => ({ changes: [operation], result: { changed: false }, next: judged }) };
    };
    return {
      changes: [],
      next: args.update_cache ? refresh(['clean', 'expire-cache'], refresh(['makecache'], next)) : next,
    };
  },
});

function dnf(args: DnfArgs, words: readonly string[]): Command {
  return {
    program: 'dnf',
    words: [...globalFlags(args), ...words],
    lockTimeout: args.lock_timeout,
    root: args.installroot,
  };
}

function unchanged(msg: string): Plan {
  return { changes: [], result: { msg, rc: 0, results: [] } };
}

/** `known` is the survey that `package` made, which is of the root folder `/`. */
function mainStage(args: DnfArgs, names: readonly string[], known: Survey | undefined): Stage {
  const { list: what, installroot: root } = args;
  if (what) {
    return defineStage({
      read(host) {
        host.forecast?.dependOn(['package:*']);
        return list(checkEntry(what), globalFlags(args), host);
      },
      plan: (results) => ({ changes: [], result: { msg: '', results } }),
    });
  }
  if (args.update_cache && names.length === 0) return { read() {}, plan: () => unchanged('Cache updated') };
  return defineStage({
    async read(host) {
      const survey =
        known && root === '/' ? known : await surveyHost(host, { database: 'rpm', root, capabilities: names });
      const groups = await readGroups(names, globalFlags(args), survey, host);
      return { survey, groups, commands: await chooseCommands(args, survey, groups, host) };
    },
    plan: ({ survey, groups, commands }) =>
      planCommands(args, commands, { survey, groups, deltas: [], records: [], applied: false }),
  });
}

/** The host as the commands so far have left it, and what they did. */
interface Progress {
  readonly survey: Survey;
  readonly groups: readonly Group[];
  readonly deltas: readonly Delta[];
  /** The result's lines about groups and modules. */
  readonly records: readonly string[];
  readonly applied: boolean;
}

/** Each command is simulated once those before it have run. */
function planCommands(args: DnfArgs, [words, ...later]: string[][], progress: Progress): Plan {
  const { survey, groups, deltas, records, applied } = progress;
  if (!words) {
    if (deltas.length + records.length === 0) return unchanged('Nothing to do');
    const msg = applied ? '' : 'Check mode: No changes made, but would have if not in check mode';
    return {
      changes: [],
      result: {
        changed: true,
        msg,
        rc: 0,
        results: [...records, ...resultLines(deltas, args.download_only ? 'Downloaded' : 'Installed')],
      },
    };
  }
  const command = dnf(args, words);
  const downloads = words.includes('--downloadonly');
  // Only dnf knows whether a group is complete, so simulating one would make every converged run ask dnf twice.
  const simulates = downloads || !words.some((word) => word.startsWith('@'));
  const next = defineStage({
    slow: true,
    read: (host) => (simulates || host.forecast ? simulate(host, command, survey) : undefined),
    plan(simulation) {
      // dnf 4 fails if all that it is to upgrade is excluded.
      if (args.update_only && simulation?.stderr.includes('No packages marked for upgrade'))
        return planCommands(args, later, progress);
      // A download leaves no trace in the database, so only the simulation tells of it.
      const downloaded = downloads ? requireSuccess(simulation!).deltas : [];
      const plan = planTransaction(
        command,
        survey,
        simulation && downloads ? { ...simulation, deltas: [] } : simulation,
        (done) =>
          planCommands(args, later, {
            groups,
            survey: done.applied ? done.survey : survey,
            deltas: [...deltas, ...downloaded, ...requireSuccess(done).deltas],
            records: [...records, ...recordChanges(words, groups, done.stdout)],
            applied: applied || done.applied,
          }),
      );
      return { ...plan, differences: describeDeltas(downloaded) };
    },
  });
  return { changes: [], next };
}

/** Playbooks match on how Ansible's messages start. */
const KEY_PHRASES: readonly (readonly [RegExp, string])[] = [
  [/^ ?Problem\b/m, 'Depsolve Error occurred: '],
  [/GPG check FAILED|Signature verification failed/, 'Failed to validate GPG signature: '],
];

function requireSuccess<T extends Output | undefined>(output: T): T {
  if (!output?.rc) return output;
  const { stdout, stderr } = output;
  const unknown = `${stdout}\n${stderr}`.matchAll(
    /^(?:(?:No match|All matches were filtered out by .+) for argument: (.+)|No package (.+) available\.|Argument '.+' matches only excluded packages\.)$/gm,
  );
  const failures = [
    ...new Set(
      Array.from(unknown, ([line, name, other]) => ((name ?? other) ? `No package ${name ?? other} available.` : line)),
    ),
  ];
  const said = `${KEY_PHRASES.find(([pattern]) => pattern.test(stderr))?.[1] ?? ''}${stderr.trim() || stdout.trim()}`;
  const msg =
    failures.length > 0
      ? 'Failed to install some of the specified packages'
      : said || `dnf ended with code ${output.rc}`;
  return fail(msg, { failures, rc: 1, results: [], stdout, stderr });
}

function resultLines(deltas: readonly Delta[], verb: string): string[] {
  const lines = (label: string, side: 'before' | 'after'): string[] =>
    deltas.flatMap((delta) => (delta[side] === null ? [] : [`${label}: ${delta.name}-${delta[side]}.${delta.arch}`]));
  return [...lines(verb, 'after'), ...(verb === 'Installed' ? lines('Removed', 'before') : [])];
}
