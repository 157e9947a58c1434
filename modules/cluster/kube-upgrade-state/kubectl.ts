// Asking the cluster about its nodes.
import { setTimeout as sleep } from 'node:timers/promises';
import { defineOperation, fail, sh, type Reader } from 'playbook-runner';
import type { Settings } from './arguments.ts';
import { CONTROL_PLANE, rowOf, type NodeObject, type PodObject } from './objects.ts';
import { reasonFor, sortedByName, type Row } from './rows.ts';
import { compareVersions, parseVersion } from './versions.ts';

export interface QueryFailure {
  readonly problem: string;
  readonly rc: number;
  readonly stderr: string;
  /** Trying again cannot help. */
  readonly isFinal: boolean;
}

type Client = Pick<Settings, 'kubectl' | 'kubeconfig' | 'request_timeout'>;

export type Answer = readonly Row[] | QueryFailure;

const PAUSE_MS = 2000;
const CANNOT_RUN = [126, 127];
const REFUSED = /\((Unauthorized|Forbidden)\)|You must be logged in to the server/;

export function hasFailed(answer: Answer): answer is QueryFailure {
  return 'problem' in answer;
}

export function queryNodes(settings: Settings, host: Reader, signal: AbortSignal): Promise<Answer> {
  return askUntil(() => true, settings.query_timeout, settings, host, signal);
}

/** Waits until the node reports the target and is Ready. It is an operation because check mode must not wait. */
export const awaitNode = defineOperation<NodeWait, true>({
  name: 'kube.await-node',
  resources: () => [],
  diff: () => [],
  apply: (wait, host, { signal }) => waitForNode(wait, host, signal),
  inverse: () => [],
  foresee: () => true,
});

type NodeWait = Client & Pick<Settings, 'target' | 'wait_timeout'> & { readonly name: string };

async function waitForNode(wait: NodeWait, host: Reader, signal: AbortSignal): Promise<true> {
  const { name, target, wait_timeout } = wait;
  const find = (rows: readonly Row[]): Row | undefined => rows.find((row) => row.name === name);
  const hasArrived = (rows: readonly Row[]): boolean => {
    const row = find(rows);
    const version = row && parseVersion(row.version);
    return version !== undefined && compareVersions(version, target) === 0 && reasonFor(row!, target) === null;
  };
  const answer = await askUntil(hasArrived, wait_timeout, wait, host, signal);
  if (hasFailed(answer)) fail(`Cannot tell whether ${name} is done: ${answer.problem}`, outputOf(answer));
  if (hasArrived(answer)) return true;
  const row = find(answer);
  const seen = row ? `it is ${row.status} at ${row.version}` : 'the cluster has no such node';
  fail(`${name} is not Ready at ${target.text} after ${wait_timeout} s: ${seen}`);
}

export function outputOf({ rc, stderr }: QueryFailure): { rc: number; stderr: string } {
  return { rc, stderr };
}

/** Gives the first answer that will do, or else the last. */
async function askUntil(
  willDo: (rows: readonly Row[]) => boolean,
  seconds: number,
  client: Client,
  host: Reader,
  signal: AbortSignal,
): Promise<Answer> {
  const deadline = performance.now() + seconds * 1000;
  for (;;) {
    const answer = await ask(client, host);
    if (hasFailed(answer) ? answer.isFinal : willDo(answer)) return answer;
    if (performance.now() + PAUSE_MS > deadline) return answer;
    await sleep(PAUSE_MS, undefined, { signal });
  }
}

async function ask(client: Client, host: Reader): Promise<Answer> {
  const nodes = await list<NodeObject>(['nodes'], client, host);
  if ('problem' in nodes) return nodes;
  if (nodes.length === 0) return { problem: 'the cluster has no nodes', rc: 0, stderr: '', isFinal: false };
  const pods = await list<PodObject>(['pods', '--namespace=kube-system', `--selector=${CONTROL_PLANE}`], client, host);
  return 'problem' in pods ? pods : sortedByName(nodes.map((node) => rowOf(node, pods)));
}

async function list<Item>(what: readonly string[], client: Client, host: Reader): Promise<Item[] | QueryFailure> {
  const { kubectl, kubeconfig, request_timeout: seconds } = client;
  const get = sh`${kubectl} get ${what} -o json ${kubeconfig ? `--kubeconfig=${kubeconfig}` : undefined}`;
  // In a pod, `--request-timeout` would keep kubectl from using the service account.
  const command = sh`if [ "$KUBERNETES_SERVICE_HOST" ]; then timeout ${seconds} ${get}; else ${get} ${`--request-timeout=${seconds}s`}; fi`;
  const reads = ['package:kube*', 'service:kubelet', 'file:/etc/kubernetes/*', `file:${kubectl}`, `file:${kubeconfig}`];
  const { rc, stdout, stderr } = await host.query(command, { ok: 'any', reads });
  const failure = (problem: string, isFinal = false): QueryFailure => ({ problem, rc, stderr, isFinal });
  if (CANNOT_RUN.includes(rc)) return failure(`${kubectl} cannot be run on ${host.name}: ${stderr.trim()}`, true);
  // A kubectl that fails can still print a well-formed, empty list.
  if (rc !== 0) return failure(`kubectl exited with ${rc}: ${stderr.trim()}`, REFUSED.test(stderr));
  try {
    return [...(JSON.parse(stdout) as { items: Item[] }).items];
  } catch {
    return failure(`kubectl did not print a list of ${what[0]} in JSON`);
  }
}
