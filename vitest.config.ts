import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { NoSkipsReporter } from './test/support/no-skips.ts';

const resolve = { alias: { 'playbook-runner': fileURLToPath(new URL('src/sdk/index.ts', import.meta.url)) } };

// Time limits only end a test that hangs: they leave room for a heavily loaded machine.
const limits = { testTimeout: 300_000, hookTimeout: 300_000, maxConcurrency: availableParallelism() };

export default defineConfig({
  test: {
    globalSetup: 'test/support/global-setup.ts',
    reporters: ['default', new NoSkipsReporter()],
    maxWorkers: availableParallelism(),
    projects: [
      { resolve, test: { ...limits, name: 'unit', include: ['test/{unit,conformance}/**/*.test.ts'] } },
      { resolve, test: { ...limits, name: 'system', include: ['test/system/**/*.test.ts'] } },
    ],
  },
});
