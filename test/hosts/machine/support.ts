import { bootMachine, type LabMachine } from '../../system/support/lab.ts';

/** The tests share one kind of machine, which therefore boots only once. */
export function bootEnforcing(): Promise<LabMachine> {
  const selinuxTools = ['policycoreutils-python-utils', 'python3-semanage', 'python3-selinux'];
  return bootMachine({ selinux: 'enforcing', packages: ['auditd', 'iptables', 'dosfstools', 'ufw', ...selinuxTools] });
}

/** For runs on the emulated processor. */
export const PATIENT = { env: { ANSIBLE_TIMEOUT: '120' }, timeout: 1_500_000 };
