// The operations on a user's account.
import { defineOperation, runProgram, sh, type Fields, type Output } from 'playbook-runner';
import { SILENT_SUCCESS } from '../setting.ts';
import type { User } from './database.ts';
import { foreseeRemoval, foreseeUser } from './foresee.ts';
import { undoRemoval, undoSave } from './undo-user.ts';
import { saveWithBusyBox } from './user-busybox.ts';
import { saveWithShadowSuite } from './user-commands.ts';
import { isSet, type UserChange } from './user-state.ts';

/** Creates the account, or changes the one that there is. */
export const saveUser = defineOperation<UserChange, Output>({
  name: 'user.save',
  resources: ({ name }) => [`user:${name}`],
  diff({ name, found: { user, shadow, memberOf }, edits, options: { system, create_home, seuser } }) {
    const subject = `user ${name}`;
    const after = { ...edits, password: isSet(edits.password) ? '(new)' : undefined };
    if (!user)
      return [
        { subject, before: { state: 'absent' }, after: { state: 'present', ...after, system, create_home, seuser } },
      ];
    const present: Fields = {
      ...user,
      ...shadow,
      group: user.gid,
      groups: memberOf,
      password: '(old)',
      locked: !edits.locked,
    };
    const before = Object.entries(after).flatMap(([key, value]) => (isSet(value) ? [[key, present[key]]] : []));
    return [{ subject, before: Object.fromEntries(before), after }];
  },
  async apply(change, host) {
    // An open shell of the user's would keep the account busy, and would keep its old groups and home.
    await host.disconnect(change.name);
    return (change.busyBox ? saveWithBusyBox : saveWithShadowSuite)(host, change);
  },
  inverse: undoSave,
  foresee: (change, context) => foreseeUser(change, context).then(() => SILENT_SUCCESS),
  fields: printed,
});

export const removeUser = defineOperation<{ found: User; busyBox: boolean; force: boolean; remove: boolean }, Output>({
  name: 'user.remove',
  resources: ({ found }) => [`user:${found.name}`],
  diff: ({ found: { name, uid, gid, comment, home, shell }, remove }) => [
    {
      subject: `user ${name}`,
      before: { state: 'present', uid, group: gid, comment, home, shell },
      after: { state: 'absent', remove_home: remove },
    },
  ],
  async apply({ found: { name }, busyBox, force, remove }, host) {
    await host.disconnect(name);
    const program = busyBox ? sh`deluser ${remove && '--remove-home'}` : sh`userdel ${force && '-f'} ${remove && '-r'}`;
    return runProgram(host, sh`${program} ${name}`, { fields: { name } });
  },
  inverse: ({ found, busyBox, force, remove }) => undoRemoval(found, remove, force || busyBox),
  // What userdel prints is not known.
  foresee: (removal, context) => foreseeRemoval(removal, context).then(() => undefined),
  fields: printed,
});

function printed({ stdout, stderr }: Output): Fields {
  return { stdout: stdout || undefined, stderr: stderr || undefined };
}
