// A real etcd and kube-apiserver, with no kubelet or controllers: objects are validated and stored, and nothing runs.
import { spawn, type ChildProcess } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import https from 'node:https';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, vi } from 'vitest';
import { runProgram, type Finished } from '../../support/process.ts';
import { condaTool } from './tools.ts';

/** `admin` may do anything, `nobody` is known and may do nothing, and `stranger` is not known. */
export type KubeUser = 'admin' | 'nobody' | 'stranger';

export interface NodeState {
  version?: string;
  /** Types and statuses, in order. The default is Ready. */
  conditions?: Record<string, string>;
  cordoned?: boolean;
}

export interface NodeObject {
  metadata: { name: string };
  spec: { unschedulable?: boolean };
  status: { nodeInfo: { kubeletVersion: string } };
}

// Below the kernel's own range, so no other test is given one of them, even while a server is stopped.
const FIRST_PORT = 20_000;
const PORTS_OF_A_CLUSTER = 3;

const clusters: KubeCluster[] = [];

afterAll(() => Promise.all(clusters.splice(0).map((cluster) => cluster.stop())));

export class KubeCluster {
  /** The path of the real kubectl. */
  readonly program = condaTool('kubernetes-client', 'kubectl');
  readonly #port = claimPorts();
  /** The path of the administrator's kubeconfig. */
  readonly kubeconfig = this.#path('admin.conf');
  #etcd?: ChildProcess;
  #apiServer?: ChildProcess;

  private constructor(private readonly address: string) {}

  /** Ready in a few seconds, and stopped when the test file ends. Lab hosts can reach it at `CONTROLLER_ADDRESS`. */
  static async start(address = '127.0.0.1'): Promise<KubeCluster> {
    const cluster = new KubeCluster(address);
    clusters.push(cluster);
    const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
    fs.writeFileSync(cluster.#path('sa.key'), privateKey.export({ type: 'pkcs1', format: 'pem' }));
    fs.writeFileSync(cluster.#path('tokens.csv'), 'admin-token,admin,1,system:masters\nnobody-token,nobody,2\n');
    await cluster.startServers();
    fs.writeFileSync(cluster.kubeconfig, cluster.kubeconfigFor('admin'));
    return cluster;
  }

  get url(): string {
    return `https://${this.address}:${this.#port}`;
  }

  /** The text of a kubeconfig that needs no other file. */
  kubeconfigFor(user: KubeUser): string {
    return JSON.stringify({
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [
        { name: 'lab', cluster: { server: this.url, 'certificate-authority-data': this.#ca().toString('base64') } },
      ],
      users: [{ name: user, user: { token: `${user}-token` } }],
      contexts: [{ name: 'lab', context: { cluster: 'lab', user } }],
      'current-context': 'lab',
    });
  }

  /** As the administrator: `kubectl(['create', '--dry-run=server', '-f', '-'], manifest)`. */
  kubectl(args: string[], input?: string): Promise<Finished> {
    return runProgram([this.program, `--kubeconfig=${this.kubeconfig}`, ...args], {
      input,
      env: { HOME: folderOf(this.#port) },
    });
  }

  /** A request that has to succeed. It is much quicker than kubectl. */
  async request<T>(method: string, resource: string, body?: object): Promise<T> {
    const headers = {
      authorization: 'Bearer admin-token',
      'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
    };
    const options = { method, headers, ca: this.#ca(), agent: false, signal: AbortSignal.timeout(30_000) };
    const [response] = await once(https.request(this.url + resource, options).end(JSON.stringify(body)), 'response');
    const reply = await text(response);
    if (response.statusCode >= 300) throw new Error(`${method} ${resource}: ${response.statusCode} ${reply}`);
    return response.headers['content-type'] === 'application/json' ? JSON.parse(reply) : (reply as T);
  }

  /** Replaces all Node objects. Text stands for a Ready node of that version. */
  async setNodes(nodes: Record<string, string | NodeState>): Promise<void> {
    await this.request('DELETE', '/api/v1/nodes');
    for (const [name, given] of Object.entries(nodes)) {
      const {
        version,
        conditions = { Ready: 'True' },
        cordoned,
      } = typeof given === 'string' ? { version: given } : given;
      await this.request('POST', '/api/v1/nodes', {
        metadata: { name },
        spec: { unschedulable: cordoned },
        status: {
          nodeInfo: { kubeletVersion: version },
          conditions: Object.entries(conditions).map(([type, status]) => ({ type, status })),
        },
      });
    }
  }

  async nodes(): Promise<NodeObject[]> {
    return (await this.request<{ items: NodeObject[] }>('GET', '/api/v1/nodes')).items;
  }

  /** Starts whichever of the two is not running, and waits until the API answers. */
  async startServers(): Promise<void> {
    const [client, peer] = [1, 2].map((offset) => `http://127.0.0.1:${this.#port + offset}`);
    this.#etcd ??= this.#spawn(condaTool('etcd'), {
      'data-dir': this.#path('etcd'),
      'listen-client-urls': client,
      'advertise-client-urls': client,
      'listen-peer-urls': peer,
      'initial-advertise-peer-urls': peer,
      'initial-cluster': `default=${peer}`,
    });
    this.#apiServer ??= this.#spawn(condaTool('kubernetes-server', 'kube-apiserver'), {
      'etcd-servers': client,
      'bind-address': this.address,
      'advertise-address': this.address,
      'secure-port': this.#port,
      'endpoint-reconciler-type': 'none',
      'cert-dir': this.#path('certs'),
      'service-cluster-ip-range': '10.96.0.0/24',
      'service-account-key-file': this.#path('sa.key'),
      'service-account-signing-key-file': this.#path('sa.key'),
      'service-account-issuer': this.url,
      'token-auth-file': this.#path('tokens.csv'),
      'authorization-mode': 'RBAC',
      // No controller makes the default service account that pods would need.
      'disable-admission-plugins': 'ServiceAccount',
    });
    // The server can be ready before it has made its namespaces.
    const needed = ['/readyz', '/api/v1/nodes', '/api/v1/namespaces/default', '/api/v1/namespaces/kube-system'];
    const answers = () => Promise.all(needed.map((resource) => this.request('GET', resource)));
    await vi.waitFor(answers, { timeout: 240_000, interval: 250 }).catch((error: Error) => {
      throw new Error(`${error.message}\n${fs.readFileSync(this.#path('log'), 'utf8').slice(-4000)}`);
    });
  }

  async stopEtcd(): Promise<void> {
    await kill(this.#etcd);
    this.#etcd = undefined;
  }

  async stopApiServer(): Promise<void> {
    await kill(this.#apiServer);
    this.#apiServer = undefined;
  }

  async stop(): Promise<void> {
    await Promise.all([this.stopApiServer(), this.stopEtcd()]);
    fs.rmSync(folderOf(this.#port), { recursive: true, force: true });
  }

  #path(name: string): string {
    return path.join(folderOf(this.#port), name);
  }

  #ca(): Buffer {
    return fs.readFileSync(this.#path('certs/apiserver.crt'));
  }

  #spawn(program: string, flags: Record<string, string | number | undefined>): ChildProcess {
    const log = fs.openSync(this.#path('log'), 'a');
    const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
    const child = spawn(program, args, { stdio: ['ignore', log, log], env: {} });
    fs.closeSync(log);
    return child;
  }
}

async function kill(child: ChildProcess | undefined): Promise<void> {
  if (child?.kill('SIGKILL')) await once(child, 'exit');
}

/** In the lab's memory, where etcd does not wait for a busy disk. */
function folderOf(port: number): string {
  return `/run/lab/kubernetes-${port}`;
}

/** Gives the first of them. They belong to whoever makes their folder. */
function claimPorts(): number {
  let port = FIRST_PORT;
  while (fs.mkdirSync(folderOf(port), { recursive: true }) === undefined) port += PORTS_OF_A_CLUSTER;
  return port;
}
