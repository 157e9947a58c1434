// What a role shows of its variables, to its own tasks and to the rest of the play. Each list runs lowest first.
import type { Layer } from '../inventory/layer.ts';
import { allDependencies, roleChain, type Role } from '../project/model.ts';

export function exportedDefaults(role: Role): Layer[] {
  return [...allDependencies(role), role].flatMap(({ defaults }) => defaults);
}

export function exportedVars(role: Role): Layer[] {
  return [...allDependencies(role), role].flatMap(({ vars }) => vars);
}

export function defaultsInside(role: Role): Layer[] {
  return [...allDependencies(role), ...roleChain(role)].flatMap(({ defaults }) => defaults);
}

export function varsInside(role: Role): Layer[] {
  const inherited = roleChain(role.parent).flatMap(({ entryVars, vars }) => [entryVars, ...vars]);
  return [...inherited, ...exportedVars(role), role.entryVars];
}

export function paramsInside(role: Role): Layer[] {
  return roleChain(role).map(({ params }) => params);
}
