import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { NoSkipsReporter } from './test/support/no-skips.ts';

const resolve = { alias: { 'playbook-runner': fileURLToPath(new URL('src/sdk/index.ts', import.meta.url)) } };

// Time limits only end a test that hangs: they leave room for a heavily loaded machine.
const limits = { testTimeout: 300_000, hookTimeout: 300_000, maxConcurrency: availableParallelism() };

/** The system tests that "npm run test:hosts" repeats on newer releases of Debian. */
const ON_EVERY_RELEASE = [
  'test/system/packages/{apt,dnf,plan}.test.ts',
  'test/system/{services,system-modules,facts}/*.test.ts',
  'test/system/files/{hosts,faults}.test.ts',
  'test/system/network/repositories.test.ts',
  'test/system/plan/system.test.ts',
  'test/system/undo/*.test.ts',
];

export default defineConfig({
  test: {
    globalSetup: 'test/support/global-setup.ts',
    reporters: ['default', new NoSkipsReporter()],
    maxWorkers: availableParallelism(),
    projects: [
      { resolve, test: { ...limits, name: 'unit', include: ['test/{unit,conformance}/**/*.test.ts'] } },
      { resolve, test: { ...limits, name: 'system', include: ['test/system/**/*.test.ts'] } },
      ...['trixie', 'sid'].map((name) => ({
        resolve,
        test: {
          ...limits,
          name,
          env: { RUNNER_LAB_SYSTEM: name },
          include: [...ON_EVERY_RELEASE, `test/hosts/{modern,${name}}/*.test.ts`],
        },
      })),
      // Ansible takes most of the time, twice for each task.
      {
        resolve,
        test: { ...limits, name: 'collections', testTimeout: 1_800_000, include: ['test/hosts/collections/*.test.ts'] },
      },
      // The emulated processor is slow, and there is one machine at a time.
      {
        resolve,
        test: {
          name: 'machine',
          testTimeout: 1_800_000,
          hookTimeout: 1_800_000,
          fileParallelism: false,
          include: ['test/hosts/machine/*.test.ts'],
        },
      },
      { resolve, test: { name: 'cluster', include: ['test/hosts/cluster.test.ts'] } },
    ],
  },
});
