import { isDeepStrictEqual } from 'node:util';
import { arg, fail, type ArgsOf, type Cluster, type Task } from 'playbook-runner';
import { builtIn, KUBERNETES_ROLES, override, type Association } from '../packages/associations.ts';
import type { Family } from '../packages/family.ts';
import { hasRole, topologyArgs } from '../packages/roles.ts';

export const auditArgs = {
  rules: arg.data({
    doc: 'A list of lines for auditctl, in order. Without it, only the package and the service are managed.',
  }),
  state: arg.choice(['present', 'absent', 'verified'], {
    default: 'present',
    doc: '`absent` deletes the rules file and reloads. `verified` changes nothing, and fails on drift.',
  }),
  groups: arg.list(arg.string(), {
    doc: "The roles or groups that need auditing. The default is control-plane and worker, or every host if the inventory is not a cluster's.",
  }),
  ...topologyArgs,
  association: arg.dict({ default: {}, doc: 'Overrides, or the `associations.audit` that `packages` returned.' }),
  apply: arg.choice(['load', 'restart', 'none'], {
    default: 'load',
    doc: '`load` puts the rules in the kernel; `restart` restarts the daemon first; `none` leaves both alone.',
  }),
  backup: arg.bool({
    default: true,
    doc: 'Keep the replaced or deleted file, under a name that augenrules does not read.',
  }),
};

export type AuditArgs = ArgsOf<typeof auditArgs>;

/** Not `arg.list`, which would cut a single rule at its commas. */
export function ruleItems({ rules }: AuditArgs): string[] | undefined {
  if (rules === undefined || rules.toPlain() === null) return undefined;
  return (rules.items() ?? [rules]).map((item, index) => {
    const text = item.toPlain() ?? '';
    return typeof text === 'string' ? text : fail(`rules, item ${index + 1} (${item.toText()}): an item is text`);
  });
}

export function associationFor({ association }: AuditArgs, family: Family): Association {
  const merged = override(builtIn(family).get('audit'), association, 'association');
  if (merged.package_name.length !== 1) fail('association.package_name must be exactly one package');
  if (!/^\/.*\.rules$/.test(merged.config_location ?? '')) {
    fail('association.config_location must be an absolute path that ends in .rules: augenrules reads nothing else');
  }
  return merged;
}

/** The hosts that `new_hosts` leaves out. A selection that matches nobody leaves out everybody. */
export function hostsLeftOut(cluster: Cluster<AuditArgs>): Set<string> {
  const matched = new Map<string, Set<string>>();
  const isNew = (host: string, pattern: string): boolean => {
    if (!matched.has(pattern)) matched.set(pattern, new Set(cluster.match(pattern)));
    return matched.get(pattern)?.has(host) === true;
  };
  const leftOut = cluster.members.filter(
    ({ host, args }) => args.new_hosts.length > 0 && !args.new_hosts.some((pattern) => isNew(host, pattern)),
  );
  for (const [pattern, hosts] of matched) if (hosts.size === 0) cluster.warn(`new_hosts: "${pattern}" matches no host`);
  return new Set(leftOut.map(({ host }) => host));
}

export function needsAuditing(args: AuditArgs, task: Task): boolean {
  const inventoryGroups =
    task
      .variable('groups')
      ?.entries()
      ?.map(([name]) => name) ?? [];
  const ownGroups =
    task
      .variable('group_names')
      ?.items()
      ?.map((name) => name.toText()) ?? [];
  const { groups: associated } = associationFor(args, 'debian');
  const chosen = args.groups ?? (isDeepStrictEqual(associated, KUBERNETES_ROLES) ? undefined : associated);
  if (!chosen && !hasRole(inventoryGroups, [...KUBERNETES_ROLES, 'balancer'], args.role_groups)) return true;
  return hasRole([...ownGroups, 'all'], chosen ?? KUBERNETES_ROLES, args.role_groups);
}
