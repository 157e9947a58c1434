import { commandLine } from '../script.ts';
import { startProcess } from './process.ts';
import type { Link, Transport } from './transport.ts';

/** The controller itself, with shells that start in `folder`. */
export function localTransport(folder: string): Transport {
  const link: Link = {
    alive: true,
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
  return process.platform === 'linux'
    ? ['script', '-qec', commandLine(command), '/dev/null']
    : ['script', '-q', '/dev/null', ...command];
}
