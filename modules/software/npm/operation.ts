// The operation that runs npm, and what a plan knows of packages afterwards.
import { defineOperation, fail, foreseeFiles, withAdminPath, type Inverse, type Script } from 'playbook-runner';
import { describeDeltas, type Delta } from '../../packages/manager/deltas.ts';

interface NpmRun {
  readonly script: Script;
  readonly env: Readonly<Record<string, string>>;
  /** The folder that holds node_modules, and any other paths that npm writes. */
  readonly root: string;
  readonly touches: readonly string[];
  /** What is sure to change. It may bring more. */
  readonly deltas: readonly Delta[];
  readonly undo: readonly Inverse[];
}

export class PlannedModules {
  /** By root: the latest task, and for each package that is known its version, or null once it is removed. */
  readonly roots = new Map<string, { task: string; versions: Map<string, string | null> }>();
}

export const runNpm = defineOperation<NpmRun, null>({
  name: 'npm.packages',
  resources: ({ root }) => [`npm:${root}`],
  diff: ({ deltas }) => describeDeltas(deltas),
  inverse: ({ undo }) => undo,
  async apply({ script, env }, host) {
    const { rc, stdout, stderr } = await host.run(withAdminPath(script), {
      ok: 'any',
      live: true,
      uninterruptible: true,
      env,
    });
    if (rc !== 0) fail(stderr.trim() || stdout.trim(), { rc, stdout, stderr });
    return null;
  },
  async foresee({ root, touches, deltas }, context) {
    const { forecast } = context;
    const { roots } = forecast.model(PlannedModules);
    const versions = new Map([
      ...(roots.get(root)?.versions ?? []),
      ...deltas.map(({ name, after }) => [name, after] as const),
    ]);
    roots.set(root, { task: forecast.task, versions });
    await foreseeFiles(context, {
      mayMake: touches,
      mayEdit: [`${root}/node_modules`, ...touches.filter((path) => path.endsWith('.json'))],
    });
    return null;
  },
});
