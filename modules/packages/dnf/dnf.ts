import { defineModule, fail, type Output } from 'playbook-runner';
import { dnf, simulateDnf } from '../manager/dnf-command.ts';
import { describeMoves, movesBetween, type Move } from '../manager/moves.ts';
import { checkEntry, firstSurvey, surveyHost } from '../manager/survey.ts';
import { dnfArgs, globalFlags } from './arguments.ts';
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
    const flags = globalFlags(args);
    const patience = { lockTimeout: args.lock_timeout, signal: task.signal };
    const names = requestedNames(args);
    const options = { database: 'rpm', root: args.installroot, capabilities: names } as const;
    if (args.update_cache && !task.check) {
      for (const step of [['clean', 'expire-cache'], ['makecache']])
        judge(await dnf(host, [...flags, ...step], patience));
    }
    if (args.list)
      return { result: { changed: false, msg: '', results: await list(checkEntry(args.list), flags, host) } };
    if (args.update_cache && names.length === 0) {
      return { result: { changed: false, msg: 'Cache updated', rc: 0, results: [] } };
    }

    const before = await firstSurvey(host, options);
    const commands = (await chooseCommands(args, before, host)).map((command) => [...flags, ...command]);
    const moves: Move[] = [];
    for (const command of commands) {
      // A download leaves no trace in the database.
      if (task.check || args.download_only) moves.push(...judge(await simulateDnf(host, command, before)).moves);
      if (!task.check) judge(await dnf(host, command, patience));
    }
    if (commands.length > 0 && !task.check) moves.push(...movesBetween(before, await surveyHost(host, options)));
    if (moves.length === 0) return { result: { changed: false, msg: 'Nothing to do', rc: 0, results: [] } };
    const msg = task.check ? 'Check mode: No changes made, but would have if not in check mode' : '';
    const results = resultLines(moves, args.download_only ? 'Downloaded' : 'Installed');
    return { result: { changed: true, msg, rc: 0, results }, differences: [describeMoves(moves)] };
  },
});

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
