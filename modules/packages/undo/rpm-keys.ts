// How changes of the signing keys in rpm's database are undone.
import { sh, withAdminPath, type Inverse } from 'playbook-runner';
import { PATIENTLY } from './database.ts';

/** `removed` names the key that the change removes, if any. */
export function undoRpmKeys({ root = '/', removed }: { root?: string | undefined; removed?: string }): Inverse {
  const rpm = sh`rpm ${root !== '/' && ['--root', root]}`;
  return {
    subject: 'rpm key',
    state: withAdminPath(sh`${rpm} -q gpg-pubkey --qf '%{VERSION}-%{RELEASE}\tpresent\n' | grep 'present$'; true`),
    keep: removed === undefined ? undefined : withAdminPath(sh`${rpm} -q ${removed} --qf '%{DESCRIPTION}\n' >key`),
    restore: withAdminPath(sh`${PATIENTLY}
while read -r id before _; do
  if [ "$before" = - ]; then patiently ${rpm} --erase --allmatches "gpg-pubkey-$id"; else patiently ${rpm} --import "$PWD/key"; fi </dev/null
done`),
  };
}
