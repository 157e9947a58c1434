// Writes docs/reference.md from the declarations of the built-in modules.
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { createJiti } from 'jiti';

const alias = { 'playbook-runner': fileURLToPath(new URL('../src/sdk/index.ts', import.meta.url)) };
const jiti = createJiti(import.meta.url, { alias, fsCache: false });
const { builtinModules } = await jiti.import('../src/cli/builtin-modules.ts');
const { referencePage } = await jiti.import('../src/reference/markdown.ts');
writeFileSync(new URL('../docs/reference.md', import.meta.url), await referencePage(builtinModules));
