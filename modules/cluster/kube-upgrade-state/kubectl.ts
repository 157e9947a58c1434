// Asking the cluster about its nodes.
import { setTimeout as sleep } from 'node:timers/promises';
import { defineOperation, fail, sh, type Reader } from 'playbook-runner';
import type { Settings } from './arguments.ts';
import { CORDONED, NO_VERSION, reasonFor, sortedByName, type Row } from './rows.ts';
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

interface NodeObject {
  readonly metadata: { readonly name: string };
  readonly spec?: { readonly unschedulable?: boolean };
  readonly status?: {
    readonly nodeInfo?: { readonly kubeletVersion?: string };
    readonly conditions?: readonly { readonly type: string; readonly status: string }[];
  };
}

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

async function ask({ kubectl, kubeconfig, request_timeout }: Client, host: Reader): Promise<Answer> {
  const options = [`--request-timeout=${request_timeout}s`, kubeconfig ? `--kubeconfig=${kubeconfig}` : undefined];
  const reads = ['package:kube*', 'service:kubelet', 'file:/etc/kubernetes/*', `file:${kubectl}`, `file:${kubeconfig}`];
  const { rc, stdout, stderr } = await host.query(sh`${kubectl} get nodes -o json ${options}`, { ok: 'any', reads });
  const failure = (problem: string, isFinal = false): QueryFailure => ({ problem, rc, stderr, isFinal });
  if (CANNOT_RUN.includes(rc)) return failure(`${kubectl} cannot be run on ${host.name}: ${stderr.trim()}`, true);
  // A kubectl that fails can still print a well-formed, empty list.
  if (rc !== 0) return failure(`kubectl exited with ${rc}: ${stderr.trim()}`, REFUSED.test(stderr));
  const rows = readNodes(stdout);
  if (!rows) return failure('kubectl did not print a list of nodes in JSON');
  return rows.length > 0 ? sortedByName(rows) : failure('the cluster has no nodes');
}

function readNodes(json: string): Row[] | undefined {
  try {
    return (JSON.parse(json) as { items: NodeObject[] }).items.map(rowOf);
  } catch {
    return undefined;
  }
}

function rowOf({ metadata, spec, status }: NodeObject): Row {
  const isReady = status?.conditions?.some((condition) => condition.type === 'Ready' && condition.status === 'True');
  return {
    // A row has three fields, whatever a node says of itself.
    version: status?.nodeInfo?.kubeletVersion?.match(/\S+/)?.[0] ?? NO_VERSION,
    name: metadata.name,
    status: [isReady ? 'Ready' : 'NotReady', ...(spec?.unschedulable ? [CORDONED] : [])].join(','),
  };
}
