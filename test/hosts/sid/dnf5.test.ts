import { test } from 'vitest';
import { expectTable, tablePlaybook } from '../../support/task-table.ts';
import { CHOICE_PACKAGES, CHOICES } from '../../system/packages/dnf-choices.ts';
import { scratchProject } from '../../system/support/lab.ts';
import { PackageNode } from '../../system/support/package-nodes.ts';
import { TinyRepository } from '../../system/support/tiny-packages.ts';

// runner reports a change that touches only a group's record in its own way, as the module's notes say.
const ALIKE = CHOICES.filter(([name]) => !/record|its package by hand/.test(name));

test("the answers that packages/dnf.test.ts expects of runner are those of Ansible's dnf5", async () => {
  const { host } = await PackageNode.dnf(new TinyRepository(CHOICE_PACKAGES));
  const project = scratchProject({
    inventory: host.inventoryLine(),
    'site.yml': tablePlaybook(ALIKE, { module_defaults: { dnf: { use_backend: 'dnf5' } } }),
  });
  expectTable(await project.ansible(['-v']), ALIKE);
});
