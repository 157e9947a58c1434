// The controller's files that a plan has read.
import { createHash, hash } from 'node:crypto';
import { createReadStream, realpathSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { isReadable } from '../../config/read.ts';
import { unreadable } from '../../config/unreadable.ts';
import { isSavedPlan } from '../../files/saved-plan.ts';
import { isFolder, listFolder } from '../../files/search.ts';
import { glob } from '../../text/glob.ts';
import { inCheckout } from './options.ts';

export type FileDigest = readonly [path: string, digest: string];

export class PlanInputs {
  private readonly digests = new Map<string, string | undefined>();

  /** A file counts as it was first read, since it may be edited while the plan is made. */
  readonly onRead = (given: string, bytes: Buffer): void => {
    const path = resolve(given);
    if (!this.digests.has(path))
      this.digests.set(path, isLasting(path) ? hash('sha256', bytes, 'base64url') : undefined);
  };

  paths(): Iterable<string> {
    return this.digests.keys();
  }

  /** `further` are those that modules read for themselves. */
  async list(further: Iterable<string>): Promise<FileDigest[]> {
    for (const path of further)
      if (!this.digests.has(path) && isLasting(path)) this.digests.set(path, await digestOfFile(path));
    return [...this.digests].flatMap(([path, digest]) => (digest ? [[inCheckout(path), digest] as const] : []));
  }
}

/** With all that the folders among them hold, except what cannot be read and what runner, git, editors and Python keep there. */
export function filesMatching(patterns: Iterable<string>): string[] {
  const seen = new Set<string>();
  const below = (path: string): string[] => {
    if (!isReadable(path) || basename(path) === '__pycache__') return [];
    if (!isFolder(path)) return isSavedPlan(path) ? [] : [resolve(path)];
    const real = realpathSync(path);
    if (seen.has(real)) return [];
    seen.add(real);
    return listFolder(path).flatMap((name) => (/^\.git$|^\..*\.sw.$|~$/.test(name) ? [] : below(join(path, name))));
  };
  return [...patterns].sort().flatMap(glob).flatMap(below);
}

/** A file outside the checkout, such as an installed role's, may be elsewhere on another machine. */
export function fileMismatches(saved: readonly FileDigest[], now: readonly FileDigest[]): string[] {
  const keyOf = ([path, digest]: FileDigest): string => `${path.startsWith('/') ? basename(path) : path} ${digest}`;
  const lacking = (files: readonly FileDigest[], others: readonly FileDigest[]): Set<string> => {
    const known = new Set(others.map(keyOf));
    return new Set(files.filter((file) => !known.has(keyOf(file))).map(([path]) => path));
  };
  const [gone, come] = [lacking(saved, now), lacking(now, saved)];
  const verdict = (path: string): string =>
    !come.has(path) ? 'is gone or no longer read' : gone.has(path) ? 'has changed' : 'was not read by the plan';
  return [...new Set([...gone, ...come])].sort().map((path) => `${path} ${verdict(path)}`);
}

/** Pipes, devices and the kernel's files are others each time. What a folder holds shows in the changes. */
export function isLasting(path: string): boolean {
  return (
    !/^\/(proc|sys|dev\/(fd|stdin))\b/.test(path) && (statSync(path, { throwIfNoEntry: false })?.isFile() ?? false)
  );
}

async function digestOfFile(path: string): Promise<string> {
  const sum = createHash('sha256');
  try {
    for await (const chunk of createReadStream(path)) sum.update(chunk as Buffer);
  } catch (error) {
    throw unreadable(path, error);
  }
  return sum.digest('base64url');
}
