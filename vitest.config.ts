import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  resolve: { alias: { 'playbook-runner': fileURLToPath(new URL('src/sdk/index.ts', import.meta.url)) } },
  test: {
    projects: [
      {
        extends: true,
        test: { name: 'unit', include: ['test/{unit,conformance}/**/*.test.ts'], testTimeout: 120_000 },
      },
    ],
  },
});
