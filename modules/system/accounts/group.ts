import {
  arg,
  defineModule,
  fail,
  option,
  runProgram,
  sh,
  type ArgsOf,
  type Fields,
  type Host,
  type Script,
} from 'playbook-runner';
import { applying } from '../../shared/programs.ts';
import { findGroup, findGroupNamed, isPossibleName, usesBusyBox } from './database.ts';
import { setFields } from './tables.ts';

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

type Args = ArgsOf<typeof specs>;

export default defineModule({
  name: 'group',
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
  async read({ name, local }, host) {
    if (!isPossibleName(name)) fail(`"${name}" is not a valid group name`, { name });
    const [group, busyBox] = await Promise.all([findGroupNamed(host, name, local), usesBusyBox(host)]);
    return { group, busyBox };
  },
  plan(args, { group, busyBox }) {
    const { name, state, gid, system, force, local } = args;
    if (force && local) fail('force is not a valid option for local, force=True and local=True are mutually exclusive');
    if (local && (args.gid_min ?? args.gid_max) !== undefined)
      fail("'gid_min' and 'gid_max' can not be used with 'local'");
    const subject = `group ${name}`;
    const before = group ? { state: 'present', gid: group.gid } : { state: 'absent' };
    if (state === 'absent') {
      const apply = applying(busyBox ? sh`delgroup ${name}` : sh`groupdel ${force && '-f'} ${name}`, {
        fields: { name },
      });
      return { changes: group ? [{ subject, before, after: { state }, apply }] : [], result: { name, state } };
    }
    const result = { name, state, system, gid: gid ?? group?.gid };
    if (group && group.gid === result.gid) return { changes: [], result };
    const beyondBusyBox = (['gid_min', 'gid_max', 'non_unique'] as const).find((key) => args[key]);
    if (busyBox && beyondBusyBox) fail(`${beyondBusyBox} needs groupadd, and this host has only BusyBox`, { name });
    const apply = (host: Host): Promise<Fields | void> => (group ? renumber : create)(host, args, busyBox);
    return { changes: [{ subject, before, after: { state, gid }, apply }], result };
  },
});

function numberOptions({ gid, non_unique }: Args): Script {
  return sh`${option('-g', gid)} ${non_unique && '-o'}`;
}

async function create(host: Host, args: Args, busyBox: boolean): Promise<Fields> {
  const { name, system, gid_min, gid_max } = args;
  const range = [
    gid_min !== undefined && ['-K', `GID_MIN=${gid_min}`],
    gid_max !== undefined && ['-K', `GID_MAX=${gid_max}`],
  ];
  const add = busyBox ? sh`addgroup ${system && '-S'}` : sh`groupadd ${system && '-r'} ${range}`;
  await runProgram(host, sh`${add} ${numberOptions(args)} ${name}`, { fields: { name } });
  return { gid: args.gid ?? (await findGroupNamed(host, name, true))?.gid };
}

async function renumber(host: Host, args: Args, busyBox: boolean): Promise<void> {
  const { name, gid } = args;
  if (busyBox && (await findGroup(host, String(gid), true))) fail(`GID '${gid}' already exists`, { name });
  if (busyBox) await setFields(host, '/etc/group', name, { 2: gid });
  else await runProgram(host, sh`groupmod ${numberOptions(args)} ${name}`, { fields: { name } });
}
