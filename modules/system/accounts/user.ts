import { Data, defineModule, defineStage, fail, type Fields, type Plan, type Stage, type Task } from 'playbook-runner';
import { isSince } from '../../shared/release.ts';
import { makeHome } from './home.ts';
import { checkUserArgs, groupNames, userArgs, warnOfUserArgs, type UserArgs } from './user-arguments.ts';
import { keyDifference, keyFields, planKey } from './user-key.ts';
import { removeUser, saveUser } from './user-operations.ts';
import { editsFor, isSet, readPresence, readUser, type Edits, type Presence, type UserState } from './user-state.ts';

export default defineModule({
  name: 'user',
  manages: 'user',
  touches: (name, given) => [`user:${name}`, `group:${name}`, given('home') ?? `/home/${name}`],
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
  plan(args, state, task) {
    warnOfUserArgs(args, task);
    return args.state === 'absent' ? planAbsent(args, state) : planPresent(args, state, task);
  },
});

function planAbsent({ name, force, remove }: UserArgs, { user, busyBox }: UserState): Plan {
  const result = { name, state: 'absent' };
  if (!user) return { changes: [], result };
  return { changes: [removeUser.plan({ found: user, busyBox, force, remove })], result: { ...result, force, remove } };
}

function planPresent(args: UserArgs, state: UserState, task: Task): Plan {
  const { name, system, create_home, append, move_home, non_unique, seuser, skeleton, umask, uid_min, uid_max } = args;
  const { user, shadow, memberOf, hasHome, busyBox, groups } = state;
  const missing = [...groupNames(args), args.group].find(
    (key) => key !== undefined && !groups.get(key) && !state.expected?.includes(key),
  );
  // In check mode an earlier task may only have pretended to create the groups of a new user.
  const problem = missing === undefined ? undefined : { message: `Group ${missing} does not exist` };
  if (problem && user) fail(problem.message);
  const edits = editsFor(args, state, task);
  const result = {
    name,
    state: 'present',
    ...(user ? { append, move_home } : { system, create_home }),
    password: isSet(args.password) ? 'NOT_LOGGING_PASSWORD' : undefined,
    ...describe(args, state),
    groups: (isSince(task, '2.21') ? membershipAfter(args, state, edits) : args.groups)?.join(','),
  };
  if (user && !Object.values(edits).some(isSet)) return { ...planFiles(args, state), result };
  const options = {
    system,
    local: args.local,
    create_home,
    append,
    move_home,
    non_unique,
    seuser,
    skeleton,
    umask,
    uid_min,
    uid_max,
  };
  const [found, primaryGroup] = [{ user, shadow, memberOf, hasHome }, groups.get(args.group ?? name)?.name];
  const home = args.home ?? user?.home ?? '~';
  const edited = user && { ...user, home, uid: args.uid ?? user.uid, gid: Number(edits.group ?? user.gid) };
  const isMoved = move_home && isSet(edits.home);
  return {
    changes: [saveUser.plan({ name, busyBox, found, edits, primaryGroup, options })],
    result,
    problem,
    // The home and the key depend on what the account has become.
    next: readAgain(args, (now) => planFiles(args, now)),
    preview: edited
      ? { changes: planFiles(args, { ...state, user: edited, hasHome: hasHome || isMoved }).changes }
      : { differences: lacksKey(args, state) ? [keyDifference(args, home, state.key)] : [] },
  };
}

/** The groups that the user is then in, apart from its primary one. */
function membershipAfter(args: UserArgs, { user, memberOf, groups }: UserState, edits: Edits): string[] {
  const wanted = edits.groups ?? memberOf;
  const kept = memberOf.filter((name) => args.append || wanted.includes(name));
  const primary = args.group === undefined ? (user ?? groups.get(args.name))?.gid : groups.get(args.group)?.gid;
  return [...new Set([...kept, ...wanted])].filter(
    (name) => primary === undefined || groups.get(name)?.gid !== primary,
  );
}

/** The home folder and the SSH key. */
function planFiles(args: UserArgs, presence: Presence): Plan {
  const { name } = args;
  const user = presence.user ?? fail(`${name} was created, but the name service does not know it`, { name });
  const changes = args.create_home && !presence.hasHome ? [makeHome.plan({ user, skeleton: args.skeleton })] : [];
  if (!lacksKey(args, presence)) return { changes };
  const key = planKey(args, user, presence.key, presence.scratch);
  return { changes: [...changes, key], next: readAgain(args, () => ({ changes: [] })), preview: {} };
}

/** A stage that looks at the account anew, and puts what it finds in the result. */
function readAgain(args: UserArgs, plan: (now: Presence) => Plan): Stage {
  return defineStage({
    read: (host) => readPresence(args, host),
    plan: (now) => ({ ...plan(now), result: describe(args, now) }),
  });
}

function lacksKey({ generate_ssh_key, force }: UserArgs, { key }: Presence): boolean {
  return generate_ssh_key && (force || !key.exists);
}

function describe(args: UserArgs, { user, key, estimatedAfter }: Presence): Fields {
  if (!user) return {};
  const { uid, gid, comment, home, shell } = user;
  const unknown = estimatedAfter ? Data.unknown(estimatedAfter) : undefined;
  return {
    uid: unknown ?? uid,
    group: unknown ?? gid,
    comment,
    home,
    shell,
    ...keyFields(args, home, key),
  };
}
