// What a cluster of lab hosts installs: signed repositories with the real kubeadm and kubectl.
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { outputOf } from '../../support/process.ts';
import { serve } from '../../support/serve.ts';
import { CONTROLLER_ADDRESS, scratchProject } from '../support/lab.ts';
import { TinyRepository, type TinyPackage } from '../support/tiny-packages.ts';
import { condaTool, inCache } from '../support/tools.ts';

export const ETCD_TAG = '3.4.16';
/** The folder in the lab's cache of each release's programs. */
export const RELEASES = { '1.33.4': 'kubernetes-server-old', '1.34.3': 'kubernetes-server' };
/** Hosts see the lab's repository at /srv/repo, so large programs are linked there and not copied into packages. */
const PROGRAMS = '/srv/repo/kubernetes';

function share(source: string, name: string): void {
  const target = inCache('images-1/repository/kubernetes', name);
  fs.mkdirSync(path.dirname(target), { recursive: true });
  if (!fs.existsSync(target)) fs.copyFileSync(source, target);
}

/** The unit runs the real kubelet with the files that kubeadm writes. */
const REAL_KUBELET = `EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
ExecStart=/usr/bin/kubelet --config=/var/lib/kubelet/config.yaml --kubeconfig=/etc/kubernetes/kubelet.conf \\
  --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf $KUBELET_KUBEADM_ARGS
ExecCondition=test -e /var/lib/kubelet/config.yaml`;

function packagesOf(version: string, standIn: string | undefined): TinyPackage[] {
  const starter = (program: string) => `#!/bin/sh\nexec ${PROGRAMS}/${program} "$@"\n`;
  const start = standIn
    ? `ExecStart=${PROGRAMS}/node /usr/lib/kubelet.cjs v${version} ${PROGRAMS}\nKillSignal=SIGKILL`
    : REAL_KUBELET;
  const files: Record<string, Record<string, string>> = {
    kubeadm: { '/usr/bin/kubeadm': starter(`v${version}/kubeadm`) },
    kubectl: { '/usr/bin/kubectl': starter('kubectl') },
    kubelet: {
      '/usr/bin/kubelet': starter(`v${version}/kubelet`),
      ...(standIn && { '/usr/lib/kubelet.cjs': standIn }),
      '/etc/kubernetes/manifests/.kubelet-keep': '',
      '/usr/lib/systemd/system/kubelet.service': `[Service]\n${start}\nRestart=always\nRestartSec=2\n[Install]\nWantedBy=multi-user.target\n`,
    },
  };
  return Object.entries(files).map(([name, own]) => ({ name, version: `${version}-1.1`, files: own }));
}

function standInKubelet(): string {
  const entry = fileURLToPath(new URL('process-kubelet.ts', import.meta.url));
  return buildSync({ entryPoints: [entry], bundle: true, platform: 'node', write: false }).outputFiles[0]!.text;
}

/**
 * Gives the URL below which each minor version has its repository, laid out as the Kubernetes project's are.
 * The real kubelet changes the kernel's settings, so only a virtual machine may have it.
 */
export async function serveRepositories(kubelet: 'real' | 'stand-in'): Promise<string> {
  const standIn = kubelet === 'real' ? undefined : standInKubelet();
  share(process.execPath, 'node');
  share(condaTool('kubernetes-client', 'kubectl'), 'kubectl');
  share(condaTool('etcd'), `${ETCD_TAG}/etcd`);
  const { dir, home } = scratchProject();
  const sh = (command: string, cwd: string) =>
    outputOf(['sh', '-ec', command], { cwd, env: { HOME: home, PATH: process.env.PATH } });
  await sh('gpg --batch --passphrase "" --quick-generate-key tests@example.invalid ed25519', dir);
  for (const [version, folder] of Object.entries(RELEASES)) {
    for (const program of ['kubeadm', 'kubelet', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler'])
      share(condaTool(folder, program), `v${version}/${program}`);
    const debs = path.join(dir, `v${version.replace(/\.\d+$/, '')}/deb`);
    fs.cpSync(await new TinyRepository(packagesOf(version, standIn)).debs(), debs, { recursive: true });
    await sh(
      'apt-ftparchive release . | gpg --batch --clearsign >../InRelease; mv ../InRelease .; gpg --armor --export >Release.key',
      debs,
    );
  }
  await sh('gpgconf --kill gpg-agent', dir);
  return serve((request, response) => {
    const file = path.join(dir, request.url!);
    if (fs.existsSync(file)) response.end(fs.readFileSync(file));
    else response.writeHead(404).end();
  }, CONTROLLER_ADDRESS);
}
