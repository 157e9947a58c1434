// Ansible's programs that runner can stand in for, and the scripts that `runner shims` writes under their names.
import { statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { ignoringErrors } from '../errors/ignore.ts';
import { readStart } from './read.ts';

export const ANSIBLE_PROGRAMS = [
  'ansible-playbook',
  'ansible',
  'ansible-inventory',
  'ansible-vault',
  'ansible-galaxy',
  'ansible-config',
  'ansible-doc',
] as const;

export type AnsibleProgram = (typeof ANSIBLE_PROGRAMS)[number];

/** A shim of any format starts so, and goes on with the format's number. */
export const SHIM_START = '#!/bin/sh\n# Written by "runner shims", format ';

/** The program that this process stands in for. A shim gives its name as the first argument. */
export function startedAs(): AnsibleProgram | undefined {
  return ANSIBLE_PROGRAMS.find((name) => name === process.argv[2]);
}

export function isShim(path: string): boolean {
  return ignoringErrors(() => statSync(path).isFile() && readStart(path, SHIM_START.length)) === SHIM_START;
}

/** The first file of that name on PATH that is no shim. */
export function realProgram(name: string): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return folders
    .map((folder) => resolve(folder, name))
    .find((path) => ignoringErrors(() => statSync(path).isFile()) && !isShim(path));
}
