import { bootMachine, type LabMachine } from '../../system/support/lab.ts';

/** The tests share one kind of machine, which therefore boots only once. */
export function bootEnforcing(): Promise<LabMachine> {
  return bootMachine({ selinux: 'enforcing', packages: ['auditd', 'iptables', 'dosfstools'] });
}

/** For runs on the emulated processor. */
export const PATIENT = { env: { ANSIBLE_TIMEOUT: '120' }, timeout: 1_500_000 };
