import { expect, test } from 'vitest';
import { scratchProject } from '../../support/project.ts';

const MODULE = `
  import { defineModule } from 'playbook-runner';
  export default defineModule({
    name: 'wary', summary: 'Warns.', args: {}, read: () => undefined,
    plan(_args, _state, task) {
      task.warn('mind the gap');
      return { changes: [] };
    },
  });
`;

test("a module's warning names its task in a plan, which prints no line for each task", async () => {
  const project = scratchProject({
    'modules/wary.ts': MODULE,
    'site.yml': '- hosts: all\n  gather_facts: false\n  tasks:\n    - debug:\n    - wary:\n',
  });
  const plan = await project.runner(['plan', 'site.yml', '-i', 'inventory']);
  expect(plan.succeeded().stderr).toMatch(/mind the gap\n +--> site\.yml:5:/);
  expect((await project.play()).succeeded().stderr).toMatch(/mind the gap\n$/);
});
