// A stand-in for the kubelet, which would change the kernel that lab hosts share. It runs on a lab host: static pods
// are plain processes of the real programs, and other pods are only reported as running.
import { execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse } from 'yaml';

const [version, programs] = process.argv.slice(2);
const FOLDER = '/etc/kubernetes';
const name = /--hostname-override=([^\s"]+)/.exec(fs.readFileSync('/var/lib/kubelet/kubeadm-flags.env', 'utf8'))![1]!;
const READY = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };

const readYaml = (file: string) => parse(fs.readFileSync(file, 'utf8'));

function client(file: string) {
  const { clusters, users } = readYaml(file);
  const [{ cluster }, { user }] = [clusters[0], users[0]];
  const decode = (data?: string) => data && atob(data);
  const tls = {
    ca: decode(cluster['certificate-authority-data']),
    cert: decode(user['client-certificate-data']),
    key: decode(user['client-key-data']),
  };
  return async (method: string, path: string, body?: object) => {
    const headers = {
      'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
      ...(user.token && { authorization: `Bearer ${user.token}` }),
    };
    const request = https.request(cluster.server + path, {
      method,
      headers,
      ...tls,
      signal: AbortSignal.timeout(10_000),
    });
    const [response] = await once(request.end(body && JSON.stringify(body)), 'response');
    const reply = await text(response);
    if (response.statusCode === 404) return undefined;
    if (response.statusCode >= 300) throw new Error(`${method} ${path}: ${reply}`);
    return JSON.parse(reply);
  };
}

/** Trades a joining node's token for a certificate. */
async function bootstrap(): Promise<void> {
  const file = `${FOLDER}/bootstrap-kubelet.conf`;
  const [api, requests] = [client(file), '/apis/certificates.k8s.io/v1/certificatesigningrequests'];
  const options = `req -new -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -keyout /run/kubelet.key -subj /O=system:nodes/CN=system:node:${name}`;
  const request = execFileSync('openssl', options.split(' ')).toString('base64');
  let signing = await api('POST', requests, {
    metadata: { generateName: 'node-' },
    spec: {
      request,
      signerName: 'kubernetes.io/kube-apiserver-client-kubelet',
      usages: ['digital signature', 'client auth'],
    },
  });
  while (!signing.status.certificate)
    signing = await sleep(300).then(() => api('GET', `${requests}/${signing.metadata.name}`));
  const config = readYaml(file);
  config.users[0].user = {
    'client-certificate-data': signing.status.certificate,
    'client-key-data': fs.readFileSync('/run/kubelet.key', 'base64'),
  };
  fs.writeFileSync(`${FOLDER}/kubelet.conf`, JSON.stringify(config));
}

const running = new Map<string, { hash: string; child: ChildProcess }>();

function staticPods() {
  const files = fs
    .readdirSync(`${FOLDER}/manifests`)
    .filter((file) => file.endsWith('.yaml'))
    .map((file) => fs.readFileSync(`${FOLDER}/manifests/${file}`, 'utf8'));
  return files.map((manifest) => ({ ...parse(manifest), hash: createHash('md5').update(manifest).digest('hex') }));
}

async function runStaticPods(): Promise<void> {
  const pods = staticPods();
  for (const [key, { hash, child }] of running) {
    if (child.exitCode === null && pods.some((pod) => pod.hash === hash)) continue;
    if (child.kill('SIGKILL')) await once(child, 'exit');
    running.delete(key);
  }
  for (const { metadata, spec, hash } of pods.filter((pod) => !running.has(pod.metadata.name))) {
    const { image, command } = spec.containers[0];
    const child = spawn(`${programs}/${image.split(':').at(-1)}/${command[0]}`, command.slice(1), { stdio: 'inherit' });
    running.set(metadata.name, { hash, child });
  }
}

let lastReport = 0;

async function report(): Promise<void> {
  const api = client(`${FOLDER}/kubelet.conf`);
  const node =
    (await api('GET', `/api/v1/nodes/${name}`)) ??
    (await api('POST', '/api/v1/nodes', { metadata: { name, labels: { 'kubernetes.io/hostname': name } } }));
  if (Date.now() - lastReport > 10_000) {
    const capacity = { cpu: '8', memory: '16Gi', pods: '110' };
    const conditions = [{ type: 'Ready', status: 'True', lastHeartbeatTime: new Date().toISOString() }];
    const status = { nodeInfo: { kubeletVersion: version }, capacity, allocatable: capacity, conditions };
    await api('PATCH', `/api/v1/nodes/${name}/status`, { status });
    lastReport = Date.now();
  }
  const { items } = await api('GET', `/api/v1/pods?fieldSelector=spec.nodeName=${name}`);
  const hashOf = (pod) => pod.metadata.annotations?.['kubernetes.io/config.hash'];
  const wanted = staticPods().filter(({ metadata, hash }) => running.get(metadata.name)?.hash === hash);
  for (const pod of items) {
    const path = `/api/v1/namespaces/${pod.metadata.namespace}/pods/${pod.metadata.name}`;
    const isStale = hashOf(pod) && !wanted.some(({ hash }) => hash === hashOf(pod));
    if (pod.metadata.deletionTimestamp || isStale) await api('DELETE', `${path}?gracePeriodSeconds=0`);
    else if (pod.status.phase === 'Pending')
      await api('PATCH', `${path}/status`, {
        status: pod.spec.restartPolicy === 'Never' ? { phase: 'Succeeded' } : READY,
      });
  }
  for (const { metadata, spec, hash } of wanted.filter((pod) => !items.some((other) => hashOf(other) === pod.hash))) {
    const annotations = {
      ...metadata.annotations,
      'kubernetes.io/config.hash': hash,
      'kubernetes.io/config.mirror': hash,
    };
    const ownerReferences = [{ apiVersion: 'v1', kind: 'Node', name, uid: node.metadata.uid, controller: true }];
    await api('POST', '/api/v1/namespaces/kube-system/pods', {
      metadata: { ...metadata, name: `${metadata.name}-${name}`, annotations, ownerReferences },
      spec: { ...spec, nodeName: name },
    });
  }
}

async function repeat(work: () => Promise<void>): Promise<void> {
  for (;;)
    await work()
      .catch(console.error)
      .then(() => sleep(700));
}

http.createServer((_, response) => response.end('ok')).listen(10_248, '127.0.0.1');
void repeat(runStaticPods);
void repeat(() => (fs.existsSync(`${FOLDER}/kubelet.conf`) ? report() : bootstrap()));
