// The variables that describe the run itself. Each is worked out only when it is read.
import { hash } from 'node:crypto';
import type { Settings } from '../config/settings.ts';
import { shortName } from '../inventory/address.ts';
import type { Inventory } from '../inventory/inventory.ts';
import type { Layer } from '../inventory/layer.ts';
import { seeAnsible } from '../project/ansible.ts';
import { allDependencies, roleChain, type Context, type Role } from '../project/model.ts';
import { Dict, DictView, type Value } from '../values/value.ts';

/** A layer of the variables in `table`, which describe `subject`. One that gives undefined is not defined. */
function describer<Subject>(
  table: Readonly<Record<string, (subject: Subject) => Value | undefined>>,
): (subject: Subject) => Layer {
  const readers = new Map(Object.entries(table));
  return (subject) => {
    const read = (name: string): Value | undefined => readers.get(name)?.(subject);
    const names = (): string[] => [...readers.keys()].filter((name) => read(name) !== undefined);
    return { origin: 'runner itself', values: new DictView(names, read) };
  };
}

export interface RunFacts {
  readonly settings: Settings;
  readonly inventory: Inventory;
  readonly check: boolean;
  readonly limit: string | undefined;
}

/** The release whose answers runner gives. Roles compare against it. */
const ANSIBLE_VERSION = Dict.of({ full: '2.20.3', major: 2n, minor: 20n, revision: 3n, string: '2.20.3' });

export const describeRun = describer<RunFacts>({
  groups: ({ inventory }) => inventory.groups(),
  ansible_version: () => ANSIBLE_VERSION,
  ansible_check_mode: ({ check }) => check,
  ansible_diff_mode: ({ settings }) => settings.get('DIFF_ALWAYS'),
  ansible_forks: ({ settings }) => settings.value('DEFAULT_FORKS'),
  ansible_verbosity: ({ settings }) => settings.value('DEFAULT_VERBOSITY'),
  ansible_config_file: ({ settings }) => settings.file ?? null,
  ansible_inventory_sources: ({ inventory }) => [...inventory.sources],
  ansible_limit: ({ limit }) => limit,
  ansible_run_tags: ({ settings }) => (settings.get('TAGS_RUN').length > 0 ? [...settings.get('TAGS_RUN')] : ['all']),
  ansible_skip_tags: ({ settings }) => [...settings.get('TAGS_SKIP')],
  ansible_playbook_python: ({ settings }) =>
    seeAnsible(settings)?.python ?? settings.get('RUNNER_BRIDGE_PYTHON') ?? '/usr/bin/python3',
});

export const describeHost = describer<{ name: string; run: RunFacts }>({
  inventory_hostname: ({ name }) => name,
  inventory_hostname_short: ({ name }) => shortName(name),
  group_names: ({ name, run }) => [...run.inventory.groupNames(name)],
});

/** Who takes part in a play at this moment. The lists are never changed, only replaced. */
export interface PlayFacts {
  readonly name: string;
  readonly allHosts: string[];
  readonly liveHosts: string[];
  readonly liveBatch: string[];
}

function dependentNames(roles: readonly Role[]): string[] {
  return [...new Set(roles.flatMap(allDependencies).map(({ name }) => name))];
}

export const describePlay = describer<PlayFacts>({
  ansible_play_name: ({ name }) => name,
  ansible_play_hosts_all: ({ allHosts }) => allHosts,
  ansible_play_hosts: ({ liveHosts }) => liveHosts,
  ansible_play_batch: ({ liveBatch }) => liveBatch,
  play_hosts: ({ liveBatch }) => liveBatch,
});

export const describeRoles = describer<readonly Role[]>({
  role_names: (roles) => roles.map(({ name }) => name),
  ansible_play_role_names: (roles) => roles.map(({ name }) => name),
  ansible_dependent_role_names: dependentNames,
  ansible_role_names: (roles) => [...new Set([...roles.map(({ name }) => name), ...dependentNames(roles)])],
});

function includers({ role }: Context, field: 'name' | 'path'): string[] | undefined {
  const chain = roleChain(role);
  const parents = chain.filter((_, index) => chain[index + 1]?.included);
  return parents.length > 0 ? parents.reverse().map((parent) => parent[field]) : undefined;
}

export const describeTask = describer<Context>({
  role_name: ({ role }) => role?.shortName,
  role_uuid: ({ role }) => role && hash('md5', role.identity),
  role_path: ({ role }) => role?.path,
  ansible_role_name: ({ role }) => role?.name,
  ansible_collection_name: ({ role }) => role && (role.collection ?? null),
  ansible_parent_role_names: (context) => includers(context, 'name'),
  ansible_parent_role_paths: (context) => includers(context, 'path'),
  ansible_search_path: ({ searchPath }) => [...searchPath],
});
