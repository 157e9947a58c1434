// Everything in which GNU, uutils, BusyBox and BSD tools differ.
import type { Account } from '../host.ts';
import { sh, type Script } from '../script.ts';

export type Algorithm = 'md5' | 'sha1' | 'sha224' | 'sha256' | 'sha384' | 'sha512';

interface Tools {
  /** The option of `stat` that takes a format, and the format of each field that `parseStats` reads. */
  readonly stat: { readonly option: string; readonly fields: string; readonly context: string; readonly name: string };
  /** Prints a line for each file named after it: the checksum, then the name. */
  checksum(algorithm: Algorithm): Script;
  /** Prints the target of each link in `"$@"`, ending each with a NUL. */
  readonly readLinks: Script;
  /** The same for the paths that they lead to in the end, which need not exist. */
  readonly resolveLinks: Script;
  /** Prints the number of the group `$name`, as a line's third field. */
  readonly findGroup: Script;
  /** Renames, and never moves into a folder that `to` names or links to. */
  rename(from: Script, to: Script): Script;
  /** Copies extended attributes, and access control lists if asked, as far as the tools can. */
  copyExtras(from: Script, to: Script, withAccess: boolean): Script | undefined;
  /** Sets the time of last access (`a`) or change (`m`). */
  setTime(which: 'a' | 'm', seconds: number, path: Script): Script;
  /** Prints the seconds since 1970 at which the host's clock shows `YYYY-MM-DD hh:mm:ss`. */
  secondsAt(clock: string): Script;
}

const READ_EACH = sh`for p do readlink -n "$p"; printf '\0'; done`;
// Their `readlink -f` goes astray, or gives up, on a link that dangles. The dot keeps a final line break.
const RESOLVE_EACH = sh`for p do
  hops=0
  while [ -L "$p" ] && [ $((hops += 1)) -le 40 ]; do
    to=$(readlink -n "$p"; echo .)
    case $to in /*) p=\${to%.};; *) p=\${p%/*}/\${to%.}; esac
  done
  if [ -d "$p" ]; then (cd -P "$p" && printf %s "$PWD"); else (cd -P "\${p%/*}/" && printf %s "\${PWD%/}/\${p##*/}"); fi
  printf '\0'
done`;
const renameOverLink = (from: Script, to: Script): Script =>
  sh`{ [ ! -d ${to} ] || rm -f ${to}; } && mv -f ${from} ${to}`;
const secondsAt = (clock: string): Script => sh`date -d ${clock} +%s`;
const sum = (algorithm: Algorithm): Script => sh`${`${algorithm}sum`}`;

/** `shasum` comes with Perl, which FreeBSD and NetBSD do not. Each has `openssl`. */
const shaOfBsd = (algorithm: Algorithm): Script =>
  sh`$(command -v shasum >/dev/null && echo shasum -a ${algorithm.slice('sha'.length)} || echo openssl dgst ${`-${algorithm}`} -r)`;

const GNU: Tools = {
  stat: {
    option: '-c',
    fields: '%s %f %u %g %h %i %d %t %T %b %o %.9X %.9Y %.9Z\n%U\n%G',
    context: '%C',
    name: '%n',
  },
  checksum: sum,
  readLinks: sh`readlink -z "$@"`,
  resolveLinks: sh`readlink -zm "$@"`,
  findGroup: sh`getent group "$name"`,
  rename: (from, to) => sh`mv -fT ${from} ${to}`,
  copyExtras: (from, to, withAccess) =>
    sh`cp --attributes-only ${withAccess ? '--preserve=xattr,mode' : '--preserve=xattr'} ${from} ${to} 2>/dev/null || :`,
  setTime: (which, seconds, path) => sh`touch -ch ${`-${which}`} -d ${`@${seconds}`} ${path}`,
  secondsAt,
};

const TOOLS: Readonly<Record<Account['tools'], Tools>> = {
  gnu: GNU,
  uutils: {
    ...GNU,
    // Its cp takes the access list along with the extended attributes. An empty file in between has the list shut first.
    copyExtras: (from, to, withAccess) =>
      withAccess
        ? GNU.copyExtras(from, to, true)
        : sh`(umask 077; set -C; : >${to}.extras) && {
  cp --attributes-only --preserve=xattr ${from} ${to}.extras && chmod 600 ${to}.extras &&
    cp --attributes-only --preserve=xattr ${to}.extras ${to}
  rm -f ${to}.extras
} 2>/dev/null`,
  },
  busybox: {
    stat: { option: '-c', fields: '%s %f %u %g %h %i %d %t %T %b %o %X %Y %Z\n%U\n%G', context: '', name: '%n' },
    checksum: sum,
    readLinks: READ_EACH,
    resolveLinks: RESOLVE_EACH,
    findGroup: sh`getent group "$name" || while IFS= read -r p; do case $p in "$name":*) printf '%s\n' "$p"; break; esac; done </etc/group`,
    rename: renameOverLink,
    copyExtras: () => undefined,
    setTime: (which, seconds, path) =>
      sh`TZ=UTC0 touch -ch ${`-${which}`} -d ${isoTime(seconds).replace('T', ' ')} ${path}`,
    secondsAt,
  },
  bsd: {
    stat: {
      option: '-f',
      fields: '%z %Xp %u %g %l %i %d %XHr %XLr %b %k %Fa %Fm %Fc%n%Su%n%Sg',
      context: '',
      name: '%N',
    },
    checksum: (algorithm) => (algorithm === 'md5' ? sh`md5 -r` : shaOfBsd(algorithm)),
    readLinks: READ_EACH,
    resolveLinks: RESOLVE_EACH,
    findGroup: sh`getent group "$name" || dscacheutil -q group -a name "$name" | sed -n 's/^gid: /::/p'`,
    rename: renameOverLink,
    copyExtras: () => undefined,
    setTime: (which, seconds, path) => sh`touch -ch ${`-${which}`} -d ${`${isoTime(seconds)}Z`} ${path}`,
    secondsAt: (clock) => sh`date -j -f '%Y-%m-%d %H:%M:%S' ${clock} +%s`,
  },
};

function isoTime(seconds: number): string {
  return new Date(seconds * 1000).toISOString().slice(0, 19);
}

export function toolsOf(account: Pick<Account, 'tools'>): Tools {
  return TOOLS[account.tools];
}

/** Finds the basic tools whatever a task's `environment` does to `PATH`, so that tasks can share a script. */
export function usePlainPath(account: Account): Script {
  return sh`PATH=${[account.env.get('PATH'), '/usr/bin:/bin:/usr/sbin:/sbin'].filter(Boolean).join(':')}`;
}
