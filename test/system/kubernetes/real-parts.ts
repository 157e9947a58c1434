// What a cluster of lab hosts installs: signed repositories with the real kubeadm and kubectl, and a registry.
import { createHash } from 'node:crypto';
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
const RELEASES = { '1.33.4': 'kubernetes-server-old', '1.34.3': 'kubernetes-server' };
/** Hosts see the lab's repository at /srv/repo, so large programs are linked there and not copied into packages. */
const PROGRAMS = '/srv/repo/kubernetes';

function share(source: string, name: string): void {
  const target = inCache('images-1/repository/kubernetes', name);
  fs.mkdirSync(path.dirname(target), { recursive: true });
  if (!fs.existsSync(target)) fs.copyFileSync(source, target);
}

function packagesOf(version: string, kubelet: string): TinyPackage[] {
  const starter = (program: string) => `#!/bin/sh\nexec ${PROGRAMS}/${program} "$@"\n`;
  const files: Record<string, Record<string, string>> = {
    kubeadm: { '/usr/bin/kubeadm': starter(`v${version}/kubeadm`) },
    kubectl: { '/usr/bin/kubectl': starter('kubectl') },
    kubelet: {
      '/usr/bin/kubelet': starter(`v${version}/kubelet`),
      '/usr/lib/kubelet.cjs': kubelet,
      '/etc/kubernetes/manifests/.kubelet-keep': '',
      '/usr/lib/systemd/system/kubelet.service':
        `[Service]\nExecStart=${PROGRAMS}/node /usr/lib/kubelet.cjs v${version} ${PROGRAMS}\nRestart=always\nRestartSec=2\n` +
        'KillSignal=SIGKILL\n[Install]\nWantedBy=multi-user.target\n',
    },
  };
  return Object.entries(files).map(([name, own]) => ({ name, version: `${version}-1.1`, files: own }));
}

/** Gives the URL below which each minor version has its repository, laid out as the Kubernetes project's are. */
export async function serveRepositories(): Promise<string> {
  const entry = fileURLToPath(new URL('process-kubelet.ts', import.meta.url));
  const kubelet = buildSync({ entryPoints: [entry], bundle: true, platform: 'node', write: false }).outputFiles[0]!
    .text;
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
    fs.cpSync(await new TinyRepository(packagesOf(version, kubelet)).debs(), debs, { recursive: true });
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

/** A registry that has an image with no files under every name. `pulled` gets each name that is asked for. */
export async function serveImages(pulled: string[]): Promise<string> {
  const blobs = new Map<string, string>();
  const describe = (mediaType: string, content: string) => {
    const digest = `sha256:${createHash('sha256').update(content).digest('hex')}`;
    blobs.set(digest, content);
    return { mediaType: `application/vnd.oci.image.${mediaType}`, digest, size: content.length };
  };
  const layer = describe('layer.v1.tar', '\0'.repeat(1024));
  const rootfs = { type: 'layers', diff_ids: [layer.digest] };
  const config = describe('config.v1+json', JSON.stringify({ os: 'linux', architecture: 'amd64', rootfs }));
  const manifest = describe('manifest.v1+json', JSON.stringify({ schemaVersion: 2, config, layers: [layer] }));
  return serve((request, response) => {
    const [, image, kind, reference = ''] = /^\/v2\/(.*)\/(manifests|blobs)\/([^?]*)/.exec(request.url!) ?? [];
    if (kind === 'manifests' && !blobs.has(reference)) pulled.push(`${image}:${reference}`);
    const digest = blobs.has(reference) ? reference : manifest.digest;
    const body = blobs.get(digest)!;
    response.writeHead(200, {
      'content-type': manifest.mediaType,
      'content-length': body.length,
      'docker-content-digest': digest,
    });
    response.end(body);
  }, CONTROLLER_ADDRESS);
}
