// Plugins that Ansible would use without being asked, and that runner cannot run. Passing them over would change the outcome.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ParseError } from '../../errors/error.ts';
import { isFolder } from '../../files/search.ts';

/** Native plugins that a project's file would replace. Any other name is refused when a play asks for it. */
const REPLACEABLE = {
  connection: ['ssh', 'local', 'paramiko_ssh', 'docker', 'podman', 'kubectl', 'chroot'],
  become: ['sudo', 'su', 'doas'],
  cache: ['memory', 'jsonfile'],
  strategy: ['linear', 'free', 'host_pinned'],
};

/** Looks in the folder of a playbook, role or inventory. */
export function refuseUnsupportedBeside(folder: string): void {
  refuseVarsPlugins(join(folder, 'vars_plugins'));
  for (const type of ['connection', 'become', 'strategy'] as const) {
    refuseReplacements(type, join(folder, `${type}_plugins`));
  }
}

export function refuseVarsPlugins(folder: string): void {
  const path = pythonFilesIn(folder)
    .map((name) => join(folder, name))
    .find((one) => isActiveVarsPlugin(readFileSync(one, 'utf8')));
  if (path === undefined) return;
  throw new ParseError('unsupported-plugin', `${path} is a vars plugin, which runner cannot run`, {
    hint: 'Give its variables in group_vars, an inventory script or a lookup, and move the plugin away.',
  });
}

export function refuseReplacements(type: keyof typeof REPLACEABLE, folder: string): void {
  const name = pythonFilesIn(folder).find((file) => REPLACEABLE[type].includes(file.replace(/\.py$/, '')));
  if (name === undefined) return;
  throw new ParseError('unsupported-plugin', `${join(folder, name)} is a ${type} plugin, which runner cannot run`, {
    hint: "It would replace runner's own of that name. Move it away if that will do.",
  });
}

function isActiveVarsPlugin(text: string): boolean {
  return /\bVarsModule\b/.test(text) && !/\bREQUIRES_(?:ENABLED|WHITELIST)\s*=\s*True/.test(text);
}

function pythonFilesIn(folder: string): string[] {
  return isFolder(folder) ? readdirSync(folder).filter((name) => name.endsWith('.py')) : [];
}
