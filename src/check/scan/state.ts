// The state of a scan, which goes through a project's tasks without running them.
import type { Layer } from '../../inventory/layer.ts';
import type { Play, Task, Written } from '../../project/model.ts';
import type { Loading, Project } from '../../project/project.ts';
import type { Level } from '../../report/problem.ts';
import type { PlayVariables } from '../../vars/play-variables.ts';
import type { RunVariables } from '../../vars/run-variables.ts';
import type { Findings } from '../findings.ts';
import type { RuntimeVariables } from './definitions.ts';

/** The state that all plays of a scan share. */
export interface ProjectScan {
  readonly project: Project;
  readonly run: RunVariables;
  readonly findings: Findings;
  readonly runtimeVars: RuntimeVariables;
  /** The one host that the scan follows, evaluating conditions for it. Without a host, every branch is scanned. */
  readonly host: string | undefined;
}

export interface PlayScan extends ProjectScan {
  readonly play: Play;
  readonly loading: Loading;
  readonly variables: PlayVariables;
  /** The hosts for which names of files are worked out. `undefined` stands for any host, where none is known. */
  readonly hosts: readonly (string | undefined)[];
  /** The names in `vars_prompt`. */
  readonly prompts: ReadonlyMap<string, Written>;
  /** How often each file or role has been included. */
  readonly visits: Map<string, number>;
  /** A role could not be loaded, so the play may have more handlers than were seen. */
  lacksRoles: boolean;
}

/** How a task is reached. */
export interface Reachability {
  /** The task is in a file that only matches a pattern, so a run may never reach it. */
  readonly guessed: boolean;
  /** The task runs only under a condition that the scan cannot decide. */
  readonly conditional: boolean;
  /** The files and roles whose includes led here. */
  readonly chain: readonly string[];
  /** The variables of the loops on blocks around it. */
  readonly locals: readonly Layer[];
}

export interface TaskVisit extends Reachability {
  readonly playScan: PlayScan;
  readonly task: Task;
}

/** The level at which to report a mistake that makes the task fail once a host reaches it. */
export function levelAt({ guessed, task }: TaskVisit): Level {
  const isIgnored = (task.context.keywords.get('ignore_errors')?.value ?? false) !== false;
  return guessed || isIgnored ? 'warning' : 'error';
}
