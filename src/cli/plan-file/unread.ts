// The controller's files that a plan has not read. An unknown task may yet read any of them, so the run asks about each.
import { hash } from 'node:crypto';
import { lstatSync, readdirSync, readFileSync, statSync, type Stats } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { ignoringErrors } from '../../errors/ignore.ts';
import { escapeWildcards } from '../../text/glob.ts';
import { remember } from '../../values/remember.ts';
import type { SavedPlan } from './format.ts';
import { filesMatching, isLasting, type FileDigest } from './inputs.ts';
import { inCheckout } from './options.ts';

const MOST_ENTRIES = 20_000;
const MOST_BYTES = 256 * 2 ** 20;
const PASSED_OVER = /^(?:\..*|node_modules|__pycache__)$/;

/** A folder's files, the nearest first, as far as the limit allows. It does not follow links to folders. */
export function filesBelow(folder: string): string[] {
  const paths = resolve(folder) === '/' ? [] : [folder];
  const files: string[] = [];
  for (const path of paths) {
    if (path !== folder && !ignoringErrors(() => lstatSync(path))?.isDirectory()) files.push(path);
    else if (path === folder || !PASSED_OVER.test(path.split('/').at(-1)!)) {
      const names = ignoringErrors(() => readdirSync(path)) ?? [];
      paths.push(...names.slice(0, MOST_ENTRIES - paths.length).map((name) => join(path, name)));
    }
  }
  return files;
}

/** Digests of the current folder's files, as far as the limits allow. */
export function digestCheckout(): FileDigest[] {
  let bytes = 0;
  return filesBelow('.').flatMap((path) => {
    // A link may lead anywhere, so what is behind one goes by its time.
    const stats = ignoringErrors(() => lstatSync(path));
    if (!stats?.isFile() || bytes + stats.size > MOST_BYTES) return [];
    bytes += stats.size;
    const digest = digestOf(path);
    return digest ? [[path, digest] as const] : [];
  });
}

/**
 * Returns a function that names an edited file at or below a path. `verified` are the files and folders that the second
 * plan has compared. One without a digest goes by its time, and one that has changed since `began` is the run's own work.
 */
export function editFinder(
  { unread = [], created }: Pick<SavedPlan, 'unread'> & { readonly created: string },
  verified: Iterable<string>,
  began: number,
): (path: string) => string | undefined {
  const known = new Set(Array.from(verified, (path) => resolve(path)));
  const digests = new Map(unread.map(([path, digest]) => [resolve(path), digest]));
  const isVerified = (path: string): boolean => known.has(path) || (path !== '/' && isVerified(dirname(path)));
  const isEdited = (path: string, { ctimeMs }: Stats): boolean =>
    ctimeMs < began && (digests.has(path) ? digests.get(path) !== digestOf(path) : ctimeMs > Date.parse(created));
  const find = (path: string): string | undefined =>
    filesMatching([escapeWildcards(path)]).find(
      (file) => !isVerified(file) && isLasting(file) && isEdited(file, statSync(file)),
    );
  const answers = new Map<string, string | undefined>();
  return (given) => {
    const path = resolve(given);
    const edited = isVerified(path) ? undefined : remember(answers, path, () => find(path));
    return edited && inCheckout(edited);
  };
}

export function digestOf(path: string): string | undefined {
  return ignoringErrors(() => hash('sha256', readFileSync(path), 'base64url'));
}
