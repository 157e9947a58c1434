// Installs all of the requirements, or none of them.
import { setImmediate } from 'node:timers/promises';
import type { Environment } from '../config/kinds.ts';
import type { Settings } from '../config/settings.ts';
import { RunnerError, type Warn } from '../errors/error.ts';
import { findAnsibleInFiles } from '../project/ansible.ts';
import { stageCollections } from './collections/stage.ts';
import { Servers, type ServerFlags } from './galaxy/servers.ts';
import { Http } from './http.ts';
import type { InstallChoices, Installed, InstallContext } from './context.ts';
import type { Requirements } from './requirements.ts';
import { stageRoles } from './roles.ts';
import { Staging } from './staging.ts';

export interface InstallOptions extends InstallChoices, ServerFlags {
  readonly settings: Settings;
  readonly env: Environment;
  readonly signal: AbortSignal;
  readonly warn: Warn;
}

export async function install({ roles, collections }: Requirements, options: InstallOptions): Promise<Installed[]> {
  const { settings, env, signal, warn } = options;
  const http = new Http(signal);
  const context: InstallContext = {
    ...options,
    ansibleRelease: findAnsibleInFiles(settings)?.version ?? settings.get('RUNNER_ANSIBLE_VERSION'),
    http,
    servers: new Servers(settings, env, options, http),
    staging: new Staging(warn),
  };
  try {
    const installed = [...(await stageRoles(roles, context)), ...(await stageCollections(collections, context))];
    // Unpacking is synchronous, so let the event loop run a full turn to deliver a Ctrl-C before anything is moved into
    // place.
    await setImmediate().then(() => setImmediate());
    signal.throwIfAborted();
    context.staging.commit();
    return installed;
  } catch (error) {
    // A failed system call, as on a full disk or in a folder that we may not write to, is the user's error and not a bug.
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    throw new RunnerError('cannot-install', `nothing was installed: ${error.message}`);
  } finally {
    context.staging.cleanUp();
    await http.close();
  }
}
