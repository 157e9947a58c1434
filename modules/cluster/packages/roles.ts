// Which hosts have which roles, and which are joining.
import { arg, fail, type Plain } from 'playbook-runner';

export const topologyArgs = {
  new_hosts: arg.list(arg.string(), {
    default: [],
    doc: 'The hosts, or groups, that are joining the cluster. If there are any, only they are changed.',
  }),
  role_groups: arg.dict({
    default: {},
    doc: 'The inventory group, or groups, of each role: control-plane, worker, balancer, keepalived. By default it is the group of the same name, with `-` and `_` alike.',
  }),
};

const plain = (name: string): string => name.replaceAll('-', '_');

/** Whether any of these inventory groups stands for any of the roles. */
export function hasRole(
  groups: readonly string[],
  roles: readonly string[],
  roleGroups: Readonly<Record<string, Plain>>,
): boolean {
  const wanted = roles.flatMap((role) => {
    const mapped = Object.entries(roleGroups).find(([name]) => plain(name) === plain(role))?.[1] ?? role;
    return [mapped]
      .flat()
      .map((group) => (typeof group === 'string' ? plain(group) : fail(`role_groups.${role} must name groups`)));
  });
  return groups.some((group) => wanted.includes(plain(group)));
}
