// No kubelet can run in a lab host, so kubeadm, the kubelet and the runtime are scripts in real packages.
import fs from 'node:fs';
import { fileURLToPath } from 'node:url';
import { scratchProject, type LabHost, type LabProject } from '../support/lab.ts';
import type { TinyPackage } from '../support/tiny-packages.ts';

export const LOG = '/var/log/stand-ins';
/** While a host has one of these files, `kubeadm upgrade` fails there, or does not end. */
export const FAILS = '/etc/kubeadm-fails';
export const HANGS = '/etc/kubeadm-hangs';

function service(name: string, command: string): Record<string, string> {
  const unit = `[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=${command}\n[Install]\nWantedBy=multi-user.target\n`;
  return { [`/usr/lib/systemd/system/${name}.service`]: unit };
}

/** A service that does nothing. */
export function runtime(name: string, version: string, serviceName = 'containerd'): TinyPackage {
  return { name, version, files: service(serviceName, '/bin/true') };
}

/** kubeadm only logs its calls. The kubelet, when it starts, reports its version and its static pod as Ready. */
export function kubernetesPackages(version: string): TinyPackage[] {
  const kubeadm = `#!/bin/sh
echo "kubeadm ${version} $*" >>${LOG}
[ "$1" = upgrade ] || exit 0
while [ -e ${HANGS} ]; do sleep 0.2; done
[ ! -e ${FAILS} ]
`;
  const kubelet = `#!/bin/sh -e
echo "kubelet ${version}" >>${LOG}
read -r node </etc/kubernetes/node-name
report() { kubectl --kubeconfig=/etc/kubernetes/admin.conf patch --subresource=status --type=merge "$@"; }
report node "$node" -p '{"status": {"nodeInfo": {"kubeletVersion": "v${version}"}}}'
[ -e /etc/kubernetes/manifests ] || exit 0
report pod "kube-apiserver-$node" -n kube-system -p '{"status": {"conditions": [{"type": "Ready", "status": "True"}]}}'
`;
  return [
    { name: 'kubeadm', files: { '/usr/bin/kubeadm': kubeadm } },
    { name: 'kubelet', files: { '/usr/bin/kubelet': kubelet, ...service('kubelet', '/usr/bin/kubelet') } },
    // The real one is copied to each host.
    { name: 'kubectl' },
  ].map((item) => ({ ...item, version: `${version}-1.1` }) as TinyPackage);
}

type Groups = Record<string, Record<string, Pick<LabHost, 'address'>>>;

/** A copy of the shipped playbooks, with an inventory of lab hosts by group. */
export function clusterProject(groups: Groups, vars: object): LabProject {
  const project = scratchProject();
  fs.cpSync(fileURLToPath(new URL('../../../playbooks/cluster', import.meta.url)), project.dir, { recursive: true });
  writeInventory(project, groups, vars);
  return project;
}

export function writeInventory(project: LabProject, groups: Groups, vars: object): void {
  const hostsOf = (members: Groups[string]) =>
    Object.fromEntries(Object.entries(members).map(([name, host]) => [name, { ansible_host: host.address }]));
  const children = Object.fromEntries(
    Object.entries(groups).map(([name, members]) => [name, { hosts: hostsOf(members) }]),
  );
  project.write({
    'inventory.yml': JSON.stringify({ cluster: { vars: { ansible_user: 'deploy', ...vars }, children } }),
  });
}

export function playArgs(name: string, ...args: string[]): string[] {
  return ['play', name, '-i', 'inventory.yml', ...args];
}
