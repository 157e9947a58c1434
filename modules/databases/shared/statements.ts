// The change that the database modules make: statements for a server, with what they leave there.
import { defineOperation, sh, type Difference, type Inverse, type Reader, type Script } from 'playbook-runner';
import { printState, SUM } from '../../system/undo/shell.ts';
import { execute, withoutSecrets, type Client } from './client.ts';

export interface Statements {
  readonly client: Client;
  readonly statements: readonly string[];
  /** Starts the message of a failure. */
  readonly failure: string;
  readonly differences: readonly Difference[];
  /** The server, or the database on it, to which the resources belong. */
  readonly scope: string;
  /** What a later read would find of each resource: null if it is gone, and undefined if that cannot be foreseen. */
  readonly leaves: readonly (readonly [resource: string, value?: object | null | undefined])[];
  readonly undo: readonly Inverse[];
}

class PlannedObjects extends Map<string, object | null> {}

export const runStatements = defineOperation<Statements, null>({
  name: 'database.statements',
  resources: ({ leaves }) => leaves.map(([resource]) => resource),
  diff: ({ differences }) => differences,
  async apply({ client, statements, failure }, host) {
    await execute(host, client, scriptOf(statements), failure);
    return null;
  },
  foresee({ scope, leaves }, { forecast }) {
    for (const [resource, value] of leaves) {
      if (value === undefined) forecast.mark(resource, false);
      else forecast.model(PlannedObjects).set(`${scope} ${resource}`, value);
    }
    return null;
  },
  inverse: ({ undo }) => undo,
});

export function scriptOf(statements: readonly string[]): string {
  return statements.map((statement) => `${statement};\n`).join('');
}

/** What was `found` on the server, or in a plan what earlier tasks would have made of it. */
export function asPlanned<T extends object>(host: Reader, scope: string, resource: string, found: T | null): T | null {
  host.forecast?.doubtIfUnknown(resource);
  const planned = host.forecast?.model(PlannedObjects).get(`${scope} ${resource}`);
  return planned === undefined ? found : (planned as T | null);
}

export interface Reversal {
  /** Such as `role`, and the object's name. */
  readonly kind: string;
  readonly name: string;
  /** Prints the object's state, or nothing if it does not exist. */
  readonly state: Script;
  readonly statements: readonly string[];
  /** Prints why the object must be left, or nothing. */
  readonly obstacle?: Script | undefined;
}

/** The host keeps only a checksum of the state, and runs the statements if that is still what the change left. */
export function undoWith(client: Client, canLogIn: boolean, reversal: Reversal): Inverse {
  const { kind, state, statements, obstacle } = reversal;
  const [subject, name] = [`${client.product} ${kind}`, reversal.name.replace(/[\t\n]/g, ' ')];
  if (!canLogIn) return cannotUndo(client, kind, name, "undo has neither the task's password nor its environment");
  return {
    subject,
    state: sh`found=$(${state}) || exit
[ -z "$found" ] || ${printState(name, sh`"$(printf %s "$found" | ${SUM})"`)}`,
    // A check cannot tell whether an obstacle is the work of a newer change, which will have been undone by then.
    obstacles:
      obstacle &&
      sh`! grep -q ${`^${client.product} `} "$planned" || exit 0
reason=$(${obstacle}) || exit
[ -z "$reason" ] || ${printState(name, sh`"$reason"`)}`,
    restore: withoutSecrets(client, scriptOf(statements)),
  };
}

export function cannotUndo({ product }: Client, kind: string, name: string, why: string): Inverse {
  return { subject: `${product} ${kind} ${name}`, irreversible: why };
}
