// The places that a collection can come from.
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { RunnerError } from '../../errors/error.ts';
import { expandHome, isFolder } from '../../files/search.ts';
import { Dict } from '../../values/value.ts';
import { isInside, unpack } from '../archive.ts';
import type { GalaxyServer, Release } from '../galaxy/api.ts';
import { checkOut } from '../git.ts';
import { fetchArchive, type InstallContext } from '../context.ts';
import { COLLECTION_NAME, type CollectionRequirement } from '../requirements.ts';
import { withoutLogin } from '../urls.ts';
import { VersionRange } from '../versions.ts';
import { buildCollection } from './build.ts';
import {
  damaged,
  describeCollection,
  isCollection,
  MANIFEST,
  verifyFiles,
  type CollectionMetadata,
} from './manifest.ts';
import type { Candidate } from './resolve.ts';

export interface Staged {
  readonly folder: string;
  /** What ansible-galaxy records of a download, in GALAXY.yml. */
  readonly origin?: Dict;
}

export type CollectionSource = Candidate & ({ readonly installedAt: string } | { stage(): Promise<Staged> });

/** Fetched from git, an archive or a folder. */
export type Fetched = CollectionMetadata & Staged;

export function installedSource(name: string, context: InstallContext): CollectionSource | undefined {
  const path = context.collectionFolders.map((folder) => join(folder, ...name.split('.'))).find(isCollection);
  if (path === undefined) return undefined;
  const { version, dependencies } = describeCollection(path, path);
  return { name, version, dependencies: async () => rangesOf(dependencies, context), installedAt: path };
}

export function fetchedSource(
  { name, version, dependencies, folder }: Fetched,
  context: InstallContext,
): CollectionSource {
  return { name, version, dependencies: async () => rangesOf(dependencies, context), stage: async () => ({ folder }) };
}

export function galaxySource(
  server: GalaxyServer,
  name: string,
  version: string,
  context: InstallContext,
): CollectionSource {
  let asked: Promise<Release> | undefined;
  const release = (): Promise<Release> => (asked ??= server.release(name, version));
  return {
    name,
    version,
    dependencies: async () => rangesOf((await release()).dependencies, context),
    stage: async () => download(server, { name, version, ...(await release()) }, context),
  };
}

function rangesOf(dependencies: ReadonlyMap<string, string>, context: InstallContext): Map<string, VersionRange> {
  const named = context.dependencies ? [...dependencies].filter(([name]) => COLLECTION_NAME.test(name)) : [];
  return new Map(named.map(([name, range]) => [name, new VersionRange(range)]));
}

async function download(
  server: GalaxyServer,
  release: Release & { name: string; version: string },
  context: InstallContext,
): Promise<Staged> {
  const label = `${release.name} ${release.version}`;
  const file = join(context.staging.folder(context.collectionFolders[0]), 'archive');
  if ((await server.download(release.archive, file)) !== release.sha256.toLowerCase()) {
    throw damaged(label, `its archive does not match the checksum that ${server.label} gave`);
  }
  const { folder, ...found } = unpackCollection(file, label, context);
  if (`${found.name} ${found.version}` !== label)
    throw damaged(label, `its archive holds ${found.name} ${found.version}`);
  const [namespace, name] = release.name.split('.');
  const origin = Dict.of({
    download_url: withoutLogin(release.archive.href),
    format_version: '1.0.0',
    name,
    namespace,
    server: release.server,
    signatures: [],
    version: release.version,
    version_url: release.href,
  });
  return { folder, origin };
}

function unpackCollection(file: string, label: string, context: InstallContext): Fetched {
  const rootOf = (names: readonly string[]): string => {
    if (!names.includes(MANIFEST)) throw new Error(`it has no ${MANIFEST}, so it is not a built collection`);
    return '.';
  };
  const folder = unpack(file, context.staging.folder(context.collectionFolders[0]), { label, rootOf });
  verifyFiles(folder, label);
  return { ...describeCollection(folder, label), folder };
}

/** A repository or a folder may hold several collections. */
export async function fetchCollections(
  { kind, source, version }: CollectionRequirement,
  context: InstallContext,
): Promise<Fetched[]> {
  const [root] = context.collectionFolders;
  const label = withoutLogin(source);
  if (kind === 'archive') return [unpackCollection(await fetchArchive(source, root, context), label, context)];
  if (kind === 'folder') return buildAll(expandHome(source), label, context);
  const [url = '', subfolder = ''] = source.split('#');
  const checkout = context.staging.folder(root);
  await checkOut(url, version, checkout, context.signal);
  const wanted = join(checkout, subfolder);
  if (!existsSync(wanted) || !isInside(realpathSync(checkout), realpathSync(wanted))) {
    throw damaged(label, `the repository has no folder ${subfolder}`);
  }
  return buildAll(wanted, label, context);
}

function buildAll(top: string, label: string, context: InstallContext): Fetched[] {
  const entries = isFolder(top) ? readdirSync(top, { withFileTypes: true }) : [];
  const below = entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(top, name));
  const sources = isCollection(top) ? [top] : below.filter(isCollection).sort();
  if (sources.length === 0) {
    throw new RunnerError('not-found', `there is no galaxy.yml or ${MANIFEST} in ${label}, or one folder below it`);
  }
  return sources.map((source) => {
    const folder = context.staging.folder(context.collectionFolders[0]);
    buildCollection(source, folder, label, context.warn);
    return { ...describeCollection(folder, label), folder };
  });
}
