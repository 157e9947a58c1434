import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { Data } from '../../../src/sdk/data.ts';
import { findCases } from '../../conformance/cases.ts';
import { scratchProject } from '../../support/project.ts';

const ownModule = (name: string): string => `
  import { arg, defineModule } from 'playbook-runner';
  export default defineModule({
    name: '${name}',
    summary: 'Greet someone.',
    args: {
      who: arg.string({ required: true, aliases: ['name'], doc: 'Whom.' }),
      tone: arg.choice(['warm', 'curt'], { default: 'warm', doc: 'How.' }),
    },
    returns: { said: 'The greeting.' },
    notes: ['It is polite.'],
    example: '- ${name}: who=you',
    run: () => ({ result: {} }),
  });
`;

const project = scratchProject({
  'modules/greet.ts': ownModule('greet'),
  'roles/a/modules/wave.ts': ownModule('wave'),
  'elsewhere/nod.ts': ownModule('nod'),
});

test("doc lists the project's modules and ours", async () => {
  const { stdout } = await project.runner(['doc', '-M', 'elsewhere']);
  expect(stdout).toMatch(
    /^The project's modules:\n {2}greet .*\n {2}nod .*\n {2}wave .*\n\nBuilt-in modules:\n[^]*\n {2}copy /,
  );
});

test('doc shows all that a module declares', async () => {
  expect((await project.runner(['doc', 'greet'])).stdout).toBe(`greet (${project.path('modules/greet.ts')})
Greet someone.

Arguments:
  who   (text) Whom. Required. Alias: \`name\`.
  tone  (choice) How. Choices: \`warm\`, \`curt\`. Default: \`warm\`.

Returns:
  said  The greeting.

Notes:
  - It is polite.

Example:
  - greet: who=you
`);
  const wrong = await project.runner(['doc', 'cpy']);
  expect([wrong.status, wrong.stderr]).toEqual([4, expect.stringContaining('Did you mean "copy"?')]);
});

async function validator(...flags: string[]) {
  const schema = JSON.parse((await project.runner(['schema', ...flags])).succeeded().stdout);
  const validate = new Ajv({ strictTypes: false, inlineRefs: false, code: { optimize: false } }).compile(schema);
  return (yaml: string) => validate(JSON.parse(Data.fromYaml(yaml.replace(/!(vault|unsafe)\b/g, '')).toJson()));
}

test('the schema takes every conformance playbook in which Ansible found no fault, and refuses wrong ones', async () => {
  const isValid = await validator();
  const cases = findCases('test/conformance/cases/playbooks').map((path) => ({
    path,
    text: readFileSync(path, 'utf8'),
  }));
  const sound = cases.filter(({ text }) => /^exit 0$/m.test(text) && !/ \| failed\b/.test(text));
  expect(sound.length).toBeGreaterThan(100);
  const refused = sound.filter(({ text }) => !isValid(/^-- site.yml --\n([^]*?)^-- .+ --$/m.exec(text)![1]!));
  expect(refused.map(({ path }) => path)).toEqual([]);

  const wrong = [
    '[]',
    '- tasks: []',
    '- { hosts: a, task: [] }',
    '- { hosts: a, order: random }',
    '- { hosts: a, roles: a }',
    '- { import_playbook: a, hosts: b }',
    '- { hosts: a, tasks: [{ ping: , whne: a }] }',
  ];
  expect(wrong.filter(isValid)).toEqual([]);
});

test('the schema of task files is strict about names and choices, and lenient about templates and text', async () => {
  const isValid = await validator('--tasks');
  const right = [
    'file: path=/a state=absent',
    'file: { dest: /a, state: "{{ wanted }}", recurse: "yes", mode: 0644 }',
    'ansible.builtin.copy: "{{ options }}"',
    '{ greet: { name: you, tone: curt }, become: "{{ root }}", with_items: [1] }',
    '{ community.general.snap: { name: hello }, when: [a, b] }',
    '{ block: [ping: ], rescue: [], loop: [1] }',
    'set_fact: { anything: 1 }',
  ];
  const wrong = [
    'file: { pth: /a }',
    'file: { path: /a, state: gone }',
    'file: { path: /a, recurse: perhaps }',
    'file: [a]',
    'greet: { tone: rude }',
    '{ ping: , debug_it: 1 }',
    '{ ping: , loop: things }',
    '{ ping: , retries: many }',
    '{ block: [{ ping: { dta: 1 } }] }',
    '{ rescue: [] }',
    'meta: flush',
    'include_role: { nmae: a }',
  ];
  expect(right.filter((task) => !isValid(`- ${task}`))).toEqual([]);
  expect(wrong.filter((task) => isValid(`- ${task}`))).toEqual([]);
});
