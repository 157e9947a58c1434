import fs from 'node:fs';
import path from 'node:path';

export type AnsibleVersion = '2.22' | '2.20' | '2.14';

/** What a test gets that asks for 2.20. */
export const USUAL_ANSIBLE: AnsibleVersion = process.env.BRIDGE_ANSIBLE === '2.22' ? '2.22' : '2.20';

/** A path in the lab's cache of images, keys and programs. */
export function inCache(...names: string[]): string {
  const cache = process.env.RUNNER_LAB_CACHE;
  if (!cache) throw new Error('These tests need a lab: start them with "npm run test:system"');
  return path.join(cache, ...names);
}

/** The path of a program from a conda-forge package that some needs.txt lists. */
export function condaTool(condaPackage: string, program = condaPackage): string {
  const file = inCache('conda', condaPackage, 'bin', program);
  if (!fs.existsSync(file)) throw new Error(`There is no ${file}: does a needs.txt have "conda: ${condaPackage}"?`);
  return file;
}

/** The path of one of Ansible's programs, such as `ansible-playbook`. 2.20 and 2.22 have the same community collections. */
export function ansibleTool(program: string, version: AnsibleVersion = '2.20'): string {
  if ((version === '2.20' ? USUAL_ANSIBLE : version) === '2.22') return inCache('ansible-2.22', 'bin', program);
  return version === '2.20' ? condaTool('ansible', program) : `/usr/bin/${program}`;
}

/** Variables, as `NAME=value`, that make Ansible 2.20 use Mitogen. Some needs.txt must list it under `unstable:`. */
export function mitogenSettings(): string[] {
  const packages = inCache('unstable/usr/lib/python3/dist-packages');
  return [
    `PYTHONPATH=${packages}`,
    `ANSIBLE_STRATEGY_PLUGINS=${packages}/ansible_mitogen/plugins/strategy`,
    'ANSIBLE_STRATEGY=mitogen_linear',
  ];
}
