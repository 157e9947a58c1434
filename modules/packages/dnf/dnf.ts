import { defineModule, fail, type Host, type Outcome, type Output, type Task } from 'playbook-runner';
import { dnf, simulateDnf } from '../manager/dnf-command.ts';
import { checkEntry } from '../manager/entries.ts';
import { firstSurvey } from '../manager/lent-survey.ts';
import { describeMoves, movesBetween, type Move } from '../manager/moves.ts';
import { surveyHost } from '../manager/survey.ts';
import { dnfArgs, globalFlags, type DnfArgs } from './arguments.ts';
import { list } from './list.ts';
import { chooseCommands, requestedNames } from './select.ts';

export default defineModule({
  name: 'dnf',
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
    'Installing or removing a group counts as a change only if a package comes or goes.',
    'With `latest`, new packages are installed in one transaction and the others upgraded in a second.',
    '`results` has only the packages that came or went, without remarks such as "No match for argument".',
    'Tested with dnf 4.14. dnf5 and yum 3 get the same command line, and have not been tested.',
  ],
  example: `- dnf:
    name: [httpd, 'mod_ssl >= 2.4']
    enablerepo: epel`,
  // What to do depends on the refreshed metadata, and dnf makes the plan itself.
  runsInCheckMode: true,
  async run(args, host, task) {
    const names = requestedNames(args);
    if (args.update_cache && !task.check) {
      await commit(args, ['clean', 'expire-cache'], host, task);
      await commit(args, ['makecache'], host, task);
    }
    if (args.list) {
      const results = await list(checkEntry(args.list), globalFlags(args), host);
      return { result: { changed: false, msg: '', results } };
    }
    if (args.update_cache && names.length === 0) return unchanged('Cache updated');
    const moves = await transact(args, names, host, task);
    if (moves.length === 0) return unchanged('Nothing to do');
    const msg = task.check ? 'Check mode: No changes made, but would have if not in check mode' : '';
    const results = resultLines(moves, args.download_only ? 'Downloaded' : 'Installed');
    return { result: { changed: true, msg, rc: 0, results }, differences: [describeMoves(moves)] };
  },
});

function unchanged(msg: string): Outcome {
  return { result: { changed: false, msg, rc: 0, results: [] } };
}

/** Runs the commands that are needed, or in check mode has dnf decline them, and gives what they move. */
async function transact(args: DnfArgs, names: readonly string[], host: Host, task: Task): Promise<Move[]> {
  const options = { database: 'rpm', root: args.installroot, capabilities: names } as const;
  const before = await firstSurvey(host, options);
  const commands = await chooseCommands(args, before, host);
  const moves: Move[] = [];
  for (const command of commands) {
    // A download leaves no trace in the database.
    if (task.check || args.download_only) {
      moves.push(...judge(await simulateDnf(host, [...globalFlags(args), ...command], before)).moves);
    }
    if (!task.check) await commit(args, command, host, task);
  }
  if (commands.length === 0 || task.check) return moves;
  return [...moves, ...movesBetween(before, await surveyHost(host, options))];
}

async function commit(args: DnfArgs, command: readonly string[], host: Host, { signal }: Task): Promise<void> {
  judge(await dnf(host, [...globalFlags(args), ...command], { lockTimeout: args.lock_timeout, signal }));
}

function judge<T extends Output>(output: T): T {
  const { rc, stdout, stderr } = output;
  if (rc === 0) return output;
  const unknown = `${stdout}\n${stderr}`.matchAll(/^(?:No match for argument: (.+)|No package (.+) available\.)$/gm);
  const failures = [...new Set(Array.from(unknown, ([, name, other]) => `No package ${name ?? other} available.`))];
  const msg = failures.length > 0 ? 'Failed to install some of the specified packages' : stderr.trim() || stdout.trim();
  return fail(msg, { failures, rc: 1, results: [], stdout, stderr });
}

function resultLines(moves: readonly Move[], verb: string): string[] {
  const lines = (label: string, side: 'before' | 'after'): string[] =>
    moves.flatMap((move) => (move[side] === null ? [] : [`${label}: ${move.name}-${move[side]}.${move.arch}`]));
  return [...lines(verb, 'after'), ...(verb === 'Installed' ? lines('Removed', 'before') : [])];
}
