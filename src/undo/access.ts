// The way to a host that a run took, kept so that an undo can take it too.
import type { Connections } from '../host/connections.ts';
import type { Host } from '../host/host.ts';
import type { ConnectionKeywords, Target } from '../host/target.ts';
import { isSecretName } from '../host/variables.ts';
import { parseJson, toJson } from '../values/json.ts';
import { SecretSet } from '../values/secret-set.ts';
import { collectingSecrets, type Secrets } from '../values/secrets.ts';
import type { Value } from '../values/value.ts';
import type { Store } from './store.ts';

export interface Access {
  /** The connection variables that were set, as JSON. One that is secret is null, and must be found again. */
  readonly variables: Readonly<Record<string, string | null>>;
  readonly keywords: ConnectionKeywords;
}

export function accessOf(target: Target, connections: Connections, secrets: Secrets): Access {
  const variables: Record<string, string | null> = {};
  const variable = (name: string): Value | undefined => {
    const drawn = new SecretSet();
    const value = collectingSecrets(drawn, () => target.variable(name));
    if (value === undefined) return undefined;
    const json = toJson(value);
    variables[name] = isSecretName(name) || drawn.size > 0 || secrets.texts.find(json).length > 0 ? null : json;
    return value;
  };
  // An undo may have to become a user that this step did not.
  connections.destinationOf(
    withChanges(target, { variable: (name) => (name === 'ansible_become' ? true : variable(name)) }),
  );
  return { variables, keywords: target.keywords };
}

/** `find` gives the variables that the run's record does not hold. */
export function variableOf({ variables }: Access, name: string, find: Target['variable']): Value | undefined {
  const json = variables[name];
  return typeof json === 'string' ? parseJson(json) : json === null || isSecretName(name) ? find(name) : undefined;
}

const MOVABLE = ['host', 'port', 'user', 'private_key_file'].flatMap((name) => [
  `ansible_${name}`,
  `ansible_ssh_${name}`,
]);

/** The way to a host whose address, port, user or key `find` now gives otherwise, if it does. */
export function movedAccess({ variables, keywords }: Access, find: Target['variable']): Access | undefined {
  const moved = MOVABLE.filter((name) => {
    const value = find(name);
    return value !== undefined && variables[name] !== null && variables[name] !== toJson(value);
  });
  if (moved.length === 0) return undefined;
  return { variables: { ...variables, ...Object.fromEntries(moved.map((name) => [name, null])) }, keywords };
}

export function withChanges(target: Target, changes: Partial<Target>): Target {
  const { name, keywords, localFolder, signal, background, keepsLogin, becomes } = target;
  const variable: Target['variable'] = (wanted) => target.variable(wanted);
  return {
    name,
    keywords,
    localFolder,
    signal,
    background,
    keepsLogin,
    becomes,
    env: {},
    variable,
    rendering: (work) => target.rendering(work),
    ...changes,
  };
}

/** The host as the store's user, who is either the one that logs in or one to become. */
export async function reach(target: Target, { user, uid }: Store, connections: Connections): Promise<Host> {
  const login = connections.host(withChanges(target, { unprivileged: true }));
  if ((await login.account()).uid === uid) return login;
  return connections.host(withChanges(target, { becomes: user }));
}
