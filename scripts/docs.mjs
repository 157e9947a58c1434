// Writes the generated pages of the manual.
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { createJiti } from 'jiti';

const alias = { 'playbook-runner': fileURLToPath(new URL('../src/sdk/index.ts', import.meta.url)) };
const jiti = createJiti(import.meta.url, { alias, fsCache: false });
const { generatedPages } = await jiti.import('./docs/pages.ts');
for (const [name, text] of await generatedPages()) writeFileSync(new URL(`../${name}`, import.meta.url), text);
