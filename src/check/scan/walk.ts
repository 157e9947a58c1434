// Goes through playbooks in the order of a run, without running anything.
import { readQuestion } from '../../engine/vars-prompt.ts';
import type { Play, PlayNode, Task, Written } from '../../project/model.ts';
import { loadPlaybook } from '../../project/playbook.ts';
import { loadEach, type PlaySoFar, type Project } from '../../project/project.ts';
import { oneOrMany, whole } from '../../project/written.ts';
import { toText } from '../../values/print.ts';
import { remember } from '../../values/remember.ts';
import { PlayVariables } from '../../vars/play-variables.ts';
import type { RunVariables } from '../../vars/run-variables.ts';
import type { Findings } from '../findings.ts';
import { RuntimeVariables } from './definitions.ts';
import { includedBy } from './includes.ts';
import { StaticVariables } from './static-variables.ts';
import { localsOf } from './names.ts';
import type { TaskVisit, Reachability, PlayScan, ProjectScan } from './state.ts';
import { recordAssignments } from './assignments.ts';

export function startScan(strict: Project, run: RunVariables, findings: Findings, host?: string): ProjectScan {
  const tolerate: Project['tolerate'] = (error, lost) => {
    if (lost?.at) findings.didNotLoad(lost.at.file.text.slice(lost.at.start, lost.at.end));
    // A playbook that is not YAML has been reported, and then counts as empty.
    const isRepeat = error.code === 'empty-playbook' && findings.wasUnloaded(error.at?.file.text);
    if (!isRepeat) findings.report(findings.loadingLevel, error);
  };
  // In some projects every role loads the same hundreds of handlers, so they are loaded once. A scan for one host needs
  // each role's own context.
  const handlers = new Map<string, PlayNode[]>();
  const share: Project['shareHandlers'] = (path, load) => remember(handlers, `${findings.loadingLevel} ${path}`, load);
  const project = { ...strict, tolerate, shareHandlers: host === undefined ? share : undefined };
  return { project, run, findings, host, runtimeVars: new RuntimeVariables() };
}

export function loadPlaybooks({ project }: ProjectScan, names: readonly string[]): Play[] {
  return loadEach(
    project,
    names.map((name) => whole(name)),
    ({ value }) => loadPlaybook(project, toText(value)),
  );
}

/** `hosts` is empty where none is known. */
export function startPlayScan(scan: ProjectScan, play: Play, hosts: readonly string[]): PlayScan {
  const { project, run, findings } = scan;
  const { vars, additions, keywords, context } = play;
  const variablesWith = (soFar: PlaySoFar): PlayVariables => new PlayVariables(run, soFar, context.playbookFolder);
  const isReadable = (variables: PlayVariables, host: string | undefined): boolean =>
    findings.attempt('error', play.at, () => variables.scope(context, host)) !== undefined;

  // Variables that cannot be read are reported here, once, and left out of the rest of the scan.
  const bare: PlaySoFar = { vars, varsFiles: undefined, additions };
  const full: PlaySoFar = { ...bare, varsFiles: keywords.get('vars_files') };
  const [withoutFiles, withFiles] = [variablesWith(bare), variablesWith(full)];
  const readable = hosts.filter((host) => isReadable(withoutFiles, host));
  const scannedHosts = readable.length > 0 ? readable : [undefined];
  const readsFiles = scannedHosts.every((host) => isReadable(withFiles, host));
  const prompts = oneOrMany(keywords.get('vars_prompt')).flatMap((entry): [string, Written][] => {
    const name = findings.attempt('error', entry.at, () => readQuestion(entry))?.get('name');
    return name ? [[toText(name.value), name]] : [];
  });
  return {
    ...scan,
    play,
    loading: { project, play: readsFiles ? full : bare },
    variables: readsFiles ? withFiles : withoutFiles,
    hosts: scannedHosts,
    prompts: new Map(prompts),
    visits: new Map(),
    lacksRoles: oneOrMany(keywords.get('roles')).length > play.roles.length,
  };
}

export const DIRECT: Reachability = { guessed: false, conditional: false, chain: [], locals: [] };

/** Yields every task of the play and its includes, then the handlers. A task is yielded before its variables are recorded. */
export function* visitTasks(playScan: PlayScan): Generator<TaskVisit> {
  const { sections, additions } = playScan.play;
  for (const nodes of sections) yield* walk(playScan, nodes, DIRECT);
  const walked = new Set<Task | undefined>();
  // An included role adds to this list as it goes.
  for (const handlers of additions.handlers) {
    if (!walked.has(handlers[0])) yield* walk(playScan, handlers, { ...DIRECT, conditional: true });
    walked.add(handlers[0]);
  }
}

function* walk(playScan: PlayScan, nodes: readonly PlayNode[], reach: Reachability): Generator<TaskVisit> {
  for (const node of nodes) {
    if (node.kind === 'task') yield* visitTask(playScan, node, reach);
    else if (node.kind === 'role') yield* walk(playScan, node.body, reach);
    else {
      const inside = node.control ? { ...reach, locals: localsOf(node.control, reach) } : reach;
      if (node.control) yield { ...reach, playScan, task: node.control };
      yield* walk(playScan, node.body, inside);
      yield* walk(playScan, node.rescue, { ...inside, conditional: true });
      yield* walk(playScan, node.always, inside);
    }
  }
}

function* visitTask(playScan: PlayScan, task: Task, reach: Reachability): Generator<TaskVisit> {
  const holds = conditionsHold(playScan, task, reach);
  const visit = { ...reach, playScan, task, conditional: reach.conditional || holds === undefined };
  yield visit;
  recordAssignments(holds === false ? { ...reach, playScan, task } : visit, holds === false);
  if (holds === false || (task.runs !== 'include_tasks' && task.runs !== 'include_role')) return;
  for (const included of includedBy(visit)) yield* walk(playScan, included.nodes, included.reach);
}

function conditionsHold(playScan: PlayScan, task: Task, reach: Reachability): boolean | undefined {
  const { context } = task;
  if (context.tags.some(({ value }) => value === 'never')) return undefined;
  if (context.when.length === 0) return true;
  if (playScan.host === undefined) return undefined;
  return new StaticVariables(playScan, context, playScan.host, localsOf(task, reach)).holds();
}
