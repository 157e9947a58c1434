import { describe, expect, test } from 'vitest';
import { playbook, scratchProject } from '../../support/project.ts';

describe('the history', () => {
  const files = {
    'site.yml': playbook(`
      - { name: "Write {{ word }}", copy: { content: "{{ word }}", dest: ./out } }
      - block:
          - { shell: "cat /no/{{ item }}", loop: ["{{ word }}"] }
        always:
          - block: [{ fail: { msg: The disk is too small } }]
            always: [{ debug: { msg: "{{ nothing }}" } }]
    `),
  };

  async function reportOf(env: Record<string, string>) {
    const project = scratchProject(files);
    await project.play(['--diff', '-e', 'word=aardvark'], { env });
    const { stdout } = await project.runner(['report', '--html', 'page.html']);
    return { text: stdout, page: project.read('page.html') };
  }

  test('says what failed, where and why, and what changed', async () => {
    const { text, page } = await reportOf({});
    expect(text).toMatch(
      /shell {2}site.yml:6:\d+\n {2}failed: a \(item=#1\)\n {4}no such file or directory; non-zero return code\n {4}rc: 1\n/,
    );
    expect(text).toContain('    The disk is too small\n');
    expect(text).toContain("    'nothing' is undefined\n");
    expect(page).toContain('Write {{ word }}');
    expect(page).toMatch(/changed: \S*out/);
    expect(text + page).not.toContain('aardvark');
  });

  test('keeps the details where a setting asks for them', async () => {
    const { text, page } = await reportOf({ RUNNER_HISTORY_DETAILS: 'yes' });
    expect(text).toContain('stderr: cat: /no/aardvark: No such file or directory');
    expect(page).toContain('+aardvark');
  });
});

test.each([
  ['new', {}],
  ['there already', { 'junit.xml': 'old', log: 'old', 'page.html': 'old', 'site.retry': 'old', 'list.json': 'old' }],
])('reports that are %s are for their owner alone', async (_, files) => {
  const project = scratchProject({ 'site.yml': playbook('- fail:'), ...files });
  await project.play(['--junit', 'junit.xml'], { env: { ANSIBLE_LOG_PATH: 'log', ANSIBLE_RETRY_FILES_ENABLED: '1' } });
  await project.runner(['report', '--html', 'page.html']);
  await project.runner(['inventory', '-i', 'inventory', '--list', '--output', 'list.json']);
  const names = ['junit.xml', 'log', 'page.html', 'site.retry', 'list.json'];
  expect(names.map((name) => project.mode(name))).toEqual(names.map(() => '0600'));
});
