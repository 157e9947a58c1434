import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { RUNNER } from '../../support/process.ts';
import { playbook, type ProjectFolder } from '../../support/project.ts';
import { inline, vault, VAULT_PASSWORD, vaultedProject } from './support.ts';

const ROUTES =
  'environment extra extraFile vaultFile vaultInline prompt noLog slurp label pipe file fact become login template onHost ssh';
/** Each has characters that a URL and JSON must escape. */
const PLANTED = Object.fromEntries(ROUTES.split(' ').map((route) => [route, `Zq${route}é/x7Kw`]));
const SHORT = 'qZj';

function spellings(secret: string): string[] {
  const bytes = Buffer.from(secret);
  const inBase64 = [0, 1, 2].map((offset) => {
    const encoded = Buffer.concat([Buffer.alloc(offset), bytes]).toString('base64');
    return encoded.slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3));
  });
  const stem = secret.split('é')[0]!;
  const hash = createHash('sha1').update(secret).digest('hex');
  const hex = bytes.toString('hex');
  const wide = Buffer.from(stem, 'utf16le').toString('latin1');
  // The stem is there in plain text, in a URL and in JSON alike.
  return [stem, stem.toUpperCase(), wide, hash, hex, hex.toUpperCase(), ...inBase64];
}

function filesIn(folder: string): string[] {
  const entries = fs.readdirSync(folder, { recursive: true, withFileTypes: true });
  return entries.filter((entry) => entry.isFile()).map((entry) => path.join(entry.parentPath, entry.name));
}

/** Each file that is new and holds a secret, with that secret. */
function leaks(project: ProjectFolder, given: readonly string[]): string[] {
  const written = [...filesIn(project.dir), ...filesIn(project.home)].filter((file) => !given.includes(file));
  expect(written.filter((file) => file.endsWith('events.ndjson'))).toHaveLength(1);
  return written.flatMap((file) => {
    const text = fs.readFileSync(file, 'latin1');
    const found = [...Object.values(PLANTED), VAULT_PASSWORD].filter((secret) =>
      spellings(secret).some((spelling) => text.includes(spelling)),
    );
    // Three letters turn up by chance in anything encrypted or compiled, but not with their neighbours.
    if (text.includes(`short-${SHORT}`)) found.push(SHORT);
    return found.map((secret) => `${path.basename(file)}: ${secret}`);
  });
}

const VALUES = [
  "lookup('env', 'TOKEN')",
  'extra',
  'extra_file',
  'vault_file',
  'vault_file | upper',
  "vault_file | hash('sha1')",
  'vault_file | b64encode',
  'vault_inline',
  "'short-' ~ short",
  'asked',
  'hidden.stdout',
  'key.content',
  'key.content | b64decode',
  'fact',
  "lookup('file', 'plain')",
  "lookup('template', 'page.j2')",
  'ansible_password',
];

function plantedProject(ending: string) {
  const project = vaultedProject({
    inventory: `a ansible_connection=local ansible_password=${PLANTED.login}\n`,
    'group_vars/all.yml': vault(`vault_file: ${PLANTED.vaultFile}\nshort: ${SHORT}`),
    'host_vars/a.yml': inline('vault_inline', PLANTED.vaultInline!),
    'extra.yml': `extra_file: ${PLANTED.extraFile}`,
    'become-password': PLANTED.become!,
    ...Object.fromEntries(['prompt', 'noLog', 'slurp', 'label', 'pipe', 'fact'].map((name) => [name, PLANTED[name]!])),
    plain: PLANTED.file!,
    'page.j2': `${PLANTED.template} {{ vault_file }}`,
    target: `${PLANTED.onHost}\n`,
    'tmp/': '',
    'site.yml': playbook(
      `
      - { command: cat noLog, no_log: true, register: hidden }
      - { slurp: { src: slurp }, register: key }
      - set_fact: { fact: "{{ lookup('pipe', 'cat pipe fact') }}" }
      - set_fact: { all: "${VALUES.map((value) => `{{ ${value} }}`).join(' ')}" }
      - { name: "Say {{ all }}", debug: { msg: "{{ all }}" } }
      - { command: "echo {{ all }}", register: said, environment: { ALL: "{{ all }}" } }
      - { shell: "echo {{ all }}; echo {{ all }} >&2; false", ignore_errors: true }
      - { command: "false {{ item }}", loop: ["{{ all }}"], ignore_errors: true }
      - { command: "false {{ item }}", loop: ["{{ lookup('file', 'label') }}"], loop_control: { label: x }, ignore_errors: true }
      - { copy: { content: "{{ all }}", dest: ./target }, check_mode: true, register: copied }
      - { lineinfile: { path: target, line: more }, check_mode: true }
      - { template: { src: page.j2, dest: ./target }, check_mode: true }
      - { file: { path: x, state: "{{ all }}" }, ignore_errors: true }
      - { debug: { msg: "{{ said[all] }}" }, ignore_errors: true }
      - { debug: { msg: "{{ lookup('file', extra, errors='warn') }}" } }
      - { assert: { that: false, fail_msg: "{{ all }}" }, ignore_errors: true }
      - { debug: { msg: there }, delegate_to: "{{ extra }}" }
      - set_stats: { data: { all: "{{ all }}" } }
      - ${ending}
    `,
      {
        name: 'Play {{ extra }}',
        gather_facts: true,
        vars_prompt: [{ name: 'asked', default: "{{ lookup('file', 'prompt') }}" }],
      },
    ),
  });
  return { project, given: filesIn(project.dir) };
}

test.each([
  ['good', 'debug: { var: said }', 0],
  ['failed', 'fail: { msg: "{{ all }}" }', 2],
  ['killed', 'shell: "sleep 0.2; kill -9 $(cat pid) # {{ all }}"', 137],
])('a %s run writes no secret anywhere, plain or encoded', async (_, ending, status) => {
  const { project, given } = plantedProject(ending);
  const flags = ['-e', `extra=${PLANTED.extra}`, '-e', '@extra.yml', '--become-password-file', 'become-password'];
  const command = [...RUNNER, 'play', 'site.yml', '-i', 'inventory', '--diff', `--ssh-extra-args=${PLANTED.ssh}`];
  const env = { TOKEN: PLANTED.environment, TMPDIR: project.path('tmp'), XDG_CACHE_HOME: project.path('cache') };
  const run = await project.run(['sh', '-c', '"$@" & echo $! >pid; wait $!', 'sh', ...command, ...flags], { env });
  expect(run.status, run.stdout + run.stderr).toBe(status);
  // What nothing marks as secret is printed, as Ansible prints it. That shows that it did pass through.
  for (const route of ['environment', 'extra', 'prompt', 'noLog', 'slurp', 'pipe', 'file', 'template', 'onHost'])
    expect(run.stdout).toContain(PLANTED[route]);
  (await project.runner(['report', '--html', 'page.html'])).succeeded();
  expect(leaks(project, given)).toEqual([]);
});
