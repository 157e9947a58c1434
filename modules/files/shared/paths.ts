// Paths are joined as written: tidying `a/../b` would change its meaning where `a` is a link.
import { decodeText, encodeText, fail, listFolder, sh, type Reader, type RemoteFile } from 'playbook-runner';

export function inside(folder: string, name: string): string {
  if (name.startsWith('/') || folder === '') return name;
  return folder.endsWith('/') ? folder + name : `${folder}/${name}`;
}

/** The part after the last slash, which is empty if the path ends in one. */
export function lastPart(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

export function withoutFinalSlash(path: string): string {
  return path.replace(/(?<=.)\/+$/s, '');
}

/** A path that no program takes for an option. */
export function asOperand(path: string): string {
  return path.startsWith('/') ? path : `./${path}`;
}

export function isNullDevice({ kind, realPath }: RemoteFile): boolean {
  return kind === 'character' && realPath === '/dev/null';
}

/** Like `listFolder`, but a part that cannot be listed fails the task. */
export async function listWhole(...request: Parameters<typeof listFolder>): Promise<readonly string[]> {
  const { names, problems } = await listFolder(...request);
  return problems ? fail(`could not list all of ${request[1]}: ${problems}`) : names;
}

/** Those paths of a listing that are folders or lead to one. One query is far quicker than inspecting each. */
export async function foldersAmong(host: Reader, paths: readonly string[]): Promise<Set<string>> {
  const parents = new Set(paths.map((path) => path.slice(0, path.lastIndexOf('/'))));
  const open = paths.filter((path) => !parents.has(path) && !path.includes('\n'));
  const { bytes } = await host.query(sh`while IFS= read -r name; do [ ! -d "$name" ] || printf '%s\n' "$name"; done`, {
    stdin: encodeText(open.map((path) => `${path}\n`).join('')),
    reads: [],
  });
  return new Set([...parents, ...decodeText(bytes).split('\n')]);
}

export async function absolute(host: Reader, path: string): Promise<string> {
  return path.startsWith('/') ? path : inside((await host.account()).cwd, path.replace(/^(\.\/+)+/, ''));
}

/** The `reads` of a query that looks at an absolute path and all that it holds. */
export function resourcesBelow(path: string): string[] {
  return [`file:${withoutFinalSlash(path)}`, `file:${inside(path, '*')}`];
}
