import { userInfo } from 'node:os';
import { commandLine } from '../script.ts';
import type { ConnectionVariables } from '../variables.ts';
import { startProcess } from './process.ts';
import type { Endpoint, Link, Transport } from './transport.ts';
import { LOCAL_MACHINE } from './transport.ts';

let ownName: string | undefined;

export function localEndpoint({ target }: ConnectionVariables): Endpoint {
  try {
    ownName ??= userInfo().username;
  } catch {
    // In a container the user may have a number and no name.
  }
  return {
    identity: ['local', target.localFolder],
    machine: LOCAL_MACHINE,
    user: ownName,
    create: () => localTransport(target.localFolder),
  };
}

/** The controller itself, with shells that start in `folder`. */
function localTransport(folder: string): Transport {
  const link: Link = {
    alive: true,
    starter: process.pid,
    open: (command, terminal) => startProcess(terminal ? onTerminal(command) : command, { cwd: folder }),
    close() {},
  };
  return {
    maxShells: 100,
    connect: () => Promise.resolve(link),
    route: () => ({ transport: 'local', address: 'localhost', user: undefined, remoteShell: [] }),
  };
}

/** Node cannot make a terminal; `script` can. */
export function onTerminal(command: readonly string[]): string[] {
  return process.platform === 'linux' ? onHostTerminal(command) : ['script', '-q', '/dev/null', ...command];
}

/** The same on a Linux host, for a connection that has no terminal to give. */
export function onHostTerminal(command: readonly string[]): string[] {
  return ['script', '-qec', commandLine(command), '/dev/null'];
}
