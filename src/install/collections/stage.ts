// Fetches collections and the collections that they depend on.
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { RunnerError, UsageError, withPosition } from '../../errors/error.ts';
import { isFile } from '../../files/search.ts';
import { Dict } from '../../values/value.ts';
import { toYaml } from '../../values/yaml/dump.ts';
import { withRequirementSpan, type Installed, type InstallContext } from '../context.ts';
import { COLLECTION_NAME, collectionRequirement, type CollectionRequirement } from '../requirements.ts';
import { isPresent } from '../staging.ts';
import { VersionRange } from '../versions.ts';
import { MANIFEST } from './manifest.ts';
import { AvailableVersions } from './available.ts';
import { warnOfRequiredAnsible } from './requires-ansible.ts';
import { chooseVersions, type Constraint } from './resolve.ts';
import { fetchCollections, fetchedSource, type CollectionSource } from './sources.ts';

export async function stageCollections(
  listed: readonly CollectionRequirement[],
  context: InstallContext,
): Promise<Installed[]> {
  if (listed.length > 0 && context.servers.wantsSignatures) {
    throw new UsageError('bad-setting', 'gpg_keyring is set, but runner cannot verify signatures', {
      hint: 'Install collections with ansible-galaxy, or set disable_gpg_verify.',
    });
  }
  const available = new AvailableVersions(context);
  const constraints = await gatherConstraints(listed, available, context);
  const chosen = await chooseVersions(
    constraints,
    (name, asked) => available.of(name, asked),
    (name) => available.explain(name),
  );
  const installed: Installed[] = [];
  for (const source of chosen) installed.push(await stage(source, context));
  return installed;
}

/** A collection from git, an archive or a folder has to be fetched before even its name is known. */
async function gatherConstraints(
  listed: readonly CollectionRequirement[],
  available: AvailableVersions,
  context: InstallContext,
): Promise<Constraint[]> {
  const constraints: Constraint[] = [];
  const queue = [...listed];
  for (const requirement of queue) {
    const { kind, source, version, server, at } = requirement;
    const range = withPosition(at, () => new VersionRange(kind === 'git' ? '*' : version));
    if (kind === 'galaxy') {
      constraints.push({ name: source, range, at });
      if (server) available.servers.set(source, server);
      continue;
    }
    for (const fetched of await withRequirementSpan(at, () => fetchCollections(requirement, context))) {
      if (available.fetched.has(fetched.name)) {
        if (!listed.includes(requirement)) continue;
        throw new RunnerError('bad-requirement', `two of the sources hold the collection ${fetched.name}`, { at });
      }
      available.fetched.set(fetched.name, fetchedSource(fetched, context));
      constraints.push({ name: fetched.name, range, at });
      for (const [name, wanted] of context.dependencies ? fetched.dependencies : []) {
        if (!COLLECTION_NAME.test(name))
          queue.push(collectionRequirement({ value: Dict.of({ name, version: wanted }), at }));
      }
    }
  }
  return constraints;
}

async function stage(source: CollectionSource, context: InstallContext): Promise<Installed> {
  const { name, version } = source;
  if ('installedAt' in source) return { kind: 'collection', name, version, path: source.installedAt, isNew: false };
  const [root] = context.collectionFolders;
  const place = name.replace('.', '/');
  const path = join(root, place);
  const isHandMade = isPresent(path) && (!isFile(join(path, MANIFEST)) || isPresent(join(path, '.git')));
  if (isHandMade && context.force === 'nothing') {
    throw new RunnerError('in-the-way', `${path} is a checkout or was made by hand, so it is not replaced`, {
      hint: 'Move it away, or use --force.',
    });
  }
  const { folder, origin } = await source.stage();
  warnOfRequiredAnsible(folder, `${name} ${version}`, context.ansibleRelease, context.warn);
  context.staging.scheduleMove(root, place, folder);
  for (const entry of readdirSync(root)) {
    if (entry.startsWith(`${name}-`) && entry.endsWith('.info')) context.staging.scheduleMove(root, entry, undefined);
  }
  if (origin) {
    const info = context.staging.folder(root);
    writeFileSync(join(info, 'GALAXY.yml'), toYaml(origin, { flowStyle: false }));
    context.staging.scheduleMove(root, `${name}-${version}.info`, info);
  }
  return { kind: 'collection', name, version, path, isNew: true };
}
