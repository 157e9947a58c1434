// dpkg remembers that it has set up a package until that is purged, and the package's scripts then skip the work.
import { sh, withAdminPath } from 'playbook-runner';
import { LOCK_SECONDS } from './database.ts';
import type { SetupRecords } from './permissions.ts';

/** Runs its arguments under dpkg's locks. They are fcntl's, which no shell tool takes, and perl-base is essential. */
const WITH_LOCKS = sh`perl -MFcntl -e '
  $SIG{ALRM} = sub { die "another program holds the lock of dpkg\n" };
  alarm shift;
  for $name ("lock-frontend", "lock") {
    open($held{$name}, ">>", "/var/lib/dpkg/$name") and fcntl($held{$name}, F_SETLKW, $whole = pack("s x126", F_WRLCK)) or die "$name: $!\n";
  }
  alarm 0;
  exit(system(@ARGV) != 0)' ${LOCK_SECONDS}`;

/**
 * Without `Config-Version`, a removed package's next postinst is told of no earlier version. No command of dpkg clears
 * that field but a purge.
 */
const UNCONFIGURE = sh`status=/var/lib/dpkg/status
awk 'FILENAME == "unconfigure" { chosen[$0]; next }
  /^Package: / { name = $2 }
  /^Architecture: / { arch = $2 }
  !(/^Config-Version: / && (name ":" arch) in chosen)' unconfigure $status >$status-new &&
  chmod --reference=$status $status-new && sync $status-new && mv -f $status-new $status`;

/** A script that sets an owner with `dpkg-statoverride` does so only while the path has no override. */
const FORGET = sh`dpkg-statoverride --list | grep -Fxv -f overrides.before | cut -d ' ' -f 4- | grep -Fx -f paths | while IFS= read -r path; do
  dpkg-statoverride --remove "$path" || exit
done || exit
dpkg-query -W -f '\${db:Status-Status} \${Package} \${Package}:\${Architecture}\n' | awk '
  FILENAME == "known.before" { old[$0]; next }
  FILENAME == "versions.new" { new[$1]; next }
  $1 == "config-files" && !($3 in old) && ($2 in new || $3 in new) { print $3 }' known.before versions.new - >unconfigure
[ ! -s unconfigure ] || ${WITH_LOCKS} sh -c ${UNCONFIGURE.text}`;

export const DPKG_SETUP: SetupRecords = {
  keep: withAdminPath(sh`{ dpkg-statoverride --list; true; } >overrides.before &&
dpkg-query -W -f '\${db:Status-Status} \${Package}:\${Architecture}\n' | sed -n '/^not-installed /!s/.* //p' >known.before`),
  forget: withAdminPath(FORGET),
};
