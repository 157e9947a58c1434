import {
  defineModule,
  fail,
  queryProgram,
  runProgram,
  type Change,
  type Fields,
  type Host,
  type Plan,
  type Task,
} from 'playbook-runner';
import { checkUserArgs, userArgs, warnOfUserArgs, type UserArgs } from './user-arguments.ts';
import { busyBox } from './user-busybox.ts';
import { makeHome, shadowSuite } from './user-commands.ts';
import { generateKey, keyFields, keyPath } from './user-key.ts';
import { editsFor, isSet, presenceOf, printPresence, readUser } from './user-state.ts';
import type { Edits, Presence, UserState } from './user-state.ts';

export default defineModule({
  name: 'user',
  summary: 'Create, change or remove a user account.',
  args: userArgs,
  returns: {
    name: 'Its name.',
    uid: 'Its number.',
    group: "Its primary group's number.",
    groups: 'The groups asked for, with commas.',
    comment: 'Its description.',
    home: 'Its home folder.',
    shell: 'Its login shell.',
    ssh_key_file: 'With generate_ssh_key, the path of the private key.',
    ssh_public_key: 'With generate_ssh_key, the public key.',
    ssh_fingerprint: "With generate_ssh_key, the key's fingerprint.",
  },
  notes: [
    'Only Linux hosts are supported, with the shadow suite or BusyBox. With BusyBox alone, uid_min, uid_max, umask, seuser and non_unique are errors for a new user.',
    "BusyBox's adduser, deluser, addgroup, delgroup and chpasswd have been tested only as stand-ins, and nothing on the RHEL family.",
    'The password hash and the passphrase never appear in a command line.',
    'password_expire_account_disable, and password_lock: false for an account that has no password, report a change only if they make one. Ansible reports one on every run.',
    'A password of "!" locks an account whose password is empty. Ansible leaves it open.',
    "With local, the changes are made by useradd and its kin, where Ansible needs libuser's programs. They refuse a name that a directory service has.",
  ],
  example: `- user:
    name: deploy
    shell: /bin/bash
    groups: [sudo]
    append: true`,
  read(args, host) {
    checkUserArgs(args);
    return readUser(args, host);
  },
  plan: (args, state, task) => (args.state === 'absent' ? planAbsent(args, state) : planPresent(args, state, task)),
});

function planAbsent(args: UserArgs, state: UserState): Plan {
  const { name, force, remove } = args;
  const result = { name, state: 'absent' };
  if (!state.user) return { changes: [], result };
  const apply = async (host: Host): Promise<Fields> => {
    await host.disconnect(name);
    const command = (state.busyBox ? busyBox : shadowSuite).remove(args);
    return printed(await runProgram(host, command, { fields: { name } }));
  };
  const change = { subject: `user ${name}`, before: { state: 'present' }, after: { state: 'absent' }, apply };
  return { changes: [change], result: { ...result, force, remove } };
}

function planPresent(args: UserArgs, state: UserState, task: Task): Plan {
  const { name, system, create_home, append, move_home } = args;
  const { user } = state;
  warnOfUserArgs(args, task);
  // In check mode an earlier task may only have pretended to create the groups of a new user.
  const edits =
    !user && task.check ? { uid: args.uid, home: args.home, shell: args.shell } : editsFor(args, state, task);
  const result = {
    name,
    state: 'present',
    ...(user ? { append, move_home } : { system, create_home }),
    password: isSet(args.password) ? 'NOT_LOGGING_PASSWORD' : undefined,
    ...describe(args, state),
  };
  const isEdited = !user || Object.values(edits).some(isSet);
  if (!isEdited && !lacksHome(args, state) && !lacksKey(args, state)) return { changes: [], result };
  const apply = async (host: Host): Promise<Fields> => {
    // A shell of ours would keep the account busy, and would keep its old groups and home.
    if (isEdited) await host.disconnect(name);
    return converge(host, args, state, isEdited ? edits : undefined);
  };
  return { changes: [{ ...difference(args, state, edits), apply }], result };
}

function lacksHome({ create_home }: UserArgs, { hasHome }: Presence): boolean {
  return create_home && !hasHome;
}

function lacksKey({ generate_ssh_key, force }: UserArgs, { key }: Presence): boolean {
  return generate_ssh_key && (force || !key.exists);
}

/** The home and the key depend on what the account has become, so the host is looked at between the steps. */
async function converge(host: Host, args: UserArgs, state: UserState, edits: Edits | undefined): Promise<Fields> {
  const { name } = args;
  const look = async (): Promise<Presence> => presenceOf((await queryProgram(host, printPresence(args))).stdout);
  const fields = edits ? printed(await (state.busyBox ? busyBox : shadowSuite).save(host, args, state, edits)) : {};
  const now = edits ? await look() : state;
  const user = now.user ?? fail(`${name} was created, but the name service does not know it`, { name });
  if (lacksHome(args, now))
    await runProgram(host, makeHome(args, user.home, `${user.uid}:${user.gid}`), { fields: { name } });
  if (!lacksKey(args, now)) return { ...fields, ...describe(args, now) };
  await generateKey(host, args, user);
  return { ...fields, ...describe(args, await look()) };
}

function printed({ stdout, stderr }: { stdout: string; stderr: string }): Fields {
  return { stdout: stdout || undefined, stderr: stderr || undefined };
}

function describe(args: UserArgs, { user, key }: Presence): Fields {
  if (!user) return {};
  const { uid, gid, comment, home, shell } = user;
  return { uid, group: gid, comment, home, shell, groups: args.groups?.join(','), ...keyFields(args, home, key) };
}

function difference(args: UserArgs, state: UserState, edits: Edits): Omit<Change, 'apply'> {
  const { user, shadow, memberOf } = state;
  const home = args.home ?? user?.home ?? '~';
  const wanted = {
    state: user ? undefined : 'present',
    ...edits,
    password: isSet(edits.password) ? '(new)' : undefined,
    home_folder: user && lacksHome(args, state) ? home : undefined,
    ssh_key: lacksKey(args, state) ? keyPath(args, home) : undefined,
  };
  const present: Fields = user
    ? { ...user, ...shadow, group: user.gid, groups: memberOf, password: '(old)', locked: !edits.locked }
    : { state: 'absent' };
  const keys = Object.entries(wanted).flatMap(([key, value]) => (isSet(value) ? [key] : []));
  return {
    subject: `user ${args.name}`,
    before: Object.fromEntries(keys.map((key) => [key, present[key]])),
    after: wanted,
  };
}
