// Changing accounts with the shadow suite, as Debian and the RHEL family have it.
import { posix } from 'node:path';
import { option, runProgram, sh, type Host, type Output, type Script, type Word } from 'playbook-runner';
import type { UserArgs } from './user-arguments.ts';
import { isSet, SECONDS_A_DAY, type Edits, type UserState } from './user-state.ts';

export interface AccountTools {
  /** Creates the account, or changes the one that there is. */
  save(host: Host, args: UserArgs, state: UserState, edits: Edits): Promise<Output>;
  remove(args: UserArgs): Script;
}

export const shadowSuite: AccountTools = {
  save(host, args, state, edits) {
    const { name } = args;
    const { password, min, max, warn } = edits;
    const steps = state.user ? modify(args, state, edits) : create(args, state, edits);
    if (password !== undefined) steps.push(sh`chpasswd -e`);
    if ([min, max, warn].some(isSet))
      steps.push(sh`chage ${days('-m', min)} ${days('-M', max)} ${days('-W', warn)} ${name}`);
    const stdin = password === undefined ? undefined : `${name}:${password}\n`;
    return runProgram(host, sh.all(steps), { stdin, fields: { name } });
  },
  remove: ({ name, force, remove }) => sh`userdel ${force && '-f'} ${remove && '-r'} ${name}`,
};

function days(name: string, count: string | undefined): Word {
  return option(name, count === '' ? -1 : count);
}

function commonOptions(
  { non_unique }: UserArgs,
  { uid, group, comment, home, shell, expires, inactive }: Edits,
): Word[] {
  return [
    option('-u', uid),
    uid !== undefined && non_unique && '-o',
    option('-g', group),
    option('-c', comment),
    option('-d', home),
    option('-s', shell),
    option('-e', expires && new Date(Number(expires) * SECONDS_A_DAY * 1000).toISOString().slice(0, 10)),
    days('-f', inactive),
  ];
}

function create(args: UserArgs, state: UserState, edits: Edits): Script[] {
  const { name, home, create_home } = args;
  const setting = (key: string, value: string | number | undefined): Word => isSet(value) && ['-K', `${key}=${value}`];
  const options = [
    commonOptions(args, edits),
    // useradd refuses to make the user's own group if there is one by that name.
    args.group === undefined && isSet(state.groups.get(name)) && '-N',
    option('-G', edits.groups?.join(',')),
    option('-Z', args.seuser),
    create_home ? ['-m', option('-k', args.skeleton), setting('UMASK', args.umask)] : '-M',
    args.system && '-r',
    setting('UID_MIN', args.uid_min),
    setting('UID_MAX', args.uid_max),
  ];
  return [...(home && create_home ? [makeParent(home)] : []), sh`useradd ${options} ${name}`];
}

export function makeParent(path: string): Script {
  const parent = posix.dirname(path);
  return sh`[ -d ${parent} ] || mkdir -p -- ${parent}`;
}

function modify(args: UserArgs, { memberOf }: UserState, edits: Edits): Script[] {
  const { groups, locked } = edits;
  const joined = groups?.filter((group) => !memberOf.includes(group));
  const options = [
    ...commonOptions(args, edits),
    isSet(edits.home) && args.move_home && '-m',
    groups && (args.append ? ['-a', '-G', joined?.join(',')] : ['-G', groups.join(',')]),
    locked !== undefined && (locked ? '-L' : '-U'),
  ];
  return options.some(Boolean) ? [sh`usermod ${options} ${args.name}`] : [];
}

/** Gives an account that exists a home, as `useradd` would have. */
export function makeHome({ skeleton = '/etc/skel' }: UserArgs, home: string, owner: string): Script {
  return sh`mask=; mode=
[ ! -r /etc/login.defs ] || while read -r key value rest; do
  case $key in UMASK) mask=$value;; HOME_MODE) mode=$value; esac
done </etc/login.defs
[ -n "$mode" ] || [ -z "$mask" ] || mode=$(printf %o $((0777 & ~0$mask)))
${sh.all([
  makeParent(home),
  sh`if [ -d ${skeleton} ]; then cp -RPp -- ${`${skeleton}/.`} ${home}; else mkdir -- ${home}; fi`,
  sh`[ -z "$mode" ] || chmod -- "$mode" ${home}`,
  sh`chown -hR -- ${owner} ${home}`,
  sh`[ ! -e /sys/fs/selinux/enforce ] || restorecon -R ${home} 2>/dev/null || :`,
])}`;
}
