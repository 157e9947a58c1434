import { arg, defineModule, fail, hasProgram, requireProgram, sh, Unsupported } from 'playbook-runner';
import type { Inverse, Reader, Script } from 'playbook-runner';
import { changeSetting, plannedValue, queryTool } from '../../system/setting.ts';
import { printState } from '../../system/undo/shell.ts';
import { forEachName, stacked } from '../../system/undo/stacked.ts';
import { requireSelinux } from './status.ts';

const BOOLEANS = '/sys/fs/selinux/booleans';

interface Values {
  /** Its own name, where the task gave an older one. */
  readonly name: string;
  readonly policy: string;
  readonly running: boolean;
  /** What it is after a boot. Undefined if that was not asked, or cannot be told. */
  readonly stored: boolean | undefined;
}

export default defineModule({
  name: 'seboolean',
  summary: 'Turn an SELinux boolean on or off.',
  args: {
    name: arg.string({ required: true, doc: 'The boolean.' }),
    state: arg.bool({ required: true, doc: 'Its value.' }),
    persistent: arg.bool({ default: false, doc: 'Keep the value over a reboot.' }),
    ignore_selinux_state: arg.bool({ default: false, doc: 'Do not fail if SELinux is disabled.' }),
  },
  returns: { name: 'The argument of that name, as are state and persistent.' },
  notes: ['With persistent, the running value is put right too. Ansible looks only at the stored one.'],
  example: `- ansible.posix.seboolean:
    name: httpd_can_network_connect
    state: true
    persistent: true`,
  async read({ name: given, state, persistent, ignore_selinux_state }, host): Promise<Values | undefined> {
    if (!/^\w[\w.-]*$/.test(given)) fail(`"${given}" cannot be the name of a boolean`);
    const { mode, policy } = await requireSelinux(host, ignore_selinux_state);
    if (mode === 'disabled' && persistent) throw new Unsupported('a persistent boolean while SELinux is disabled');
    if (mode === 'disabled') return undefined;
    const script = sh`name=${given}
[ -e ${BOOLEANS}/"$name" ] || name=$(awk -v old="$name" '$1 == old { print $2; exit }' /etc/selinux/${policy}/booleans.subs_dist)
echo "$name" && cut -c 1 ${BOOLEANS}/"$name" && ${localValue(policy, sh`"$name"`)}`;
    const failure = `Failed to determine current state for boolean ${given}`;
    const [name = '', running, local] = (await queryTool(host, script, { failure })).stdout.split('\n');
    const planned = (key: string): boolean | undefined =>
      plannedValue(host, `selinux-boolean:${name}`, `${key} ${name}`) as boolean | undefined;
    const stored = persistent
      ? (planned('stored') ?? (local ? local === '1' : await policyValue(host, name)))
      : undefined;
    const values = { name, policy, running: planned('running') ?? running === '1', stored };
    if (persistent && stored === undefined && values.running === state)
      throw new Unsupported("reading a boolean's default without semanage");
    return values;
  },
  plan({ name: given, state, persistent }, values) {
    const result = { name: given, persistent, state };
    const stores = persistent && values?.stored !== state;
    if (!values || (!stores && values.running === state)) return { changes: [], result };
    const { name, running, stored } = values;
    const change = changeSetting.plan({
      subject: `SELinux boolean ${name}`,
      resource: `selinux-boolean:${name}`,
      before: { running, ...(stores && { persistent: stored }) },
      after: { running: state, ...(stores && { persistent: state }) },
      script: sh`${requireProgram('setsebool')}; setsebool ${stores && '-P'} ${name} ${state ? 'on' : 'off'}`,
      failure: `Failed to set boolean ${name}`,
      leaves: { [`running ${name}`]: state, [`stored ${name}`]: stores ? state : undefined },
      undo: [undoBoolean(values, stores)],
    });
    return { changes: [change], result };
  },
});

/** Prints 0 or 1 if the boolean has ever been set persistently. Older releases keep their store in /etc. */
function localValue(policy: string, name: Script): Script {
  const files = ['/var/lib', '/etc'].map((folder) => `${folder}/selinux/${policy}/active/booleans.local`);
  return sh`cat ${files} 2>/dev/null | awk -F = -v name=${name} '$1 == name { print $2; exit }'`;
}

async function policyValue(host: Reader, name: string): Promise<boolean | undefined> {
  const { stdout } = await queryTool(
    host,
    sh`${hasProgram('semanage')} || exit 0; semanage boolean --list --noheading`,
  );
  const rows = Array.from(stdout.matchAll(/^(\S+) +\( *\w+ *, *(on|off) *\)/gm));
  const value = rows.find(([, one]) => one === name)?.[2];
  return value === undefined ? undefined : value === 'on';
}

/** The value is the running one, and then the stored one if that changes. */
function undoBoolean({ name, policy, stored }: Values, stores: boolean): Inverse {
  if (stores && stored === undefined)
    return { subject: `SELinux boolean ${name}`, irreversible: 'its old default cannot be read without semanage' };
  const storedValue = sh`" $(${localValue(policy, sh`${name}`)} | grep . || echo ${stored ? 1 : 0})"`;
  const value = sh`"$(cut -c 1 ${BOOLEANS}/${name})"${stores && storedValue}`;
  return stacked({
    subject: stores ? 'persistent SELinux boolean' : 'SELinux boolean',
    state: sh`[ ! -e ${BOOLEANS}/${name} ] || ${printState(name, value)}`,
    restore: forEachName(sh`set -- $before; { [ -z "$2" ] || setsebool -P "$name" "$2"; } && setsebool "$name" "$1"`),
  });
}
