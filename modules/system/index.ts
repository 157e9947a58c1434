import type { Catalog } from 'playbook-runner';

export const system: Catalog = {
  'ansible.builtin.service': () => import('./service/service.ts'),
  'ansible.builtin.service_facts': () => import('./service/service-facts.ts'),
  'ansible.builtin.systemd': () => import('./service/systemd.ts'),
  'ansible.builtin.systemd_service': () => import('./service/systemd.ts'),
};
