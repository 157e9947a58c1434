// Whether roles exist, for the modules that name them.
import type { Reader } from 'playbook-runner';
import { asPlanned } from '../shared/statements.ts';
import { textArray } from './psql.ts';

/** An expression for a JSON list of those that exist. */
export function existingRoles(names: readonly string[]): string {
  return `to_json(ARRAY(SELECT asked FROM unnest(${textArray(names)}) asked, pg_roles WHERE rolname = asked::name))`;
}

export function roleExists(host: Reader, server: string, name: string, existing: readonly string[]): boolean {
  return asPlanned(host, server, `postgresql-role:${name}`, existing.includes(name) ? {} : null) !== null;
}
