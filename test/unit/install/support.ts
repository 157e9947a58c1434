import fs from 'node:fs';
import { loadSettings } from '../../../src/config/settings.ts';
import type { Problem } from '../../../src/errors/error.ts';
import { install, type InstallOptions } from '../../../src/install/install.ts';
import { readRequirements } from '../../../src/install/requirements.ts';
import type { Galaxy } from '../../support/galaxy.ts';
import { outputOf } from '../../support/process.ts';
import { dedent, scratchProject, type Files } from '../../support/project.ts';

/** A project that installs in this process, under `out/`, and knows no Galaxy but this one. `HERE` in a list is its folder. */
export function installer(galaxy: Galaxy, files: Files = {}) {
  const project = scratchProject({ 'ansible.cfg': '', ...files });
  const warnings: string[] = [];
  const warn = ({ message }: Problem) => void warnings.push(message);
  return Object.assign(project, {
    warnings,
    async install(list: string, options: Partial<InstallOptions> = {}) {
      project.write({ 'requirements.yml': dedent(list).replaceAll('HERE', project.dir) });
      const env = { HOME: project.home, ANSIBLE_GALAXY_SERVER: galaxy.url, ...options.env };
      const installed = await install(readRequirements(project.path('requirements.yml'), warn), {
        settings: loadSettings({ env, cwd: project.dir, warn }),
        rolesFolder: project.path('out/roles'),
        collectionFolders: [project.path('out/ansible_collections')],
        force: 'nothing',
        upgrade: false,
        dependencies: true,
        signal: new AbortController().signal,
        warn,
        ...options,
        env,
      });
      return installed.map(({ name, version, isNew }) =>
        [isNew ? '' : 'kept', name, version].filter(Boolean).join(' '),
      );
    },
    list: (folder: string) => fs.readdirSync(project.path(folder)).sort(),
    /** Commits all that is in a folder, and tags it. Gives the commit. */
    async commit(folder: string, tag: string) {
      const script = `git init -q && git add -A && git -c user.name=t -c user.email=t@example.com commit -qm ${tag} && git tag ${tag} && git rev-parse HEAD`;
      return (await outputOf(['sh', '-c', script], { cwd: project.path(folder), env: project.env })).trim();
    },
  });
}
