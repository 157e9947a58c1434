// Finds the ansible-core that the user has installed, by looking at files wherever that is enough.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import type { Settings } from '../config/settings.ts';
import { realProgram } from '../config/shims.ts';
import { expandHome, isFile, isFolder } from '../files/search.ts';
import { remember } from '../values/remember.ts';

export interface Ansible {
  readonly python: string;
  /** The folder of the Python package `ansible`. */
  readonly core: string;
  readonly version: string;
  /** The folders on Python's path, which may hold collections too. */
  readonly packageFolders: readonly string[];
}

const seen = new WeakMap<Settings, Ansible | undefined>();
const found = new WeakMap<Settings, Ansible | undefined>();

/** The installation, if its files show where it is. Starts no program. */
export function findAnsibleInFiles(settings: Settings): Ansible | undefined {
  if (!seen.has(settings)) {
    const python = namedPython(settings) ?? pythonOf(realProgram('ansible-playbook'));
    seen.set(settings, python === undefined ? undefined : installationIn(python, packageFoldersOf(python)));
  }
  return seen.get(settings);
}

/** The installation, even if it is behind a wrapper such as pyenv's or Nix's, which has to be asked. */
export function findAnsible(settings: Settings): Ansible | undefined {
  return remember(found, settings, () => findAnsibleInFiles(settings) ?? ask(settings));
}

export function hasAnsibleProgram(settings: Settings): boolean {
  return (namedPython(settings) ?? realProgram('ansible-playbook')) !== undefined;
}

/** Makes `findAnsible` rely on files alone for these settings, so that it starts no program. */
export function neverAskForAnsible(settings: Settings): void {
  found.set(settings, findAnsibleInFiles(settings));
}

function namedPython(settings: Settings): string | undefined {
  const name = settings.get('RUNNER_BRIDGE_PYTHON');
  if (!name) return undefined;
  return name.includes('/') ? resolve(expandHome(name)) : (realProgram(name) ?? name);
}

/** The interpreter in a script's first line, or in its second where pip had to go through `sh`. */
function pythonOf(script: string | undefined): string | undefined {
  if (script === undefined) return undefined;
  const start = /^#!(?:\/bin\/sh\n'''exec' "?([^"\n]+?)"? "\$0"| *(?:\S*\/env +)?(\S+))/.exec(
    readFileSync(script, 'utf8'),
  );
  const program = start?.[1] ?? start?.[2];
  if (program === undefined || !basename(program).startsWith('python')) return undefined;
  return program.includes('/') ? program : realProgram(program);
}

function packageFoldersOf(python: string): string[] {
  if (!isFile(python)) return [];
  const prefix = dirname(dirname(python)).replace(/^\/$/, '/usr');
  const isVirtual = existsSync(join(prefix, 'pyvenv.cfg'));
  const exact = /^python3\.\d+/.exec(basename(realpathSync(python)))?.[0];
  const roots = isVirtual
    ? [prefix]
    : [join(homedir(), '.local'), ...(prefix === '/usr' ? ['/usr/local'] : []), prefix];
  const libraries = roots.flatMap((root) => [join(root, 'lib'), join(root, 'lib64')]).filter(isFolder);
  const versioned = libraries.flatMap((library) =>
    (exact ? [exact, 'python3'] : readdirSync(library).filter((name) => name.startsWith('python3'))).flatMap((name) => [
      join(library, name, 'site-packages'),
      join(library, name, 'dist-packages'),
    ]),
  );
  return [...(process.env.PYTHONPATH ?? '').split(delimiter), ...versioned].filter(isFolder);
}

function installationIn(python: string, packageFolders: readonly string[]): Ansible | undefined {
  const release = packageFolders.map((folder) => join(folder, 'ansible/release.py')).find(isFile);
  if (release === undefined) return undefined;
  const version = /__version__ = ['"](.+)['"]/.exec(readFileSync(release, 'utf8'))?.[1] ?? '';
  return { python, core: dirname(release), version, packageFolders };
}

function ask(settings: Settings): Ansible | undefined {
  const output = (program: string, ...args: string[]): string =>
    spawnSync(program, args, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'ignore'], timeout: 60_000 }).stdout ?? '';
  const named = namedPython(settings);
  if (named !== undefined) {
    return installationIn(named, output(named, '-c', 'import sys; print(*sys.path[1:], sep="\\n")').split('\n'));
  }
  const program = realProgram('ansible-playbook');
  const report = program === undefined ? '' : output(program, '--version');
  const core = /module location = (.+)/.exec(report)?.[1];
  const python = /python version = .*\((\/.+)\)$/m.exec(report)?.[1];
  return core && python ? installationIn(python, [dirname(core)]) : undefined;
}
