// What the API's objects say of a node.
import { CORDONED, NO_VERSION, UPGRADING, type Row } from './rows.ts';
import { compareVersions, parseVersion } from './versions.ts';

export interface NodeObject {
  readonly metadata: { readonly name: string; readonly annotations?: Readonly<Record<string, string>> };
  readonly spec?: { readonly unschedulable?: boolean };
  readonly status?: {
    readonly nodeInfo?: { readonly kubeletVersion?: string };
    readonly conditions?: readonly { readonly type: string; readonly status: string }[];
  };
}

export interface PodObject {
  readonly spec: { readonly nodeName?: string; readonly containers: readonly { readonly image: string }[] };
}

/** Selects the static pods that have the version of Kubernetes, which etcd has not. */
export const CONTROL_PLANE = 'component in (kube-apiserver,kube-controller-manager,kube-scheduler)';

/** The role kube_upgrade marks its own cordon with this annotation. */
const OUR_CORDON = 'playbook-runner/upgrade-cordon';

export function rowOf({ metadata, spec, status }: NodeObject, pods: readonly PodObject[]): Row {
  const isReady = status?.conditions?.some((condition) => condition.type === 'Ready' && condition.status === 'True');
  const cordon = metadata.annotations?.[OUR_CORDON] === undefined ? CORDONED : UPGRADING;
  // A row has three fields, whatever a node says of itself.
  const kubelet = status?.nodeInfo?.kubeletVersion?.match(/\S+/)?.[0] ?? NO_VERSION;
  const tags = pods
    .filter((pod) => pod.spec.nodeName === metadata.name)
    .map((pod) => /:(v[^:@\s]+)(@|$)/.exec(pod.spec.containers[0]?.image ?? '')?.[1] ?? '');
  const versions = [kubelet, ...tags].flatMap((text) => parseVersion(text) ?? []).sort(compareVersions);
  const [oldest, newest] = parseVersion(kubelet) ? [versions[0]?.text, versions.at(-1)?.text] : [];
  return {
    version: oldest ?? kubelet,
    newest,
    name: metadata.name,
    status: [isReady ? 'Ready' : 'NotReady', ...(spec?.unschedulable ? [cordon] : [])].join(','),
  };
}
