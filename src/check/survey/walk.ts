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
import { Setters } from './definitions.ts';
import { includedBy } from './includes.ts';
import { Knowledge } from './knowledge.ts';
import { localsOf } from './names.ts';
import type { Place, Route, Stage, Survey } from './place.ts';
import { recordAssignments } from './setters.ts';

export function startSurvey(strict: Project, run: RunVariables, findings: Findings, host?: string): Survey {
  const tolerate: Project['tolerate'] = (error, lost) => {
    if (lost?.at) findings.didNotLoad(lost.at.file.text.slice(lost.at.start, lost.at.end));
    // A playbook that is not YAML has been reported, and then counts as empty.
    const isEcho = error.code === 'empty-playbook' && findings.wasUnloaded(error.at?.file.text);
    if (!isEcho) findings.report(findings.loadingLevel, error);
  };
  // In some projects every role loads the same hundreds of handlers, so they are loaded once. A scan for one host needs
  // each role's own context.
  const handlers = new Map<string, PlayNode[]>();
  const share: Project['shareHandlers'] = (path, load) => remember(handlers, `${findings.loadingLevel} ${path}`, load);
  const project = { ...strict, tolerate, shareHandlers: host === undefined ? share : undefined };
  return { project, run, findings, host, setters: new Setters() };
}

export function loadPlaybooks({ project }: Survey, names: readonly string[]): Play[] {
  return loadEach(
    project,
    names.map((name) => whole(name)),
    ({ value }) => loadPlaybook(project, toText(value)),
  );
}

/** `hosts` is empty where none is known. */
export function openStage(survey: Survey, play: Play, hosts: readonly string[]): Stage {
  const { project, run, findings } = survey;
  const { vars, additions, keywords, context } = play;
  const variablesWith = (soFar: PlaySoFar): PlayVariables => new PlayVariables(run, soFar, context.playbookFolder);
  const isSound = (variables: PlayVariables, host: string | undefined): boolean =>
    findings.attempt('error', play.at, () => variables.scope(context, host)) !== undefined;

  // Variables that cannot be read are reported here, once, and left out of the rest of the scan.
  const bare: PlaySoFar = { vars, varsFiles: undefined, additions };
  const full: PlaySoFar = { ...bare, varsFiles: keywords.get('vars_files') };
  const [withoutFiles, withFiles] = [variablesWith(bare), variablesWith(full)];
  const sound = hosts.filter((host) => isSound(withoutFiles, host));
  const standing = sound.length > 0 ? sound : [undefined];
  const readsFiles = standing.every((host) => isSound(withFiles, host));
  const prompts = oneOrMany(keywords.get('vars_prompt')).flatMap((entry): [string, Written][] => {
    const name = findings.attempt('error', entry.at, () => readQuestion(entry))?.get('name');
    return name ? [[toText(name.value), name]] : [];
  });
  return {
    ...survey,
    play,
    loading: { project, play: readsFiles ? full : bare },
    variables: readsFiles ? withFiles : withoutFiles,
    hosts: standing,
    prompts: new Map(prompts),
    visits: new Map(),
    lacksRoles: oneOrMany(keywords.get('roles')).length > play.roles.length,
  };
}

export const DIRECT: Route = { guessed: false, conditional: false, chain: [], locals: [] };

/** Yields every task of the play and its includes, then the handlers. A task is yielded before its variables are recorded. */
export function* placesIn(stage: Stage): Generator<Place> {
  const { sections, additions } = stage.play;
  for (const nodes of sections) yield* walk(stage, nodes, DIRECT);
  const walked = new Set<Task | undefined>();
  // An included role adds to this list as it goes.
  for (const handlers of additions.handlers) {
    if (!walked.has(handlers[0])) yield* walk(stage, handlers, { ...DIRECT, conditional: true });
    walked.add(handlers[0]);
  }
}

function* walk(stage: Stage, nodes: readonly PlayNode[], route: Route): Generator<Place> {
  for (const node of nodes) {
    if (node.kind === 'task') yield* visit(stage, node, route);
    else if (node.kind === 'role') yield* walk(stage, node.body, route);
    else {
      const inside = node.control ? { ...route, locals: localsOf(node.control, route) } : route;
      if (node.control) yield { ...route, stage, task: node.control };
      yield* walk(stage, node.body, inside);
      yield* walk(stage, node.rescue, { ...inside, conditional: true });
      yield* walk(stage, node.always, inside);
    }
  }
}

function* visit(stage: Stage, task: Task, route: Route): Generator<Place> {
  const holds = conditionsHold(stage, task, route);
  const place = { ...route, stage, task, conditional: route.conditional || holds === undefined };
  yield place;
  recordAssignments(holds === false ? { ...route, stage, task } : place, holds === false);
  if (holds === false || (task.runs !== 'include_tasks' && task.runs !== 'include_role')) return;
  for (const included of includedBy(place)) yield* walk(stage, included.nodes, included.route);
}

function conditionsHold(stage: Stage, task: Task, route: Route): boolean | undefined {
  const { context } = task;
  if (context.tags.some(({ value }) => value === 'never')) return undefined;
  if (context.when.length === 0) return true;
  if (stage.host === undefined) return undefined;
  return new Knowledge(stage, context, stage.host, localsOf(task, route)).holds();
}
