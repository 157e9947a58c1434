import { defineOperation, fail, option, runProgram, sh } from 'playbook-runner';
import { findGroup, findGroupNamed, type GroupChange } from './database.ts';
import { foreseeGroup } from './foresee.ts';
import { setFields } from './tables.ts';
import { undoGroup } from './undo-group.ts';

/** Creates, renumbers or removes a group. Its output is the group's number. */
export const changeGroup = defineOperation<GroupChange, number | undefined>({
  name: 'group.state',
  resources: ({ name }) => [`group:${name}`],
  diff({ name, found, state, gid, options }) {
    const before = found ? { state: 'present', gid: found.gid } : { state: 'absent' };
    const after = state === 'absent' ? { state } : { state, gid, system: (!found && options.system) || undefined };
    return [{ subject: `group ${name}`, before, after }];
  },
  async apply({ name, busyBox, found, state, gid, options: { system, non_unique, force }, range }, host) {
    const fields = { name };
    const number = [option('-g', gid), non_unique && '-o'];
    if (state === 'absent') {
      await runProgram(host, busyBox ? sh`delgroup ${name}` : sh`groupdel ${force && '-f'} ${name}`, { fields });
      return undefined;
    }
    if (!found) {
      const limits = [
        range.min !== undefined && ['-K', `GID_MIN=${range.min}`],
        range.max !== undefined && ['-K', `GID_MAX=${range.max}`],
      ];
      const add = busyBox ? sh`addgroup ${system && '-S'}` : sh`groupadd ${system && '-r'} ${limits}`;
      await runProgram(host, sh`${add} ${number} ${name}`, { fields });
    } else if (!busyBox) await runProgram(host, sh`groupmod ${number} ${name}`, { fields });
    else if (await findGroup(host, String(gid), true)) fail(`GID '${gid}' already exists`, fields);
    else await setFields(host, '/etc/group', name, { 2: gid });
    return gid ?? (await findGroupNamed(host, name, true))?.gid;
  },
  inverse: ({ name }) => [undoGroup(name)],
  foresee: foreseeGroup,
  fields: (gid) => ({ gid }),
});
