import { beforeAll, expect, test } from 'vitest';
import { SITE_FILES, SITE_FOLDER } from '../../bench/site.ts';
import type { Run } from '../../support/run.ts';
import { describeTree } from '../../support/tree.ts';
import { bootHost, scratchProject, type LabHost } from '../support/lab.ts';

function outcome(run: Run, host: LabHost) {
  const files = describeTree(host.path(SITE_FOLDER)).map((line) => line.replace(host.address, 'ADDRESS'));
  return { statuses: run.succeeded().statuses(), recap: run.recap, files };
}

let ansible: ReturnType<typeof outcome>;

beforeAll(async () => {
  const host = await bootHost();
  ansible = outcome(
    await scratchProject({ ...SITE_FILES, inventory: host.inventoryLine('root', 'web') }).ansible(),
    host,
  );
});

test.for([
  ['as root', 'debian', 'root', []],
  ['through sudo', 'debian', 'deploy', ['--become']],
  ['through sudo with no Python', 'no-python', 'deploy', ['--become']],
] as const)('the benchmark playbook converges a host %s as Ansible does', async ([, image, user, args]) => {
  const host = await bootHost({ image });
  const project = scratchProject({ ...SITE_FILES, inventory: host.inventoryLine(user, 'web') });
  expect(outcome(await project.play(args), host)).toEqual(ansible);
  expect(await host.sh(`find ${SITE_FOLDER} ! -user root`)).toBe('');

  const again = outcome(await project.play(args), host);
  expect(again.recap.web).toMatchObject({ changed: 0, failed: 0 });
  expect(again.files).toEqual(ansible.files);
});
