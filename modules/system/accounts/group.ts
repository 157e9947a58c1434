import { arg, Data, defineModule, fail } from 'playbook-runner';
import { findGroupNamed, isPossibleName, usesBusyBox } from './database.ts';
import { changeGroup } from './group-operation.ts';
import { consultSubject, unsureAfter } from './planned.ts';

const specs = {
  name: arg.string({ required: true, doc: "The group's name." }),
  state: arg.choice(['absent', 'present'], { default: 'present', doc: 'Whether it should exist.' }),
  gid: arg.int({ requiredIf: { non_unique: true }, doc: 'Its number.' }),
  system: arg.bool({ default: false, doc: 'Give a new group a number from the system range.' }),
  non_unique: arg.bool({ default: false, doc: 'Allow a gid that another group has.' }),
  gid_min: arg.int({ doc: 'The lowest number that a new group may get.' }),
  gid_max: arg.int({ doc: 'The highest number that a new group may get.' }),
  force: arg.bool({ default: false, doc: "Remove it even if it is a user's primary group." }),
  local: arg.bool({ default: false, doc: 'Look only in /etc/group, and not in a directory service.' }),
};

export default defineModule({
  name: 'group',
  manages: 'group',
  summary: 'Create, renumber or remove a group.',
  args: specs,
  returns: {
    name: 'Its name.',
    state: 'The state asked for.',
    gid: 'Its number.',
    system: 'The argument of that name.',
  },
  notes: [
    "With local, the changes are made by groupadd and its kin, where Ansible needs libuser's programs. They refuse a name that a directory service has.",
    'With BusyBox alone, gid_min, gid_max and non_unique are errors. Its addgroup and delgroup have been tested only as stand-ins.',
  ],
  example: `- group:
    name: deploy
    gid: 1500`,
  async read({ name, local, state, gid }, host) {
    if (!isPossibleName(name)) fail(`"${name}" is not a valid group name`, { name });
    const [group, busyBox] = await Promise.all([findGroupNamed(host, name, local), usesBusyBox(host)]);
    const { forecast } = host;
    consultSubject(forecast, 'group', name, { exists: group !== undefined, isWanted: state === 'present' });
    const estimatedAfter = group && unsureAfter(forecast, 'group', name, true);
    if (estimatedAfter && (gid !== undefined || state === 'absent'))
      forecast!.approximate(`the number of the group ${name} is not known`, estimatedAfter);
    return { group, busyBox, estimatedAfter };
  },
  plan(args, { group, busyBox, estimatedAfter }) {
    const { name, state, gid, system, force, local, non_unique } = args;
    if (force && local) fail('force is not a choice for a local group');
    if (local && (args.gid_min ?? args.gid_max) !== undefined)
      fail("'gid_min' and 'gid_max' can not be used with 'local'");
    const [options, range] = [
      { system, non_unique, force },
      { min: args.gid_min, max: args.gid_max },
    ];
    const changes = [changeGroup.plan({ name, busyBox, found: group, state, gid, options, range })];
    if (state === 'absent') return { changes: group ? changes : [], result: { name, state } };
    const result = { name, state, system, gid: gid ?? (estimatedAfter ? Data.unknown(estimatedAfter) : group?.gid) };
    if (group && group.gid === (gid ?? group.gid)) return { changes: [], result };
    const beyondBusyBox = (['gid_min', 'gid_max', 'non_unique'] as const).find((key) => args[key]);
    if (busyBox && beyondBusyBox) fail(`${beyondBusyBox} needs groupadd, and this host has only BusyBox`, { name });
    return { changes, result };
  },
});
