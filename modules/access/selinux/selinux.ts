import { arg, defineModule, fail, inspectFile, sh, Unsupported, type Change } from 'playbook-runner';
import { linesOf, planLines, readConfig, type Line } from '../../system/config-lines.ts';
import { changeSetting } from '../../system/setting.ts';
import { printState } from '../../system/undo/shell.ts';
import { forEachName, stacked } from '../../system/undo/stacked.ts';
import { CONFIG, ENFORCE, MODE, readStatus, settingIn, type Mode } from './status.ts';

export default defineModule({
  name: 'selinux',
  summary: "Set SELinux's mode and policy, now and for the next boot.",
  args: {
    state: arg.choice(['enforcing', 'permissive', 'disabled'], {
      required: true,
      doc: 'The mode. Turning SELinux on or off takes a reboot; until then, disabled is permissive.',
    }),
    policy: arg.string({ requiredIf: { state: ['enforcing', 'permissive'] }, doc: 'Such as targeted.' }),
    configfile: arg.path({ default: CONFIG, aliases: ['conf', 'file'], doc: 'The configuration.' }),
    update_kernel_param: arg.bool({ default: false, doc: "true is left to the collection's module." }),
  },
  returns: {
    reboot_required: 'Whether the state takes a reboot.',
    msg: 'What was done.',
    policy: 'The policy. state and configfile are returned too.',
  },
  example: `- ansible.posix.selinux:
    policy: targeted
    state: enforcing`,
  async read({ state, policy, configfile, update_kernel_param }, host) {
    if (update_kernel_param) throw new Unsupported('update_kernel_param');
    if (state !== 'disabled' && !policy) fail('Policy is required if SELinux is to run');
    if (policy && !/^[\w.-]+$/.test(policy)) fail(`"${policy}" cannot be the name of a policy`);
    const [{ mode }, file, folder] = await Promise.all([
      readStatus(host),
      readConfig(host, configfile),
      policy ? inspectFile(host, `/etc/selinux/${policy}/policy`, { uses: ['kind'] }) : undefined,
    ]);
    if (!file.exists) fail(`Unable to find file ${configfile}`, {}, "Install SELinux's policy first.");
    // The plan may hold a reboot, after which the mode is the one from the file.
    const isPending = (mode === 'disabled') !== (state === 'disabled');
    if (isPending) host.forecast?.dependOn([`file:${CONFIG}`]);
    return { mode, file, hasPolicy: folder?.exists ?? false };
  },
  plan({ state, policy: given, configfile }, { mode, file, hasPolicy }, task) {
    let lines = linesOf(file.content);
    const [oldState, oldPolicy] = [settingIn(lines, 'SELINUX'), settingIn(lines, 'SELINUXTYPE')];
    const policy = given || oldPolicy;
    const done: string[] = [];
    if (policy !== oldPolicy) {
      if (!hasPolicy) fail(`Policy ${policy} does not exist in /etc/selinux/`);
      lines = withSetting(lines, 'SELINUXTYPE', policy!);
      done.push(`SELinux policy configuration in '${configfile}' changed from '${oldPolicy}' to '${policy}'`);
    }
    const reboot_required = (mode === 'disabled') !== (state === 'disabled');
    const running = mode === 'disabled' ? mode : state === 'disabled' ? 'permissive' : state;
    if (reboot_required) task.warn(`SELinux stays ${running} until the host is rebooted, and is then ${state}.`);
    else if (running !== mode) done.push(`SELinux state changed from '${mode}' to '${state}'`);
    if (state !== oldState) {
      lines = withSetting(lines, 'SELINUX', state);
      done.push(`Config SELinux state changed from '${oldState}' to '${state}'`);
    }
    return {
      changes: [...planLines(file, lines), ...(running === mode ? [] : [planMode(mode, running)])],
      result: { msg: done.join(', '), configfile, policy: policy ?? null, state, reboot_required },
    };
  },
});

function withSetting(lines: readonly Line[], name: string, value: string): Line[] {
  const text = `${name}=${value}`;
  if (settingIn(lines, name) === undefined) return [...lines, { text }];
  return lines.map((line) => (line.text.startsWith(`${name}=`) ? { ...line, text } : line));
}

function planMode(before: Mode, after: Mode): Change {
  const undo = stacked({
    subject: 'SELinux',
    state: sh`[ ! -e ${ENFORCE} ] || ${printState('mode', sh`"$(cat ${ENFORCE})"`)}`,
    restore: forEachName(sh`printf %s "$before" >${ENFORCE}`),
  });
  return changeSetting.plan({
    subject: 'SELinux mode',
    resource: MODE,
    before: `${before}\n`,
    after: `${after}\n`,
    script: sh`printf ${after === 'enforcing' ? '1' : '0'} >${ENFORCE}`,
    failure: `Failed to make SELinux ${after}`,
    leaves: { mode: after },
    undo: [undo],
  });
}
