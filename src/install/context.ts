// What the parts of one install share.
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { RunnerError, type Warn } from '../errors/error.ts';
import type { Span } from '../errors/source.ts';
import { expandHome, isFile } from '../files/search.ts';
import type { Servers } from './galaxy/servers.ts';
import type { Http } from './http.ts';
import type { Staging } from './staging.ts';
import { webUrl } from './urls.ts';

export interface InstallChoices {
  readonly rolesFolder: string;
  /** The `ansible_collections` folders that count as installed. New collections go in the first. */
  readonly collectionFolders: readonly [string, ...string[]];
  /** What is fetched again although it is installed. */
  readonly force: 'nothing' | 'listed' | 'everything';
  readonly upgrade: boolean;
  /** Whether a collection's pre-release fits a range that does not name it. */
  readonly pre?: boolean | undefined;
  readonly dependencies: boolean;
}

export interface InstallContext extends InstallChoices {
  /** That of the bridge's ansible-core, or else the one that runner reports. */
  readonly ansibleRelease: string;
  readonly http: Http;
  readonly servers: Servers;
  readonly staging: Staging;
  readonly signal: AbortSignal;
  readonly warn: Warn;
}

export interface Installed {
  readonly kind: 'role' | 'collection';
  readonly name: string;
  readonly version: string | undefined;
  readonly path: string;
  /** False if it was already installed. */
  readonly isNew: boolean;
}

export function isForced({ force }: InstallContext, isListed: boolean): boolean {
  return force === 'everything' || (force === 'listed' && isListed);
}

/** The path of an archive that is given by its path or its URL. */
export async function fetchArchive(source: string, root: string, context: InstallContext): Promise<string> {
  if (/^https?:\/\//.test(source)) {
    const file = join(context.staging.folder(root), 'archive');
    await context.http.download(webUrl(source), context.servers.anonymous, file);
    return file;
  }
  const path = source.startsWith('file:///') ? fileURLToPath(source) : expandHome(source);
  if (isFile(path)) return path;
  throw new RunnerError('missing-file', `there is no archive ${source}`, {
    hint: 'A path is relative to the current folder. A git repository needs "git+" before its URL.',
  });
}

/** Gives an error from `work` the position of the requirement that led to it. */
export async function withRequirementSpan<T>(at: Span | undefined, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    // The source excerpt would show a password that is written in a URL, so such a file gets no position.
    const showsLogin = at && /:\/\/[^/\s]*@/.test(at.file.text);
    if (error instanceof RunnerError && !showsLogin) error.at ??= at;
    throw error;
  }
}
