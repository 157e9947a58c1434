import fs from 'node:fs';
import path from 'node:path';
import { rig, temporaryFolder, type RigOptions, type Variables } from '../../unit/host/support.ts';
import type { LabHost } from '../support/lab.ts';

export { PATIENTLY, temporaryFolder } from '../../unit/host/support.ts';

/** A path other than plain `ssh` makes runner use that program. Its default key exchange is slow. */
export const SYSTEM_SSH = {
  ansible_ssh_executable: '/usr/bin/ssh',
  ansible_ssh_args: '-o KexAlgorithms=curve25519-sha256',
};

export const CLIENTS: [string, Variables][] = [
  ['ssh2', {}],
  ['the system ssh', SYSTEM_SSH],
];

export function reach(lab: LabHost, variables: Variables = {}, options?: RigOptions) {
  const usual = { ansible_host: lab.address, ansible_user: 'deploy', ansible_remote_tmp: undefined };
  return rig({ ...usual, ...variables }, options);
}

export function temporaryFile(content: string, name = 'file') {
  const file = path.join(temporaryFolder(), name);
  fs.writeFileSync(file, content, { mode: 0o600 });
  return file;
}

/** Adds a user whom the lab's key lets in. */
export function addUser(name: string, flags = '') {
  return `useradd -m ${flags} ${name} && cp -r /home/deploy/.ssh /home/${name} && chown -R ${name}: /home/${name}`;
}
