import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { playbook, scratchProject, type ProjectFolder } from '../../support/project.ts';

const SCHEMA = fileURLToPath(new URL('junit.xsd', import.meta.url));
const validate = (project: ProjectFolder) => project.run(['xmllint', '--noout', '--schema', SCHEMA, 'out/junit.xml']);
const query = async (project: ProjectFolder, path: string) =>
  (await project.run(['xmllint', '--xpath', path, 'out/junit.xml'])).succeeded().stdout.trim();

test('a JUnit file is valid whatever hosts print, and counts only real failures', async () => {
  const project = scratchProject({
    'site.yml': playbook(String.raw`
      - { name: '<ok> & "quoted"', debug: }
      - { name: skipped, debug: , when: false }
      - { name: ignored, fail: , ignore_errors: true }
      - block: [{ name: rescued, fail: }]
        rescue: [{ name: rescue, debug: }]
      - name: broken
        shell: printf ']]></failure>&x;\001\033[2J\357\277\277'; false
    `),
  });
  await project.play(['--junit', 'out/junit.xml']);
  (await validate(project)).succeeded();
  expect(await query(project, 'concat(//@tests, //@failures, //@errors, //@skipped)')).toBe('6101');
  expect(await query(project, 'string(//testcase/@name)')).toBe('[a] <ok> & "quoted"');
  expect(await query(project, 'string(//testcase[@name="[a] broken"]/failure)')).toContain(
    'stdout: ]]></failure>&x;\\x01\ufffd',
  );

  project.write({ 'out/junit.xml': project.read('out/junit.xml').replace(/ tests="6"/, '') });
  expect((await validate(project)).status).not.toBe(0);
});

test('a playbook that cannot be read is an error in the file, not an empty success', async () => {
  const project = scratchProject({ 'site.yml': '- hosts: [' });
  await project.play(['--junit', 'out/junit.xml']);
  (await validate(project)).succeeded();
  expect(await query(project, 'count(//testcase/error)')).toBe('1');
});
