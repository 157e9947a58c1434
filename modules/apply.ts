import type { Change, Fields, Host } from 'playbook-runner';

/** For a module whose later steps depend on what its earlier ones did, and which so applies its own plans. */
export async function applyChanges(changes: readonly Change[], host: Host): Promise<Fields> {
  const fields = {};
  for (const { apply } of changes) {
    if (typeof apply === 'function') Object.assign(fields, await apply(host));
    else await host.run(apply);
  }
  return fields;
}
