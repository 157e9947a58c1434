import type { Catalog } from 'playbook-runner';

export const system: Catalog = {
  'ansible.builtin.service': () => import('./service/service.ts'),
  'ansible.builtin.service_facts': () => import('./service/service-facts.ts'),
  'ansible.builtin.systemd': () => import('./service/systemd.ts'),
  'ansible.builtin.systemd_service': () => import('./service/systemd.ts'),
  'ansible.builtin.user': () => import('./accounts/user.ts'),
  'ansible.builtin.group': () => import('./accounts/group.ts'),
  'ansible.builtin.cron': () => import('./cron.ts'),
  'ansible.posix.authorized_key': () => import('./ssh/authorized-key.ts'),
  'community.general.locale_gen': () => import('./locale-gen.ts'),
};
