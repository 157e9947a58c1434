// What a system test imports.
import { afterAll } from 'vitest';
import type { RunOptions } from '../../support/folder.ts';
import { scratchProject as localProject, type Files, type ProjectFolder } from '../../support/project.ts';
import type { Run } from '../../support/run.ts';
import { giveLabKeys, LabHost, type HostOptions, type LabMachine, type MachineOptions } from './host.ts';
import { ansibleTool, type AnsibleVersion } from './tools.ts';

export { dedent, playbook } from '../../support/project.ts';
export { CONTROLLER_ADDRESS, LAB_KEY, SYSTEM, type LabHost, type LabMachine } from './host.ts';
export { ansibleTool, condaTool } from './tools.ts';

export interface LabProject extends ProjectFolder {
  /** As `play`, with ansible-playbook. */
  ansible(args?: readonly string[], options?: RunOptions & { version?: AnsibleVersion }): Promise<Run>;
}

const hosts: LabMachine[] = [];

afterAll(() => Promise.all(hosts.splice(0).map((host) => host.stop())));

/** Boots a fresh host, which is stopped when the test file ends, if not before. */
export async function bootHost(options?: HostOptions): Promise<LabHost> {
  const host = await LabHost.boot(options);
  hosts.push(host);
  return host;
}

/** As `bootHost`, for a virtual machine with a kernel of its own. Only tests in test/hosts may boot one. */
export async function bootMachine(options?: MachineOptions): Promise<LabMachine> {
  const machine = await LabHost.bootMachine(options);
  hosts.push(machine);
  return machine;
}

/** A scratch project whose home folder has the lab's key and known_hosts in `.ssh`. */
export function scratchProject(files?: Files): LabProject {
  const project = localProject(files);
  giveLabKeys(project.home);
  delete project.env.RUNNER_UNDO_DIR;
  delete project.env.RUNNER_LOCK_FOLDER;
  const ansible: LabProject['ansible'] = (args = [], { version, env, ...options } = {}) =>
    project.run([ansibleTool('ansible-playbook', version), 'site.yml', '-i', 'inventory', ...args], {
      ...options,
      env: { ANSIBLE_PIPELINING: 'true', ANSIBLE_TIMEOUT: '120', ...env },
    });
  return Object.assign(project, { ansible });
}
