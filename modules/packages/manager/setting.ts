// The operation that changes one record in a package database: a hold, a mark, a debconf answer or a signing key.
import {
  defineOperation,
  fail,
  sh,
  withAdminPath,
  type Change,
  type Difference,
  type Inverse,
  type Script,
} from 'playbook-runner';
import { PlannedPackages } from '../planned/model.ts';
import { UNDO_MARKS } from '../undo/apt.ts';
import { whileLocked } from './lock.ts';

interface Setting extends Difference {
  readonly resources: readonly string[];
  /** What each resource then holds, for the module's later reads in a plan. */
  readonly value: unknown;
  readonly script: Script;
  readonly stdin?: string | Buffer;
  readonly inverse: Inverse;
}

const LOCK_TIMEOUT = 120;

export const setting = defineOperation<Setting, null>({
  name: 'packages.setting',
  resources: ({ resources }) => resources,
  diff: ({ subject, before, after }) => [{ subject, before, after }],
  inverse: ({ inverse }) => [inverse],
  async apply({ script, stdin }, host, { signal }) {
    const options = { ok: 'any', stdin, uninterruptible: true, env: { LC_ALL: 'C' } } as const;
    const { rc, stdout, stderr } = await whileLocked(
      () => host.run(withAdminPath(script), options),
      LOCK_TIMEOUT,
      signal,
    );
    if (rc !== 0) fail(stderr.trim(), { rc, stdout, stderr });
    return null;
  },
  foresee({ resources, value }, { forecast }) {
    const { settings, doubtful } = forecast.model(PlannedPackages);
    for (const resource of resources) {
      const [, name] = /^package-\w+:(.*)/.exec(resource) ?? [];
      if (!forecast.isDoubted) settings.set(resource, value);
      else if (name) doubtful.set(name, forecast.task);
    }
    return null;
  },
});

/** `autoremove` takes only the packages that are marked `auto`. */
export function planAptMark(mark: 'auto' | 'manual', names: readonly string[]): Change[] {
  const resources = names.map((name) => `package-mark:${name}`);
  return names.length > 0
    ? [
        setting.plan({
          subject: 'marks',
          resources,
          value: mark,
          script: sh`apt-mark ${mark} ${names}`,
          inverse: UNDO_MARKS,
        }),
      ]
    : [];
}
