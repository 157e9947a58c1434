// The manual's examples for the packages module, on real nodes with tiny packages.
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { example } from '../../support/manual.ts';
import { playbook, scratchProject } from '../support/lab.ts';
import { PackageNode } from '../support/package-nodes.ts';
import { tiny, TinyRepository } from '../support/tiny-packages.ts';

const OTHERS = { jq: '1.6-2.1', conntrack: '1.0-1', iptables: '1.0-1' };
const repository = new TinyRepository([
  ...tiny('containerd', '1.6.20-1', '1.7.1-1'),
  ...Object.entries(OTHERS).flatMap(([name, version]) => tiny(name, version)),
]);

test('a new node gets what the old ones have, and the settings for other clusters are understood', async () => {
  const [old, fresh] = await Promise.all([PackageNode.apt(repository), PackageNode.apt(repository)]);
  await old.reset({ containerd: '1.6.20-1', ...OTHERS });
  // Nothing is installed on the old nodes, so one host can stand for all three.
  const hosts = ['cp-1', 'worker-1', 'worker-2'].map((name) => old.host.inventoryLine('deploy', name));
  const project = scratchProject({
    inventory: [
      ...hosts,
      fresh.host.inventoryLine('deploy', 'worker-3'),
      example('docs/modules/packages.md', '[worker]'),
    ].join(''),
    'site.yml': example('docs/modules/packages.md', 'new_hosts'),
    'runtime.yml': example('docs/cluster.md', 'cluster_runtime'),
    'versions.yml': example('docs/modules/packages.md', 'recommended_versions'),
    'resolve.yml': playbook(
      `
      - name: runtime
        packages: { state: resolved, config: '{{ cluster_packages }}' }
      - name: versions
        packages:
          state: resolved
          cache_versions: false
          kubernetes_version: '{{ kubernetes_version }}'
          recommended_versions: '{{ recommended_versions }}'
      `,
      { vars_files: ['runtime.yml', 'versions.yml'] },
    ),
  });
  (await project.play()).succeeded();
  expect(await fresh.packages()).toEqual(await old.packages());
  const shown = parse(example('docs/modules/packages.md', 'cache_versions: true'));
  expect(parse(project.read('cluster_finalized.yaml'))).toMatchObject(shown);

  const run = (await project.runner(['play', 'resolve.yml', '-i', 'inventory', '-v'])).succeeded();
  expect(JSON.stringify(run.task('runtime', 'cp-1').result)).toContain('docker-ce-cli');
  expect(JSON.stringify(run.task('versions', 'cp-1').result)).toContain('containerd=2.2.*');
});
