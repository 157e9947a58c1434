// The host's side of a machine's lock. Each run writes a claim of its own, and then gives way to any other that is alive.
// No run has to remove another's file, so it works among different users in a sticky folder, and needs no `flock`.
// Anybody can write a claim into /tmp, so there only root's and the reader's own count.
import { randomBytes } from 'node:crypto';
import { usePlainPath } from './files/tools.ts';
import type { Account } from './host.ts';
import { sh, type Script } from './script.ts';

/** A claim that is not renewed for this long is dead, though its shell may not have noticed that the connection is. */
export const CLAIM_SECONDS = 120;

/** The exit code when another run holds the lock. The holder is then printed. */
export const HELD = 75;

const PREFIX = '.runner-lock';

export interface Claim {
  readonly folder: string;
  /** Random, and the same for the whole run. */
  readonly id: string;
  /** One line. */
  readonly holder: string;
}

/**
 * Makes the claim for a process, by default the shell that runs it: its number, when it started, the time, and the holder.
 * It prints that number. A run that holds the lock already gives way to nobody.
 */
export function claimCode(claim: Claim, account: Account, isRenewal: boolean, process?: string): Script {
  const { folder, id, holder } = claim;
  const own = pathOf(claim, account);
  const draft = `${folder}/${PREFIX}-${randomBytes(8).toString('hex')}`;
  // The time is the uptime where there is one, since a playbook may set the clock.
  return sh`${usePlainPath(account)}; umask 022; set -C
start_of() { read -r line <"/proc/$1/stat" && set -- \${line##*) } && [ "$1" != Z ] && start=\${20}; } 2>/dev/null
is_alive() {
  if [ -r "/proc/$1/stat" ]; then start_of "$1" && [ "$start" = "$2" ]
  else said=$(kill -0 "$1" 2>&1) || case $said in *ermitted*) ;; *) false ;; esac
  fi
}
{ read -r now rest </proc/uptime; } 2>/dev/null || now=$(date +%s)
now=\${now%.*}
self=${process ?? sh`$$`}
start_of "$self" || start=-
printf '%s %s %s %s\n' "$self" "$start" "$now" ${holder} >${draft} && mv -f ${draft} ${own} || { rm -f ${draft}; exit 1; }
${isRenewal && sh`printf %s "$self"; exit 0`}
case $(ls -ldnL ${folder}) in ????????-*) is_open=false ;; *) is_open=true ;; esac
is_trusted() {
  ls -ldn "$1" | { read -r mode links owner rest && case $is_open:$owner:$mode in false:*:-* | *:0:-* | *:${String(account.uid)}:-*) ;; *) false ;; esac; }
} 2>/dev/null
for claim in ${`${folder}/${PREFIX}.`}*; do
  case $claim in *${`.${id}.`}*) continue ;; esac
  is_trusted "$claim" && { read -r pid started renewed holder <"$claim"; } 2>/dev/null || continue
  case $pid:$renewed in *[!0-9:]* | *:*:* | 0* | *:0?* | :* | *: | *:????????????*) continue ;; esac
  if [ "$renewed" -gt $((now - ${sh.raw(String(CLAIM_SECONDS))})) ] && is_alive "$pid" "$started"; then
    rm -f ${own}; printf '%.300s' "$holder"; exit ${HELD}
  fi
  rm -f "$claim" 2>/dev/null
done
printf %s "$self"`;
}

export function releaseCode({ folder, id }: Claim, account: Account): Script {
  return sh`${usePlainPath(account)}; rm -f ${`${folder}/${PREFIX}.${id}.`}*`;
}

/** A run may log in as several users, who cannot replace each other's files. */
function pathOf({ folder, id }: Claim, { uid }: Account): string {
  return `${folder}/${PREFIX}.${id}.${uid}`;
}
