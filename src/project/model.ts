// A playbook as loaded: readonly, with static imports spliced in, and every part knowing where it was written.
import type { Span } from '../errors/source.ts';
import type { SearchPath } from '../files/search.ts';
import type { Layer } from '../inventory/layer.ts';
import type { Dict, Value } from '../values/value.ts';
import type { Keyword } from './keywords.ts';
import type { ModuleEntry } from './modules/entry.ts';

/** A value as its author wrote it, not yet rendered. */
export interface Written {
  readonly value: Value;
  readonly at: Span | undefined;
  /** Where its key was written. */
  readonly keyAt?: Span | undefined;
  /** The enclosing value that this one overrides, which `omit` brings back. */
  readonly outer?: Written | undefined;
}

/** All that a node takes from the play, roles, blocks and imports around it, and from itself. Lists run outermost first. */
export interface Context {
  /** The nearest value of each keyword. */
  readonly keywords: ReadonlyMap<Keyword, Written>;
  readonly when: readonly Written[];
  readonly tags: readonly Written[];
  readonly environment: readonly Written[];
  readonly moduleDefaults: readonly Written[];
  readonly collections: readonly string[];
  /** From `vars` on blocks, imports and the task. */
  readonly vars: readonly Layer[];
  /** From `vars` and loop items of includes, which rank far higher. */
  readonly includeParams: readonly Layer[];
  readonly role: Role | undefined;
  readonly playbookFolder: string;
  /** The folders of the task files that led here, nearest first. */
  readonly taskFolders: readonly string[];
  /** The name by which an include or import asked for the task's file. */
  readonly includedAs?: string | undefined;
  readonly searchPath: SearchPath;
  /** How many includes, imports and roles deep this is. */
  readonly depth: number;
  readonly handler: boolean;
}

interface Common {
  readonly name: Written | undefined;
  readonly at: Span | undefined;
  readonly context: Context;
}

export interface Loop {
  readonly source: Written;
  /** The lookup that a `with_*` keyword names. */
  readonly lookup: string | undefined;
  readonly control: ReadonlyMap<string, Written>;
}

export type Statement = 'include_tasks' | 'include_role' | 'meta' | 'block';

export interface Task extends Common {
  readonly kind: 'task';
  /** The action's name as written. */
  readonly action: string;
  /** The module or statement to run. It is undefined if the name is a template, as in `action: "{{ manager }} name=git"`. */
  readonly runs: ModuleEntry | Statement | undefined;
  /** Each a dict or `key=value` text; later ones win. */
  readonly args: readonly Written[];
  /** The `args` keyword, where it is a template. */
  readonly computedArgs: Written | undefined;
  readonly loop: Loop | undefined;
  /** Its own `vars`, which are in its context too. */
  readonly vars: Dict;
  /** For an include: what its tasks start from, which leaves out its own keywords. */
  readonly enclosing: Context;
}

export interface Block extends Common {
  readonly kind: 'block';
  /** Its `loop`, `until`, `retries` and `delay`, if it has any, as a task that can fail in its name. */
  readonly control: Task | undefined;
  readonly body: readonly PlayNode[];
  readonly rescue: readonly PlayNode[];
  readonly always: readonly PlayNode[];
}

/** A role's own tasks. Its dependencies are nodes of their own, just before it. */
export interface RoleRun {
  readonly kind: 'role';
  readonly role: Role;
  readonly body: readonly PlayNode[];
}

/** A node in the tree of a play. */
export type PlayNode = Task | Block | RoleRun;

export interface Role {
  /** As written, or fully qualified if it is in a collection. */
  readonly name: string;
  readonly shortName: string;
  readonly collection: string | undefined;
  readonly path: string;
  /** Uses of a role with the same identity run once per host and play, unless it is `repeatable`. */
  readonly identity: string;
  readonly repeatable: boolean;
  /** Used through `include_role` or `import_role`, and not listed. */
  readonly included: boolean;
  /** The role that depends on it or includes it. */
  readonly parent: Role | undefined;
  readonly dependencies: readonly Role[];
  readonly defaults: readonly Layer[];
  /** From its `vars` folder. */
  readonly vars: readonly Layer[];
  /** From the `vars` keyword where it is used. */
  readonly entryVars: Layer;
  /** From other keys where it is used. */
  readonly params: Layer;
}

/** What loading tasks adds to their play, besides the nodes themselves. */
export interface Additions {
  /** One list for each place that defines handlers. A later list wins a clash of names. */
  readonly handlers: (readonly Task[])[];
  /** The roles listed under `roles`, then those imported or included so far. */
  readonly roles: Role[];
  /** The roles whose variables the whole play sees. */
  readonly publicRoles: Role[];
}

export function noAdditions(): Additions {
  return { handlers: [], roles: [], publicRoles: [] };
}

export interface Play {
  readonly at: Span | undefined;
  /** Its own keywords, such as `hosts` and `serial`. */
  readonly keywords: ReadonlyMap<Keyword, Written>;
  readonly context: Context;
  readonly vars: Dict;
  readonly gatherFacts: Task;
  /** `pre_tasks`, then roles and `tasks`, then `post_tasks`. Handlers run after each. */
  readonly sections: readonly (readonly PlayNode[])[];
  /** Listed under `roles`. */
  readonly roles: readonly Role[];
  readonly additions: Readonly<Additions>;
}

/** Every task in the nodes, in order. */
export function* tasksIn(nodes: readonly PlayNode[]): Generator<Task> {
  for (const node of nodes) {
    if (node.kind === 'task') yield node;
    else yield* tasksIn(node.kind === 'role' ? node.body : [...node.body, ...node.rescue, ...node.always]);
  }
}

/** The role and those that led to it, outermost first. */
export function roleChain(role: Role | undefined): Role[] {
  return role ? [...roleChain(role.parent), role] : [];
}

/** The role's dependencies at every depth, in the order that they run. */
export function allDependencies(role: Role): Role[] {
  return role.dependencies.flatMap((dependency) => [...allDependencies(dependency), dependency]);
}
