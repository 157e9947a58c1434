import { arg, fail, type ArgsOf, type Data } from 'playbook-runner';
import { parseVersion, type Version } from './versions.ts';

export const upgradeArgs = {
  state: arg.choice(['planned', 'done', 'absent'], {
    default: 'planned',
    doc: '`planned` reads or creates the list; `done` strikes off `node`; `absent` deletes the file.',
  }),
  version: arg.string({ required: true, doc: 'The target, such as v1.34.3. The `v` is optional.' }),
  node: arg.string({ requiredIf: { state: 'done' }, doc: 'The node that is done.' }),
  upgrade_nodes: arg.list(arg.data(), {
    default: [],
    doc: 'Upgrade exactly these, and keep no file: names, or mappings with `name`.',
  }),
  path: arg.path({ default: '/etc/kubernetes/nodes-k8s-versions.txt', doc: 'The state file.' }),
  kubectl: arg.path({ default: 'kubectl', doc: 'The program, on the host.' }),
  kubeconfig: arg.path({ doc: "Its configuration file. The default is kubectl's own." }),
  request_timeout: arg.int({ default: 10, doc: 'Seconds for one call of kubectl.' }),
  query_timeout: arg.int({ default: 120, doc: 'Seconds for all tries together.' }),
  wait_timeout: arg.int({ default: 300, doc: 'Seconds that `done` waits for the node. 0 skips the check.' }),
  on_query_failure: arg.choice(['fail', 'all'], {
    default: 'fail',
    doc: 'With `all`, a cluster that does not answer makes `all_nodes` pending, and no file is written.',
  }),
  all_nodes: arg.list(arg.string(), { default: [], doc: 'The names of all nodes, for `on_query_failure`.' }),
  force: arg.bool({
    default: false,
    doc: 'With `planned`, discard the file and start again. With `absent`, delete it even with nodes pending.',
  }),
};

export interface Settings extends ArgsOf<typeof upgradeArgs> {
  readonly target: Version;
  /** The names in `upgrade_nodes`. */
  readonly chosen: readonly string[];
}

export function readSettings(args: ArgsOf<typeof upgradeArgs>): Settings {
  const target =
    parseVersion(args.version.trim()) ?? fail(`version must have three numbers, as v1.34.3 has: "${args.version}"`);
  // To kubectl, 0 means no limit.
  if (args.request_timeout < 1) fail('request_timeout must be at least 1');
  if (args.query_timeout < 0 || args.wait_timeout < 0) fail('query_timeout and wait_timeout cannot be negative');
  return { ...args, target, chosen: [...new Set(args.upgrade_nodes.map(nameIn))] };
}

function nameIn(item: Data, index: number): string {
  const entries = item.entries();
  const name = (entries ? entries.find(([key]) => key === 'name')?.[1] : item)?.toPlain();
  if (typeof name === 'string' || typeof name === 'number') return String(name).trim();
  return fail(`upgrade_nodes, item ${index + 1}: an item is a name, or a mapping with "name"`);
}
