import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { sh } from '../../../src/host/script.ts';
import { playbook, scratchProject } from '../../support/project.ts';
import { sessionSuite } from './session-suite.ts';
import { NOISE, rig, temporaryFolder } from './support.ts';

describe('a local sh', () => sessionSuite(() => rig({ ansible_connection: 'local' })));

/** A host whose `sh` runs `script` first at each login, as a login shell runs `.bashrc`. */
function afterLoginScript(script: string) {
  const dir = temporaryFolder();
  fs.writeFileSync(`${dir}/sh`, `#!/bin/sh\ncase $2 in *runner-started*) ${script}\nesac\nexec /bin/sh "$@"\n`, {
    mode: 0o755,
  });
  return { ansible_connection: 'local', ansible_shell_executable: `${dir}/sh` };
}

describe('a login that leaves a job printing', () => sessionSuite(() => rig(afterLoginScript(NOISE))));

test.each([
  ['in a session of its own', `perl -MPOSIX -e 'setsid; exec @ARGV' sh -c "$job" job "$0" &`],
  ['through another descriptor', `sh -c "exec >&7 2>&7; $job" job "$0" 7>&1 >/dev/null 2>&1 &`],
  ['on a host without base64', `sh -c "$job" job "$0" & ln -s /bin/false "\${0%/*}/base64"; PATH=\${0%/*}:$PATH`],
])('a job that is silent until the middle of a reply is kept out of it: %s', async (_, start) => {
  const job = 'until [ -e "$1.go" ]; do sleep 0.02; done; printf stray; printf stray >&2; : >"$1.done"';
  const variables = afterLoginScript(`job='${job}'; ${start}`);
  const flag = variables.ansible_shell_executable;
  const reply = await rig(variables)
    .host()
    .query(sh`printf 'a\0'; : >${flag}.go; until [ -e ${flag}.done ]; do sleep 0.02; done; printf b`);
  expect(reply).toMatchObject({ stdout: 'a\0b', stderr: '' });
});

test('a login whose jobs cannot print pays for no frames', async () => {
  const host = rig(afterLoginScript('echo welcome; sleep 2 >/dev/null 2>&1 &')).host();
  const { scratch } = await host.account();
  expect(fs.readdirSync(scratch).map((name) => name.split('.').at(-1))).toEqual(['err', 'login', 'out']);
});

test("a job's output reaches no file, fact or result", async () => {
  const project = scratchProject({
    'site.yml': playbook(`
      - setup: { gather_subset: min }
      - lineinfile: { path: edited, line: 'line {{ item }}', create: true }
        loop: '{{ range(10) | list }}'
      - { shell: 'echo a; sleep 0.05; echo b', register: said }
      - { slurp: { src: edited }, register: slurped }
      - fetch: { src: edited, dest: fetched, flat: true }
      - copy: { dest: seen, content: '{{ said.stdout }}{{ said.stderr }} {{ slurped.content | b64decode }}' }
      - assert: { that: "'stray-noise' not in ansible_facts | to_json" }
    `),
  });
  (await project.play(['-e', JSON.stringify(afterLoginScript(NOISE))])).succeeded();
  const lines = Array.from({ length: 10 }, (_, index) => `line ${index}\n`).join('');
  expect(['edited', 'fetched', 'seen'].map((name) => project.read(name))).toEqual([lines, lines, `a\nb ${lines}`]);
});

test('a task sees what an earlier one has written to a file that a login script includes', async () => {
  const home = temporaryFolder();
  fs.writeFileSync(`${home}/.bashrc`, '[ -f "$SETTINGS/first" ] && . "$SETTINGS/first" # optional\n');
  fs.writeFileSync(`${home}/first`, 'if [ -f ${SETTINGS}/second ]; then . ${SETTINGS}/second; fi\n');
  for (const name of ['.bashrc', 'first']) fs.utimesSync(`${home}/${name}`, 1, 1);
  const { host } = rig(afterLoginScript(`cd ${home}; export SETTINGS=${home}; . ./.bashrc`));
  await host().run(sh`echo export FLAVOUR=mint >second`);
  expect((await host().run(sh`echo $FLAVOUR`)).stdout).toBe('mint\n');
});
