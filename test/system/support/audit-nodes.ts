// The kernel's audit state belongs to the whole machine, so auditctl and auditd are stand-ins. augenrules is real.
import fs from 'node:fs';
import type { LabHost } from './lab.ts';
import { writeTree } from './tiny-packages.ts';

const STATE = '/var/lib/audit-stand-in';

/** How auditctl lists rules that it does not list as written, from its manual and published listings. */
const LISTED_AS = {
  '-w /usr/bin/containerd -k docker': '-w /usr/bin/containerd -p rwxa -k docker',
  '-w /x -k a': '-w /x -p rwxa -k a',
  '-a exit,always -F arch=b64 -S fchmod -S chmod -F auid!=unset -k m':
    '-a always,exit -F arch=b64 -S chmod,fchmod -F auid!=-1 -F key=m',
  '-a always,exit -F arch=b32 -S 15 -F auid!=root -F gid=daemon -F exit=-13':
    '-a always,exit -F arch=b32 -S chmod -F auid!=0 -F gid=1 -F exit=-EACCES',
  '-a always,exclude -F msgtype=1300': '-a always,exclude -F msgtype=SYSCALL',
};

const AUDITCTL = `#!/bin/sh
cd ${STATE}
echo "auditctl $*" >>calls
[ ! -e absent ] || { echo 'Error - audit support not in kernel' >&2; exit 1; }
case $1 in
  -s) printf 'enabled %s\\nfailure 1\\n' "$(cat enabled)" ;;
  -l) if [ -s active ]; then cat active; else echo 'No rules'; fi ;;
  -R)
    [ "$(cat enabled)" != 2 ] || { echo 'The audit system is in immutable mode, no rule changes allowed' >&2; exit 1; }
    number=0
    while IFS= read -r line; do
      number=$((number + 1))
      case $line in
        -D) : >active ;;
        '-e 2') echo 2 >enabled ;;
        -[waA]*)
          listed=$(awk -F '\\t' -v line="$line" '$1 == line { line = $2 } END { print line }' listed-as)
          if grep -qxF -- "$line" rejected || grep -qxF -- "$listed" active; then
            printf 'Error sending add rule data request\\nThere was an error in line %s of %s\\n' $number "$2" >&2
            exit 1
          fi
          echo "$listed" >>active ;;
      esac
    done <"$2" ;;
  *) exit 1 ;;
esac
`;

// The unit waits for the daemon to fork and name its process.
const AUDITD = `#!/bin/sh
echo 'auditd' >>${STATE}/calls
sleep infinity </dev/null >/dev/null 2>&1 &
echo $! >/run/auditd.pid
`;

/** What a host's auditctl takes for the kernel. */
export class AuditStandIn {
  private constructor(private readonly host: LabHost) {}

  /** Call this before auditd is installed: the package's own two programs are then put aside. */
  static async install(host: LabHost): Promise<AuditStandIn> {
    await host.sh(
      'for name in auditctl auditd; do dpkg-divert --local --no-rename --divert /sbin/$name.real --add /sbin/$name; done',
    );
    writeTree(host.root, { '/usr/sbin/auditctl': AUDITCTL, '/usr/sbin/auditd': AUDITD });
    const standIn = new AuditStandIn(host);
    standIn.set({ active: [] });
    return standIn;
  }

  /** Also forgets the calls so far. `active` stays as it is unless it is given. */
  set(state: { active?: string[]; locked?: boolean; rejected?: string[]; unsupported?: boolean }): void {
    const lines = (items: string[] = []) => items.map((item) => `${item}\n`).join('');
    fs.rmSync(this.host.path(`${STATE}/absent`), { force: true });
    writeTree(this.host.path(STATE), {
      ...(state.active && { active: lines(state.active) }),
      ...(state.unsupported && { absent: '' }),
      enabled: state.locked ? '2\n' : '1\n',
      rejected: lines(state.rejected),
      'listed-as': lines(Object.entries(LISTED_AS).map((pair) => pair.join('\t'))),
      calls: '',
    });
  }

  get active(): string[] {
    return this.#lines('active');
  }

  /** Each run of auditctl, with its arguments, and of auditd. */
  get calls(): string[] {
    return this.#lines('calls');
  }

  #lines(name: string): string[] {
    return fs.readFileSync(this.host.path(`${STATE}/${name}`), 'utf8').match(/.+/g) ?? [];
  }
}
