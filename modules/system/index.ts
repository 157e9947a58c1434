import type { Catalog } from 'playbook-runner';

export const system: Catalog = {
  'ansible.builtin.service': () => import('./service/service.ts'),
  'ansible.builtin.service_facts': { load: () => import('./service/service-facts.ts'), sets: 'facts' },
  'ansible.builtin.systemd': () => import('./service/systemd.ts'),
  'ansible.builtin.systemd_service': () => import('./service/systemd.ts'),
  'ansible.builtin.user': () => import('./accounts/user.ts'),
  'ansible.builtin.group': () => import('./accounts/group.ts'),
  'ansible.builtin.cron': () => import('./cron/cron.ts'),
  'ansible.posix.authorized_key': () => import('./ssh/authorized-key.ts'),
  'community.general.locale_gen': () => import('./locale-gen.ts'),
  'ansible.builtin.getent': { load: () => import('./getent.ts'), sets: 'facts' },
  'ansible.builtin.hostname': () => import('./hostname.ts'),
  'ansible.builtin.iptables': () => import('./kernel/iptables.ts'),
  'ansible.builtin.known_hosts': () => import('./ssh/known-hosts.ts'),
  'ansible.posix.mount': () => import('./kernel/mount.ts'),
  'ansible.posix.sysctl': () => import('./kernel/sysctl.ts'),
  'community.general.alternatives': () => import('./alternatives.ts'),
  'community.general.modprobe': () => import('./kernel/modprobe.ts'),
  'community.general.timezone': () => import('./timezone.ts'),
};
