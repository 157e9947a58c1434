// A point in a play, as the survey reaches it.
import type { Layer } from '../../inventory/layer.ts';
import type { Play, Task, Written } from '../../project/model.ts';
import type { Loading, Project } from '../../project/project.ts';
import type { Level } from '../../report/problem.ts';
import type { PlayVariables } from '../../vars/play-variables.ts';
import type { RunVariables } from '../../vars/run-variables.ts';
import type { Findings } from '../findings.ts';
import type { Setters } from './definitions.ts';

/** What lasts for a whole survey. */
export interface Survey {
  readonly project: Project;
  readonly run: RunVariables;
  readonly findings: Findings;
  readonly setters: Setters;
  /** The one host that the survey follows, heeding conditions. Without it, every path is taken. */
  readonly host: string | undefined;
}

export interface Stage extends Survey {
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
export interface Route {
  /** Through a file that merely fits a pattern, so perhaps never. */
  readonly guessed: boolean;
  /** Only if some condition holds that the survey cannot decide. */
  readonly conditional: boolean;
  /** The files and roles whose includes led here. */
  readonly chain: readonly string[];
  /** The variables of the loops on blocks around it. */
  readonly locals: readonly Layer[];
}

export interface Place extends Route {
  readonly stage: Stage;
  readonly task: Task;
}

/** How grave it is if the task is sure to fail once a host reaches it. */
export function levelAt({ guessed, task }: Place): Level {
  const isExcused = (task.context.keywords.get('ignore_errors')?.value ?? false) !== false;
  return guessed || isExcused ? 'warning' : 'error';
}
