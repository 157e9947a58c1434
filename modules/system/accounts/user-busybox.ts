// Changing accounts where BusyBox is all there is, as on Alpine.
import { fail, option, runProgram, sh, type Host, type Script } from 'playbook-runner';
import type { User } from './database.ts';
import { setFields } from './tables.ts';
import type { UserArgs } from './user-arguments.ts';
import { makeParent, type AccountTools } from './user-commands.ts';
import { isSet, type Edits, type UserState } from './user-state.ts';

export const busyBox: AccountTools = {
  async save(host, args, state, edits) {
    const { name } = args;
    const { user, memberOf } = state;
    const { uid, groups = memberOf, password } = edits;
    if (user && uid !== undefined && !args.non_unique) await requireFreeUid(host, name, uid);
    const steps = [
      ...(user ? followHome(args, user, state.hasHome, edits) : create(args, state)),
      ...groups.filter((one) => !memberOf.includes(one)).map((one) => sh`addgroup ${name} ${one}`),
      ...memberOf.filter((one) => !groups.includes(one)).map((one) => sh`delgroup ${name} ${one}`),
      ...(isSet(password) ? [sh`chpasswd -e`] : []),
    ];
    const stdin = isSet(password) ? `${name}:${password}\n` : undefined;
    const output = await runProgram(host, sh.all(steps), { stdin, fields: { name } });
    await editTables(host, name, state, edits);
    return output;
  },
  remove: ({ name, remove }) => sh`deluser ${remove && '--remove-home'} ${name}`,
};

async function requireFreeUid(host: Host, name: string, uid: number): Promise<void> {
  const { stdout } = await host.query(sh`cut -d : -f 3 /etc/passwd`);
  if (stdout.split('\n').includes(String(uid))) fail(`UID '${uid}' already exists`, { name });
}

/** The settings that BusyBox has no program for. */
async function editTables(host: Host, name: string, { user, shadow }: UserState, edits: Edits): Promise<void> {
  const { uid, group, comment, home, shell, locked, min, max, warn, inactive, expires } = edits;
  if (user) await setFields(host, '/etc/passwd', name, { 2: uid, 3: group, 4: comment, 5: home, 6: shell });
  if (isSet(locked)) {
    const hash = (shadow ?? user)?.password.replace(/^!+/, '');
    await setFields(host, shadow ? '/etc/shadow' : '/etc/passwd', name, { 1: locked ? `!${hash}` : hash });
  }
  await setFields(host, '/etc/shadow', name, { 3: min, 4: max, 5: warn, 6: inactive, 7: expires });
}

function create(args: UserArgs, { groups }: UserState): Script[] {
  const { name, home, create_home } = args;
  const unsupported = (['uid_min', 'uid_max', 'umask', 'seuser', 'non_unique'] as const).find((key) => args[key]);
  if (unsupported) fail(`${unsupported} needs useradd, and this host has only BusyBox`, { name });
  const options = [
    option('-u', args.uid),
    option('-G', groups.get(args.group ?? name)?.name),
    option('-g', args.comment),
    option('-h', home),
    option('-s', args.shell),
    option('-k', args.skeleton),
    !create_home && '-H',
    args.system && '-S',
  ];
  return [...(create_home ? [makeParent(home ?? `/home/${name}`)] : []), sh`adduser -D ${options} ${name}`];
}

/** What usermod does besides editing the entry: it moves the home, and hands the user's files in it to a new uid. */
function followHome({ move_home }: UserArgs, user: User, hasHome: boolean, { home, uid }: Edits): Script[] {
  const old = user.home;
  const moves = home !== undefined && move_home;
  if (moves && hasHome) fail(`directory ${home} exists`, { name: user.name });
  const steps = moves ? [makeParent(home), sh`[ ! -d ${old} ] || mv -- ${old} ${home}`] : [];
  const folder = home ?? old;
  const handOver = sh`[ "$(stat -c %u ${folder} 2>/dev/null)" != ${user.uid} ] || find ${folder} -user ${user.uid} -exec chown -h ${uid} {} +`;
  return isSet(uid) ? [...steps, handOver] : steps;
}
