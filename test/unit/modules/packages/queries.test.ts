// The host here only replays what a real one answers. It has no `run`, so a task that tries to change it fails.
import { expect, test } from 'vitest';
import apt from '../../../../modules/packages/apt/apt.ts';
import dnf from '../../../../modules/packages/dnf/dnf.ts';
import anyPackage from '../../../../modules/packages/package.ts';
import service from '../../../../modules/system/service/service.ts';
import { prepare } from '../../../../src/sdk/execute.ts';
import { Data, type Host, type Module, type Task } from '../../../../src/sdk/index.ts';
import { playbook, scratchProject } from '../../../support/project.ts';

async function queriesFor(module: Module, given: object, stdout: string, check = false) {
  let queries = 0;
  const account = {};
  const host = {
    name: 'a',
    account: async () => account,
    query: async () => (queries++, { rc: 0, stdout, stderr: '' }),
  } as unknown as Host;
  const run = async (called: Module, args: object, shared?: unknown) => {
    const defaults = Object.entries(called.args).map(([name, spec]) => [name, spec.default]);
    const own = { ...task, shared };
    let progress = await (await prepare(called, { ...Object.fromEntries(defaults), ...args }, host, own)).finish();
    while (progress.next) progress = await (await progress.next()).finish();
    return progress;
  };
  const task = {
    foresees: () => false,
    hostName: 'a',
    check,
    extraArgs: new Map(),
    variable: () => undefined,
    rendering: async (work: () => unknown) => work(),
    call: (name: string, args: { name: Data }, { delegation }) =>
      run(name === 'apt' ? apt : dnf, { name: args.name.toPlain() }, delegation.shared),
  } as unknown as Task;
  return { changed: (await run(module, given)).result.changed, queries };
}

const PACKAGES = 'package\tgit\tall\t1-1\tinstalled\npackage\tjq\tall\t1-1\tinstalled\nindexed\n';

test.each([
  ['package on apt', anyPackage, { name: Data.of(['git', 'jq=1-1']) }, `host\tdebian\t12\tapt-get\n${PACKAGES}`],
  ['package on dnf', anyPackage, { name: Data.of(['git', 'jq-1']) }, `host\trocky\t9\tdnf\n${PACKAGES}`],
  ['apt, by name', apt, { name: ['git', 'jq>=1'] }, PACKAGES],
  ['removal', apt, { name: ['vim*'], state: 'absent' }, PACKAGES],
  ['fresh indexes', apt, { name: ['git'], cache_valid_time: 60 }, `${PACKAGES}clock\t100\t110\n`],
  [
    'service',
    service,
    { name: 'ssh', state: 'started', enabled: true },
    'systemd\nis-enabled=enabled\nLoadState=loaded\nActiveState=active\n',
  ],
])('converged, it costs one query: %s', async (_, module, args, stdout) => {
  expect(await queriesFor(module, args, stdout)).toEqual({ changed: false, queries: 1 });
});

const SIMULATED = `${PACKAGES}Package: git\nAuto-Installed: 1\nInst jq [1-1] (2-1 here)\njq:\n  Candidate: 2-1\n     2-1 500\ngit:\n`;
const DECLINED = `${PACKAGES}Installing:\n vim x86_64 9-1 base 1 M\nTransaction Summary\n`;
const MASKED = 'systemd\nis-enabled=masked\nLoadState=masked\nActiveState=inactive\n';

test.each([
  [apt, { update_cache: true }, SIMULATED],
  [apt, { clean: true }, SIMULATED],
  [apt, { name: ['git', 'jq'], state: 'latest', clean: true, update_cache: true }, SIMULATED],
  [apt, { upgrade: 'dist' }, SIMULATED.replace('indexed', '')],
  [apt, { name: ['jq'], state: 'absent' }, SIMULATED],
  [apt, { name: ['jq'], state: 'build-dep' }, SIMULATED],
  [apt, { autoremove: true }, SIMULATED],
  [dnf, { name: ['vim'], update_cache: true, autoremove: true, state: 'present' }, DECLINED],
  [dnf, { name: ['vim'], download_only: true }, DECLINED],
  [service, { name: 'ssh', masked: false, enabled: true, state: 'restarted', daemon_reload: true }, MASKED],
])('check mode foresees a change and only asks: %#', async (module, args, stdout) => {
  expect(await queriesFor(module, args, stdout, true)).toMatchObject({ changed: true });
});

test('package_facts reads samples of apk and pacman', async () => {
  const project = scratchProject({
    'bin/apk': '#!/bin/sh\necho musl-utils-1.2.4_git2-r2',
    'bin/pacman': `#!/bin/sh\nprintf 'Name : bash\\nVersion : 5.2-1\\nArchitecture : x86_64\\nProvides : sh=5  rsh\\n\\n'`,
    'site.yml': playbook(`
      - package_facts: { manager: [apk, pacman], strategy: all }
        environment: { PATH: '{{ playbook_dir }}/bin:/usr/bin:/bin' }
      - name: show
        debug: { msg: '{{ ansible_facts.packages }}' }
    `),
  });
  expect((await project.play()).task('show').result?.msg).toEqual({
    'musl-utils': [{ name: 'musl-utils', version: '1.2.4_git2', release: 'r2', source: 'apk' }],
    bash: [{ name: 'bash', version: '5.2-1', arch: 'x86_64', provides: ['sh', 'rsh'], source: 'pacman' }],
  });
});
