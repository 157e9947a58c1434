// Python's `os.path`, where Node's `path` answers otherwise: mostly about trailing slashes and `..`.
import { lstatSync, readFileSync, readlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { posix } from 'node:path';
import { ignoringErrors } from '../errors/ignore.ts';

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

export function directoryName(path: string): string {
  const head = path.slice(0, path.lastIndexOf('/') + 1);
  return head.replace(/(?<=[^/])\/+$/, '');
}

/** An absolute part discards those before it, and nothing is normalised. */
export function joinPaths(...parts: string[]): string {
  return parts.reduce((path, part) => {
    if (part.startsWith('/')) return part;
    return path === '' || path.endsWith('/') ? path + part : `${path}/${part}`;
  }, '');
}

export function normalizePath(path: string): string {
  const normal = posix.normalize(path).replace(/(?<=.)\/$/s, '');
  return /^\/\/(?!\/)/.test(path) ? `/${normal}` : normal;
}

export function splitExtension(path: string): [root: string, extension: string] {
  const name = baseName(path).replace(/^\.+/, '');
  const extension = name.includes('.') ? name.slice(name.lastIndexOf('.')) : '';
  return [path.slice(0, path.length - extension.length), extension];
}

/** Follows the controller's links as far as they exist. */
export function realPath(path: string): string {
  const pending = joinPaths(process.cwd(), path).split('/').toReversed();
  let resolved = '/';
  for (let linksLeft = 40; pending.length > 0;) {
    const next = posix.join(resolved, pending.pop()!);
    const target = linksLeft > 0 ? linkTarget(next) : undefined;
    if (target === undefined) resolved = next;
    else {
      linksLeft--;
      if (target.startsWith('/')) resolved = '/';
      pending.push(...target.split('/').toReversed());
    }
  }
  return resolved;
}

/** `~` and `~name` on the controller. An unknown name stays as it is. */
export function expandUser(path: string): string {
  const [prefix, name] = /^~([^/]*)/.exec(path) ?? [];
  if (prefix === undefined) return path;
  const home = name ? accounts('passwd').find((fields) => fields[0] === name)?.[5] : homedir();
  return home === undefined ? path : home.replace(/\/+$/, '') + path.slice(prefix.length) || '/';
}

/** `$NAME` and `${NAME}` from the controller's environment. An unknown name stays as it is. */
export function expandVariables(path: string): string {
  return path.replace(/\$(?:(\w+)|\{([^}]*)\})/g, (whole, bare?: string, braced?: string) => {
    const name = bare ?? braced!;
    return Object.hasOwn(process.env, name) ? process.env[name]! : whole;
  });
}

/** The fields of each line of the controller's list of users or groups. */
export function accounts(list: 'passwd' | 'group'): string[][] {
  return readFileSync(`/etc/${list}`, 'utf8')
    .split('\n')
    .map((line) => line.split(':'));
}

function linkTarget(path: string): string | undefined {
  // Most paths are no links, and an exception for each would take most of the time.
  return ignoringErrors(() =>
    lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? readlinkSync(path) : undefined,
  );
}
