// Changing accounts with the shadow suite, as Debian and the RHEL family have it.
import { option, runProgram, sh } from 'playbook-runner';
import type { Host, Output, Script, Word } from 'playbook-runner';
import { makeParent } from './home.ts';
import { isSet, SECONDS_A_DAY, type UserChange } from './user-state.ts';

/** libuser, which Ansible uses for `local`, makes every home 0700. A useradd that knows no HOME_MODE refuses to set it. */
const PRIVATE_HOME = sh`-K UMASK=077 $(grep -qs '^[[:space:]]*HOME_MODE' /etc/login.defs && echo -K HOME_MODE=0700)`;

/** Newer releases of shadow refuse with `-e` what is no hash, such as `!!`. Ansible's `usermod -p` takes it, in a command line. */
const SET_PASSWORD = sh`IFS= read -r line && {
  printf '%s\n' "$line" | chpasswd -e 2>/dev/null || printf '%s\n' "$line" | chpasswd -c NONE
}`;

export function saveWithShadowSuite(host: Host, change: UserChange): Promise<Output> {
  const { name } = change;
  const { password, min, max, warn } = change.edits;
  const commands = change.found.user ? modify(change) : create(change);
  if (password !== undefined) commands.push(SET_PASSWORD);
  if ([min, max, warn].some(isSet))
    commands.push(sh`chage ${days('-m', min)} ${days('-M', max)} ${days('-W', warn)} ${name}`);
  const stdin = password === undefined ? undefined : `${name}:${password}\n`;
  return runProgram(host, sh.all(commands), { stdin, fields: { name } });
}

function days(name: string, count: string | undefined): Word {
  return option(name, count === '' ? -1 : count);
}

function commonOptions({ options, edits }: UserChange): Word[] {
  const { uid, group, comment, home, shell, expires, inactive } = edits;
  return [
    option('-u', uid),
    uid !== undefined && options.non_unique && '-o',
    option('-g', group),
    option('-c', comment),
    option('-d', home),
    option('-s', shell),
    option('-e', expires && new Date(Number(expires) * SECONDS_A_DAY * 1000).toISOString().slice(0, 10)),
    days('-f', inactive),
  ];
}

function create(change: UserChange): Script[] {
  const { name, edits, primaryGroup, options: args } = change;
  const [{ home }, { create_home }] = [edits, args];
  const setting = (key: string, value: string | number | undefined): Word => isSet(value) && ['-K', `${key}=${value}`];
  const options = [
    commonOptions(change),
    // useradd refuses to make the user's own group if there is one by that name.
    edits.group === undefined && isSet(primaryGroup) && '-N',
    option('-G', edits.groups?.join(',')),
    option('-Z', args.seuser),
    create_home ? ['-m', option('-k', args.skeleton), args.local ? PRIVATE_HOME : setting('UMASK', args.umask)] : '-M',
    args.system && '-r',
    setting('UID_MIN', args.uid_min),
    setting('UID_MAX', args.uid_max),
  ];
  return [...(home && create_home ? [makeParent(home)] : []), sh`useradd ${options} ${name}`];
}

function modify(change: UserChange): Script[] {
  const { name, found, edits, options: args } = change;
  const { groups, locked } = edits;
  const joined = groups?.filter((group) => !found.memberOf.includes(group));
  const options = [
    ...commonOptions(change),
    isSet(edits.home) && args.move_home && '-m',
    groups && (args.append ? ['-a', '-G', joined?.join(',')] : ['-G', groups.join(',')]),
    locked !== undefined && (locked ? '-L' : '-U'),
  ];
  return options.some(Boolean) ? [sh`usermod ${options} ${name}`] : [];
}
