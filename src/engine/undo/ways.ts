// The ways in to a machine that a run with `--rollback` may use.
import type { Target } from '../../host/target.ts';
import { withChanges } from '../../undo/access.ts';
import type { Value } from '../../values/value.ts';
import type { Machine, UndoRecorder } from './recorder.ts';

/** The connection variables that a run may mean to change, each with its other spellings. */
const CONFIRMABLE = {
  host: ['host', 'ssh_host'],
  port: ['port', 'ssh_port'],
  user: ['user', 'ssh_user'],
  password: ['password', 'ssh_pass', 'ssh_password'],
  private_key_file: ['private_key_file', 'ssh_private_key_file'],
  become_password: ['become_password', 'become_pass', 'sudo_pass', 'su_pass', 'doas_pass'],
};

/** Those that the run has taken, the latest first. */
export function takenWays(recorder: UndoRecorder, machine: Machine): Target[] {
  return [...recorder.latestTargets(machine), ...machine.targets.values()];
}

/** The way that the variables `runner_confirm_port` and its kin say the run is meant to leave, if any is set. */
export async function intendedWay(target: Target): Promise<Target | undefined> {
  const given = await target.rendering(() =>
    Object.entries(CONFIRMABLE).flatMap(([name, spellings]) => {
      const value = target.variable(`runner_confirm_${name}`);
      return value === undefined ? [] : spellings.map((one): [string, Value] => [`ansible_${one}`, value]);
    }),
  );
  const values = new Map(given);
  if (values.size === 0) return undefined;
  return withChanges(target, { variable: (name) => values.get(name) ?? target.variable(name) });
}
