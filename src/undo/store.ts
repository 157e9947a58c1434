// A run's folder on a host: one for each user who changed anything there, which only that user can read. It holds:
//   format                           the version, 1
//   *.sh, settings                   the programs of the release that recorded the run. A later release runs these, and
//                                    reads their records of six fields
//   N.entry                          calls of the functions in entries.sh, the newest first, for the entries from number N
//   N.old, N.path, N.done            what was there; where it really is, if a link led there; a mark that it needs no more work
//   N.busy, lock                     the process that makes a change, and the one that undoes. An undo waits for both
//   back.PHASE, obstacles            a mark that something is back, or would be; until then, what has had to be left
//   N/                               the scripts of an inverse and the states, or the lists and surveys of members.sh
//   armed, beat, confirmed, expired  the timer of --rollback
import { readFileSync } from 'node:fs';
import { RunnerError } from '../errors/error.ts';
import { usePlainPath } from '../host/files/tools.ts';
import type { Account, Host } from '../host/host.ts';
import { sh, type Script } from '../host/script.ts';
import { decodeUtf8 } from '../text/stray-bytes.ts';
import { remember } from '../values/remember.ts';
import { readFindings, type Finding } from './findings.ts';

const STORE_FORMAT = 1;

export interface StoreLimits {
  /** Where the users' stores go. By default /var/lib for root and /var/tmp for others. */
  readonly parent: string | undefined;
  readonly days: number;
  readonly megabytes: number;
}

export interface Store {
  readonly user: string;
  readonly uid: number;
  /** The run's folder. */
  readonly folder: string;
}

const programs = new Map<string, string>();

function program(name: string): string {
  return remember(programs, name, () => readFileSync(new URL(`shell/${name}`, import.meta.url), 'utf8'));
}

export function storeFor({ user, uid }: Account, name: string, { parent }: StoreLimits): Store {
  return { user, uid, folder: `${parent ?? (uid === 0 ? '/var/lib' : '/var/tmp')}/runner-undo-${uid}/${name}` };
}

/** Makes the folder with its programs, and removes the user's runs that are past their time. */
export function openCode({ folder }: Store, account: Account, limits: StoreLimits, withTimer: boolean): Script {
  const settings = [
    sh`${usePlainPath(account)} HOME=${account.home} USER=${account.user}; export PATH HOME USER`,
    sh`export LC_ALL=C; most_kb=${limits.megabytes * 1024} others=${limits.parent ?? '/var/tmp'}`,
  ];
  const names = ['record.sh', 'entries.sh', 'members.sh', 'undo.sh', ...(withTimer ? ['timer.sh'] : [])];
  const files = [
    ['settings', `${settings.map(({ text }) => text).join('\n')}\n`],
    ...names.map((name) => [name, program(name)]),
    ['format', `${STORE_FORMAT}\n`],
  ];
  return sh`${usePlainPath(account)}; run=${folder} store=\${run%/*}; umask 077
mkdir -p "$store" || exit
[ -O "$store" ] && [ ! -L "$store" ] || { echo "$store belongs to another user" >&2; exit 1; }
chmod 700 "$store" && mkdir -p "$run/shared" || exit
${sh.all(files.map(([name, text]) => sh`printf %s ${text} >"$run"/${name}`))} || { rm -rf "$run"; echo "there is no room in $store" >&2; exit 1; }
. "$run/record.sh"
prune ${limits.days}`;
}

/** Runs code that uses the functions of `record.sh`. */
export function recording({ folder }: Store, code: Script): Script {
  return sh`(run=${folder}; [ -e "$run/format" ] || { echo "$run has gone" >&2; exit 1; }; . "$run/record.sh"; ${code}
) </dev/null`;
}

export interface Selection {
  /** The hosts whose changes are meant. By default all on the machine. */
  readonly hosts?: readonly string[] | undefined;
}

const GONE = 66;

/** Runs a program of the folder's own, which is of the release that recorded the run. */
export async function runInStore(
  host: Host,
  { folder }: Store,
  words: readonly [program: 'undo.sh' | 'timer.sh', ...(string | number)[]],
  { hosts = [] }: Selection = {},
): Promise<{ rc: number; findings: Finding[] }> {
  const [name, ...rest] = words;
  const script = sh`read -r format 2>/dev/null <${folder}/format || exit ${GONE}
[ "$format" = ${STORE_FORMAT} ] || { echo "$format"; exit ${GONE}; }
records=1 only=${hosts.join('\n')} sh ${folder}/${name} ${rest}`;
  const uninterruptible = rest[0] === 'restore' || rest[0] === 'roll_back';
  const { rc, bytes, stdout } = await host.run(script, { ok: 'any', uninterruptible });
  if (rc !== GONE) return { rc, findings: readFindings(decodeUtf8(bytes)) };
  if (stdout) throw new RunnerError('undo-format', `${folder} has format ${stdout.trim()}, which needs a later runner`);
  throw new RunnerError('undo-gone', `${folder} is not there: it was pruned or removed, or this is another machine`);
}
