// The variables that describe the run itself. Each is worked out only when it is read.
import { hash } from 'node:crypto';
import type { Settings } from '../config/settings.ts';
import { shortName } from '../inventory/address.ts';
import type { Inventory } from '../inventory/inventory.ts';
import type { Layer } from '../inventory/layer.ts';
import { findAnsibleInFiles } from '../project/ansible.ts';
import { allDependencies, roleChain, type Context, type Role } from '../project/model.ts';
import { wantedTags } from '../project/selection.ts';
import { Dict, DictView, type Value } from '../values/value.ts';

/** How to work out each variable from a subject. One that gives undefined is not defined. */
type Table<Subject> = Readonly<Record<string, (subject: Subject) => Value | undefined>>;

/** `onUse` hears of each name that is looked up, and not of those that are only listed. */
function describer<Subject>(
  table: Table<Subject>,
  onUse?: (subject: Subject, name: string) => void,
): (subject: Subject) => Layer {
  const readers = new Map(Object.entries(table));
  // `hostvars` is left out of listings, or printing one host's variables would never end.
  const listed = [...readers.keys()].filter((name) => name !== 'hostvars');
  return (subject) => {
    const read = (name: string): Value | undefined => readers.get(name)?.(subject);
    const names = (): string[] => listed.filter((name) => read(name) !== undefined);
    const use = (name: string): Value | undefined => {
      const value = read(name);
      if (value !== undefined) onUse?.(subject, name);
      return value;
    };
    return { origin: 'runner itself', values: new DictView(names, use) };
  };
}

export interface RunFacts {
  readonly settings: Settings;
  readonly inventory: Inventory;
  readonly check: boolean;
  readonly limit: string | undefined;
}

function describeVersion(full: string): Dict {
  const [major, minor, revision] = full.split('.').map(BigInt);
  return Dict.of({ full, major, minor, revision, string: full });
}

/** What is the same for every host and task of a playbook. */
export interface MagicContext {
  readonly run: RunFacts;
  readonly folder: string;
  readonly hostvars: Dict;
}

const RUN_VARIABLES: Table<MagicContext> = {
  hostvars: ({ hostvars }) => hostvars,
  groups: ({ run }) => run.inventory.groups(),
  ansible_version: ({ run }) => describeVersion(run.settings.get('RUNNER_ANSIBLE_VERSION')),
  ansible_check_mode: ({ run }) => run.check,
  ansible_diff_mode: ({ run }) => run.settings.get('DIFF_ALWAYS'),
  ansible_forks: ({ run }) => run.settings.value('DEFAULT_FORKS'),
  ansible_verbosity: ({ run }) => run.settings.value('DEFAULT_VERBOSITY'),
  ansible_config_file: ({ run }) => run.settings.file ?? null,
  ansible_inventory_sources: ({ run }) => [...run.inventory.sources],
  ansible_limit: ({ run }) => run.limit,
  ansible_run_tags: ({ run }) => [...wantedTags(run.settings)],
  ansible_skip_tags: ({ run }) => [...run.settings.get('TAGS_SKIP')],
  ansible_playbook_python: ({ run: { settings } }) =>
    findAnsibleInFiles(settings)?.python ?? settings.get('RUNNER_BRIDGE_PYTHON') ?? '/usr/bin/python3',
  playbook_dir: ({ folder }) => folder,
};

/** Who takes part in a play at this moment. The lists are never changed, only replaced. */
export interface PlayFacts {
  readonly name: string;
  readonly allHosts: string[];
  readonly liveHosts: string[];
  readonly liveBatch: string[];
  /** Those of the batch. */
  readonly failedHosts: string[];
  /** Throws if the lists that follow failures cannot be known here. */
  requireFailuresKnown?(variable: string): void;
}

interface TaskMagicContext extends MagicContext {
  readonly play: PlayFacts | undefined;
  readonly roles: readonly Role[];
  readonly context: Context;
}

export const describeRun = describer(RUN_VARIABLES);

export const describeHost = describer<{ name: string; run: RunFacts }>({
  inventory_hostname: ({ name }) => name,
  inventory_hostname_short: ({ name }) => shortName(name),
  group_names: ({ name, run }) => [...run.inventory.groupNames(name)],
});

export const FOLLOWING_FAILURES: Table<TaskMagicContext> = {
  ansible_play_hosts: ({ play }) => play?.liveHosts,
  ansible_play_batch: ({ play }) => play?.liveBatch,
  ansible_current_hosts: ({ play }) => play?.liveBatch,
  ansible_failed_hosts: ({ play }) => play?.failedHosts,
  play_hosts: ({ play }) => play?.liveBatch,
};

const TASK_VARIABLES: Table<TaskMagicContext> = {
  ...RUN_VARIABLES,

  role_names: ({ roles }) => namesOf(roles),
  ansible_play_role_names: ({ roles }) => namesOf(roles),
  ansible_dependent_role_names: ({ roles }) => [...new Set(namesOf(roles.flatMap(allDependencies)))],
  ansible_role_names: ({ roles }) => [...new Set(namesOf([...roles, ...roles.flatMap(allDependencies)]))],

  role_name: ({ context: { role } }) => role?.shortName,
  role_uuid: ({ context: { role } }) => role && hash('md5', role.identity),
  role_path: ({ context: { role } }) => role?.path,
  ansible_role_name: ({ context: { role } }) => role?.name,
  ansible_collection_name: ({ context: { role } }) => role && (role.collection ?? null),
  ansible_parent_role_names: ({ context }) => includers(context, 'name'),
  ansible_parent_role_paths: ({ context }) => includers(context, 'path'),
  ansible_search_path: ({ context }) => [...context.searchPath],
  environment: ({ context }) => context.environment.map(({ value }) => value),

  ansible_play_name: ({ play }) => play?.name,
  ansible_play_hosts_all: ({ play }) => play?.allHosts,
  ...FOLLOWING_FAILURES,
};

/** All in one layer, since every lookup of any variable has to pass it. */
export const describeTask = describer(TASK_VARIABLES, ({ play }, name) => {
  if (name in FOLLOWING_FAILURES) play?.requireFailuresKnown?.(name);
});

function namesOf(roles: readonly Role[]): string[] {
  return roles.map(({ name }) => name);
}

function includers({ role }: Context, field: 'name' | 'path'): string[] | undefined {
  const chain = roleChain(role);
  const parents = chain.filter((_, index) => chain[index + 1]?.included);
  return parents.length > 0 ? parents.reverse().map((parent) => parent[field]) : undefined;
}
