// Changing accounts where BusyBox is all there is, as on Alpine.
import { fail, sh, type Script } from 'playbook-runner';
import { administer, option } from '../../shared/programs.ts';
import { setFields } from './tables.ts';
import type { UserArgs } from './user-arguments.ts';
import { makeParent, type AccountTools } from './user-commands.ts';
import { isSet, type Edits, type UserState } from './user-state.ts';

export const busyBox: AccountTools = {
  async save(host, args, state, edits) {
    const { name } = args;
    const { user, shadow, memberOf } = state;
    const { uid, group, groups = memberOf, comment, home, shell, locked } = edits;
    if (user && isSet(uid) && !args.non_unique) await requireFreeUid();
    const steps = [
      ...(user ? followHome(args, state, edits) : create(args, state)),
      ...groups.filter((one) => !memberOf.includes(one)).map((one) => sh`addgroup ${name} ${one}`),
      ...memberOf.filter((one) => !groups.includes(one)).map((one) => sh`delgroup ${name} ${one}`),
      ...(isSet(edits.password) ? [sh`chpasswd -e`] : []),
    ];
    const stdin = isSet(edits.password) ? `${name}:${edits.password}\n` : undefined;
    const output = await administer(host, sh.all(steps), { stdin, fields: { name } });
    if (user) await setFields(host, '/etc/passwd', name, { 2: uid, 3: group, 4: comment, 5: home, 6: shell });
    const hash = (shadow ?? user)?.password.replace(/^!+/, '');
    if (isSet(locked))
      await setFields(host, shadow ? '/etc/shadow' : '/etc/passwd', name, { 1: locked ? `!${hash}` : hash });
    await setFields(host, '/etc/shadow', name, {
      3: edits.min,
      4: edits.max,
      5: edits.warn,
      6: edits.inactive,
      7: edits.expires,
    });
    return output;

    async function requireFreeUid(): Promise<void> {
      const { stdout } = await host.query(sh`cut -d : -f 3 /etc/passwd`);
      if (stdout.split('\n').includes(String(uid))) fail(`UID '${uid}' already exists`, { name });
    }
  },
  remove: ({ name, remove }) => sh`deluser ${remove && '--remove-home'} ${name}`,
};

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
function followHome({ move_home }: UserArgs, { user, hasHome }: UserState, { home, uid }: Edits): Script[] {
  const old = user!.home;
  const moves = home !== undefined && move_home;
  if (moves && hasHome) fail(`directory ${home} exists`, { name: user!.name });
  const steps = moves ? [makeParent(home), sh`[ ! -d ${old} ] || mv -- ${old} ${home}`] : [];
  const folder = home ?? old;
  const handOver = sh`[ "$(stat -c %u ${folder} 2>/dev/null)" != ${user!.uid} ] || find ${folder} -user ${user!.uid} -exec chown -h ${uid} {} +`;
  return isSet(uid) ? [...steps, handOver] : steps;
}
