import { defineModule, fail, type Fields, type Plan } from 'playbook-runner';
import { readSettings, upgradeArgs, type Settings } from './arguments.ts';
import { queryNodes, awaitNode } from './kubectl.ts';
import { strikeOff } from './list-format.ts';
import { describe, isLeftOver, planUpgrade } from './planning.ts';
import { namesOf, pendingRows, type Row } from './rows.ts';
import { stateFileStage, type StateFile } from './state-file.ts';
import type { Version } from './versions.ts';

export default defineModule({
  name: 'kube_upgrade_state',
  summary: 'Keep the list of nodes that a rolling Kubernetes upgrade has still to do, so that it can continue.',
  args: upgradeArgs,
  returns: {
    pending: 'The names of the nodes still to do, in the order of the file.',
    nodes:
      'By name: `version`, `status`, `pending`, `was_cordoned` and `reason` (version, unfinished, not_ready, manual or null).',
    source: 'Where the list came from: cluster, file, rebuilt, manual or fallback.',
    verified: 'Whether the cluster answered.',
    path: 'The state file.',
  },
  notes: [
    'Run it on the first control-plane node, or delegate to that. It runs kubectl there.',
    'No failure of kubectl creates or alters the file. KubeMarine reads and writes the same one.',
    'Check mode reads and queries, but does not write, delete or wait.',
    'docs/modules/kube_upgrade_state.md has the rules and the format. The role kube_upgrade is built on it.',
  ],
  example: `- kube_upgrade_state: { version: v1.34.3 }
  register: upgrade
- include_tasks: upgrade-node.yml # ends with "state: done" for its node
  loop: '{{ upgrade.pending }}'
- kube_upgrade_state: { version: v1.34.3, state: absent }`,
  async read(args, host, task) {
    const settings = readSettings(args);
    return { settings, answer: args.state === 'planned' ? await queryNodes(settings, host, task.signal) : undefined };
  },
  plan({ state, path, node = '' }, { settings, answer }, task) {
    const { kubectl, kubeconfig, request_timeout, wait_timeout, target } = settings;
    const wait = awaitNode.plan({ name: node, target, kubectl, kubeconfig, request_timeout, wait_timeout });
    const next = stateFileStage(path, (file, outputOf) => {
      if (answer) return planUpgrade({ ...settings, file, warn: (message) => task.warn(message) }, answer);
      return state === 'done' ? markDone(file, node, target, outputOf(wait) ?? false) : finish(file, settings);
    });
    return { changes: state === 'done' && wait_timeout > 0 ? [wait] : [], result: { changed: false, path }, next };
  },
});

function markDone(file: StateFile, node: string, target: Version, verified: boolean): Plan {
  const list = file.list();
  const rows = list && !isLeftOver(list, target, file.path) ? list.rows : [];
  const left = rows.filter(({ name }) => name !== node);
  const changes = left.length < rows.length ? file.write(strikeOff(file.text ?? '', node, target)) : [];
  return { changes, result: { ...describeRows(left, target), verified } };
}

function finish(file: StateFile, { force, target }: Settings): Plan {
  const list = force ? undefined : file.list();
  const goal = list?.target ?? target;
  const pending = pendingRows(list?.rows ?? [], goal);
  const result = { ...describeRows(pending, goal), verified: false };
  if (pending.length === 0) return { changes: file.remove(), result };
  const names = namesOf(pending).join(', ');
  return fail(`${file.path} still has nodes pending: ${names}. Upgrade them, or set "force" to delete it`, result);
}

function describeRows(rows: readonly Row[], target: Version): Fields {
  return describe({ source: 'file', pending: pendingRows(rows, target), known: rows }, target);
}
