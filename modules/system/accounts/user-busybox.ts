// Changing accounts where BusyBox is all there is, as on Alpine.
import { fail, option, runProgram, sh, type Host, type Output, type Script } from 'playbook-runner';
import type { User } from './database.ts';
import { makeParent } from './home.ts';
import { setFields } from './tables.ts';
import { isSet, type UserChange } from './user-state.ts';

export async function saveWithBusyBox(host: Host, change: UserChange): Promise<Output> {
  const { name, options } = change;
  const { user, memberOf } = change.found;
  const { uid, groups = memberOf, password } = change.edits;
  if (user && uid !== undefined && !options.non_unique) await requireFreeUid(host, name, uid);
  const commands = [
    ...(user ? followHome(user, change) : create(change)),
    ...groups.filter((one) => !memberOf.includes(one)).map((one) => sh`addgroup ${name} ${one}`),
    ...memberOf.filter((one) => !groups.includes(one)).map((one) => sh`delgroup ${name} ${one}`),
    ...(isSet(password) ? [sh`chpasswd -e`] : []),
  ];
  const stdin = isSet(password) ? `${name}:${password}\n` : undefined;
  const output = await runProgram(host, sh.all(commands), { stdin, fields: { name } });
  await editTables(host, change);
  return output;
}

async function requireFreeUid(host: Host, name: string, uid: number): Promise<void> {
  const { stdout } = await host.query(sh`cut -d : -f 3 /etc/passwd`);
  if (stdout.split('\n').includes(String(uid))) fail(`UID '${uid}' already exists`, { name });
}

/** The settings that BusyBox has no program for. */
async function editTables(host: Host, { name, found: { user, shadow }, edits }: UserChange): Promise<void> {
  const { uid, group, comment, home, shell, locked, min, max, warn, inactive, expires } = edits;
  if (user) await setFields(host, '/etc/passwd', name, { 2: uid, 3: group, 4: comment, 5: home, 6: shell });
  if (isSet(locked)) {
    const hash = (shadow ?? user)?.password.replace(/^!+/, '');
    await setFields(host, shadow ? '/etc/shadow' : '/etc/passwd', name, { 1: locked ? `!${hash}` : hash });
  }
  await setFields(host, '/etc/shadow', name, { 3: min, 4: max, 5: warn, 6: inactive, 7: expires });
}

function create({ name, edits, primaryGroup, options: args }: UserChange): Script[] {
  const [{ uid, comment, home, shell }, { create_home }] = [edits, args];
  const unsupported = (['uid_min', 'uid_max', 'umask', 'seuser', 'non_unique'] as const).find((key) => args[key]);
  if (unsupported) fail(`${unsupported} needs useradd, and this host has only BusyBox`, { name });
  const options = [
    option('-u', uid),
    option('-G', primaryGroup),
    option('-g', comment),
    option('-h', home),
    option('-s', shell),
    option('-k', args.skeleton),
    !create_home && '-H',
    args.system && '-S',
  ];
  return [...(create_home ? [makeParent(home ?? `/home/${name}`)] : []), sh`adduser -D ${options} ${name}`];
}

/** What usermod does besides editing the entry: it moves the home, and hands the user's files in it to a new uid. */
function followHome(user: User, { found, edits: { home, uid }, options }: UserChange): Script[] {
  const old = user.home;
  const moves = home !== undefined && options.move_home;
  if (moves && found.hasHome) fail(`directory ${home} exists`, { name: user.name });
  const commands = moves ? [makeParent(home), sh`[ ! -d ${old} ] || mv -- ${old} ${home}`] : [];
  const folder = home ?? old;
  const handOver = sh`[ "$(stat -c %u ${folder} 2>/dev/null)" != ${user.uid} ] || find ${folder} -user ${user.uid} -exec chown -h ${uid} {} +`;
  return isSet(uid) ? [...commands, handOver] : commands;
}
