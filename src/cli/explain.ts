// `runner explain`
import { resolve } from 'node:path';
import { answersByTask } from '../check/explain/explain.ts';
import { drawExplanation } from '../check/explain/text.ts';
import type { Findings } from '../check/findings.ts';
import { drawNote } from '../check/formats.ts';
import { StaticVariables } from '../check/scan/static-variables.ts';
import type { TaskVisit } from '../check/scan/state.ts';
import { loadPlaybooks, startScan } from '../check/scan/walk.ts';
import { UsageError } from '../errors/error.ts';
import { locate } from '../errors/source.ts';
import { didYouMean } from '../errors/suggest.ts';
import type { Inventory } from '../inventory/inventory.ts';
import { fullName, ownName } from '../project/selection.ts';
import { drawProblem } from '../report/problem.ts';
import { Masker } from '../report/safe/masker.ts';
import { safeProblem } from '../report/safe/problem.ts';
import { harmlessLine } from '../report/terminal/harmless.ts';
import { wantsColour } from '../report/terminal/palette.ts';
import { print } from '../report/terminal/print.ts';
import { fnmatch } from '../text/glob.ts';
import { isName } from './debugger/commands.ts';
import type { InventoryFlags, ModuleFlags } from './flags.ts';
import { EXIT_ON_ERRORS, inspectionContext } from './inspection-context.ts';
import { openWorkspace } from './workspace.ts';

export interface ExplainFlags extends InventoryFlags, Pick<ModuleFlags, 'modulePath'> {
  readonly task?: string;
  readonly showSecrets?: boolean;
}

export async function explain(name: string, playbook: string, flags: ExplainFlags): Promise<number> {
  if (!isName(name)) {
    throw new UsageError('bad-name', `"${name}" is not the name of a variable`, {
      hint: 'Name a whole variable, without a dot or brackets.',
    });
  }
  const context = inspectionContext(flags);
  const { findings, settings, secrets } = context;
  const { project, variables } = await openWorkspace(context, flags, [playbook]);
  const host = chooseHost(variables.inventory, flags.limit);
  const scan = startScan(project, variables, findings, host);
  const seen = [...answersByTask(scan, loadPlaybooks(scan, [playbook]), name, taskFilter(flags.task))];

  const showsSecrets = flags.showSecrets ?? settings.get('RUNNER_SHOW_SECRETS');
  const masker = new Masker(showsSecrets ? undefined : secrets);
  const status = reportGaps(findings, masker);
  if (seen.length === 0) {
    if (status !== 0) return status;
    const what = flags.task === undefined ? 'no play is' : `no task that matches "${flags.task}" is`;
    throw new UsageError('nothing-to-explain', `${what} for the host ${host}`, {
      hint: '"runner play --list-hosts --list-tasks" lists them.',
    });
  }

  const { included, set } = scan.runtimeVars.of(name);
  const atRuntime = [...included, ...set];
  const layout = {
    showsSecrets,
    mask: (text: string) => masker.mask(text),
    merges: settings.get('DEFAULT_HASH_BEHAVIOUR') === 'merge',
  };
  const isNowhere = atRuntime.length === 0 && seen.every(({ answer }) => !answer.winner);
  const guess = isNowhere ? didYouMean(name, namesAt(seen.at(-1)!.visit)) : undefined;
  const lines = [`${name} for ${host}`, ...drawExplanation(seen, atRuntime, layout), ...(guess ? ['', guess] : [])];
  print(lines.map((line) => `${harmlessLine(masker.mask(line))}\n`).join(''));
  return status;
}

/** Prints what could not be read, since it may hold the true answer. Returns the exit code. */
function reportGaps(findings: Findings, masker: Masker): number {
  const gaps = findings.all().filter(({ level }) => level !== 'warning');
  for (const gap of gaps) {
    const safe = safeProblem(gap, masker);
    const text = gap.level === 'note' ? drawNote(safe) : drawProblem(safe, 'error', wantsColour(process.stderr));
    process.stderr.write(`${text}\n`);
  }
  return gaps.some(({ level }) => level === 'error') ? EXIT_ON_ERRORS : 0;
}

function chooseHost(inventory: Inventory, limit: string | undefined): string {
  const hosts = limit === undefined ? inventory.hostNames() : inventory.match(limit);
  if (hosts.length === 1) return hosts[0]!;
  if (hosts.length === 0 && limit === undefined) return 'localhost';
  throw new UsageError('one-host', `explain is for one host, but there are ${hosts.length}`, {
    hint: `Choose one with --limit${hosts[0] ? `, such as --limit ${hosts[0]}` : ''}.`,
  });
}

/** Matches a task by name, as `--start-at-task` does, or by FILE:LINE for any of its lines. */
function taskFilter(wanted: string | undefined): (visit: TaskVisit) => boolean {
  if (wanted === undefined) return () => true;
  const [, file, line] = /^(.+):(\d+)$/.exec(wanted) ?? [];
  return ({ task }) => {
    const { at } = task;
    if (file !== undefined && at?.file.path === resolve(file)) {
      return locate(at).line <= Number(line) && Number(line) <= locate({ ...at, start: at.end - 1 }).line;
    }
    return [ownName(task), fullName(task)].some((name) => name === wanted || fnmatch(name, wanted));
  };
}

function namesAt({ playScan, task }: TaskVisit): string[] {
  return [...new StaticVariables(playScan, task.context, playScan.host).names(), ...playScan.runtimeVars.names()];
}
