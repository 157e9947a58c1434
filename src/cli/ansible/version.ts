// `--version` in Ansible's layout, which Packer, Vagrant and Molecule parse.
import manifest from '../../../package.json' with { type: 'json' };
import type { AnsibleProgram } from '../../config/shims.ts';
import { findAnsibleInFiles } from '../../project/ansible.ts';
import { harmless } from '../../report/terminal/harmless.ts';
import { print } from '../../report/terminal/print.ts';
import { repr } from '../../values/print.ts';
import { plainContext } from '../context.ts';

export function printVersion(name: AnsibleProgram): number {
  const { settings } = plainContext();
  // Asking a wrapper for its version could lead back here.
  const bridged = findAnsibleInFiles(settings);
  const lines = [
    `${name} [core ${settings.get('RUNNER_ANSIBLE_VERSION')}]`,
    `  config file = ${settings.file ?? 'None'}`,
    `  configured module search path = ${repr([...settings.get('DEFAULT_MODULE_PATH')])}`,
    ...(bridged ? [`  ansible python module location = ${bridged.core}`] : []),
    `  ansible collection location = ${settings.get('COLLECTIONS_PATHS').join(':')}`,
    `  executable location = ${process.argv[1]}`,
    `  runner version = ${manifest.version} (Node ${process.versions.node})`,
  ];
  print(`${harmless(lines.join('\n'))}\n`);
  return 0;
}
