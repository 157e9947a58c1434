// A user's home folder, copied from a skeleton.
import { posix } from 'node:path';
import { defineOperation, foreseeFiles, inspectFile, listFolder, runProgram, sh } from 'playbook-runner';
import type { BroughtFile, ForeseeContext, Output, Script } from 'playbook-runner';
import { SILENT_SUCCESS } from '../setting.ts';
import { findGroup, type User } from './database.ts';
import { homeMode, readDefaults } from './defaults.ts';
import { undoHome } from './undo-home.ts';

const SKELETON = '/etc/skel';

export function makeParent(path: string): Script {
  const parent = posix.dirname(path);
  return sh`[ -d ${parent} ] || mkdir -p -- ${parent}`;
}

/** Gives an account that exists a home, as `useradd` would have. */
export const makeHome = defineOperation<{ user: User; skeleton: string | undefined }, Output>({
  name: 'user.home',
  resources: ({ user }) => [`file:${user.home}`],
  diff: ({ user: { home, uid, gid } }) => [
    { subject: home, before: { state: 'absent' }, after: { state: 'directory', owner: uid, group: gid } },
  ],
  apply({ user: { name, home, uid, gid }, skeleton = SKELETON }, host) {
    const script = sh`mask=; mode=
[ ! -r /etc/login.defs ] || while read -r key value rest; do
  case $key in UMASK) mask=$value;; HOME_MODE) mode=$value; esac
done </etc/login.defs
[ -n "$mode" ] || [ -z "$mask" ] || mode=$(printf %o $((0777 & ~0$mask)))
${sh.all([
  makeParent(home),
  sh`mkdir -p -- ${home}`,
  sh`[ ! -d ${skeleton} ] || cp -RPp -- ${`${skeleton}/.`} ${home}`,
  sh`[ -z "$mode" ] || chmod -- "$mode" ${home}`,
  sh`chown -hR -- ${`${uid}:${gid}`} ${home}`,
  sh`[ ! -e /sys/fs/selinux/enforce ] || restorecon -R ${home} 2>/dev/null || :`,
])}`;
    return runProgram(host, script, { fields: { name } });
  },
  inverse: ({ user }) => undoHome(user.name, user.home),
  async foresee({ user, skeleton }, context) {
    await foreseeHome(context, user, skeleton, homeMode(await readDefaults(context.host)));
    return SILENT_SUCCESS;
  },
});

/** A home that exists is left as it is. */
export async function foreseeHome(
  context: ForeseeContext,
  { name: owner, uid, gid, home }: User,
  skeleton = SKELETON,
  mode: number,
): Promise<void> {
  const { host } = context;
  const [folder, primary] = await Promise.all([
    inspectFile(host, home, { uses: ['kind'] }),
    findGroup(host, String(gid)),
  ]);
  if (folder.exists) return;
  const numbers = context.forecast.accounts.get(`user:${owner}`)?.estimatedAfter ? {} : { uid, gid };
  const owners = { owner, group: primary?.name ?? String(gid), ...numbers };
  // The folder comes first, so that it is known even if the skeleton is not.
  await foreseeFiles(context, { brings: [{ path: home, kind: 'directory', mode, ...owners }] });
  const copy = async (name: string): Promise<BroughtFile[]> => {
    const { kind, stat, link, content } = await inspectFile(host, `${skeleton}/${name}`, { content: 'for-diff' });
    if (kind !== 'file' && kind !== 'directory' && kind !== 'link') return [];
    return [{ path: `${home}/${name}`, kind, mode: stat!.mode, target: link?.target, content, ...owners }];
  };
  const { names } = await listFolder(host, skeleton);
  await foreseeFiles(context, { brings: (await Promise.all(names.map(copy))).flat() });
}
