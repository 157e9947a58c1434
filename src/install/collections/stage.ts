// Fetches collections and the collections that they depend on.
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { RunnerError, UsageError, withPosition } from '../../errors/error.ts';
import { isFile } from '../../files/search.ts';
import { Dict } from '../../values/value.ts';
import { toYaml } from '../../values/yaml/dump.ts';
import { onBehalfOf, type Installed, type Job } from '../job.ts';
import { COLLECTION_NAME, collectionRequirement, type CollectionRequirement } from '../requirements.ts';
import { isPresent } from '../staging.ts';
import { Range } from '../versions.ts';
import { MANIFEST } from './manifest.ts';
import { Offers } from './offers.ts';
import { chooseVersions, type Need } from './resolve.ts';
import { fetchCollections, fetchedSource, type Source } from './sources.ts';

export async function stageCollections(listed: readonly CollectionRequirement[], job: Job): Promise<Installed[]> {
  if (listed.length > 0 && job.servers.wantsSignatures) {
    throw new UsageError('bad-setting', 'gpg_keyring is set, but runner cannot verify signatures', {
      hint: 'Install collections with ansible-galaxy, or set disable_gpg_verify.',
    });
  }
  const offers = new Offers(job);
  const needs = await gatherNeeds(listed, offers, job);
  const chosen = await chooseVersions(
    needs,
    (name, asked) => offers.of(name, asked),
    (name) => offers.explain(name),
  );
  const installed: Installed[] = [];
  for (const source of chosen) installed.push(await stage(source, job));
  return installed;
}

/** A collection from git, an archive or a folder has to be fetched before even its name is known. */
async function gatherNeeds(listed: readonly CollectionRequirement[], offers: Offers, job: Job): Promise<Need[]> {
  const needs: Need[] = [];
  const queue = [...listed];
  for (const requirement of queue) {
    const { kind, source, version, server, at } = requirement;
    const range = withPosition(at, () => new Range(kind === 'git' ? '*' : version));
    if (kind === 'galaxy') {
      needs.push({ name: source, range, at });
      if (server) offers.servers.set(source, server);
      continue;
    }
    for (const fetched of await onBehalfOf(at, () => fetchCollections(requirement, job))) {
      if (offers.fetched.has(fetched.name)) {
        if (!listed.includes(requirement)) continue;
        throw new RunnerError('bad-requirement', `two of the sources hold the collection ${fetched.name}`, { at });
      }
      offers.fetched.set(fetched.name, fetchedSource(fetched, job));
      needs.push({ name: fetched.name, range, at });
      for (const [name, wanted] of job.dependencies ? fetched.dependencies : []) {
        if (!COLLECTION_NAME.test(name))
          queue.push(collectionRequirement({ value: Dict.of({ name, version: wanted }), at }));
      }
    }
  }
  return needs;
}

async function stage(source: Source, job: Job): Promise<Installed> {
  const { name, version } = source;
  if ('installedAt' in source) return { kind: 'collection', name, version, path: source.installedAt, isNew: false };
  const [root] = job.collectionFolders;
  const place = name.replace('.', '/');
  const path = join(root, place);
  const isSomeonesWork = isPresent(path) && (!isFile(join(path, MANIFEST)) || isPresent(join(path, '.git')));
  if (isSomeonesWork && job.force === 'nothing') {
    throw new RunnerError('in-the-way', `${path} is a checkout or was made by hand, so it is not replaced`, {
      hint: 'Move it away, or use --force.',
    });
  }
  const { folder, origin } = await source.stage();
  job.staging.place(root, place, folder);
  for (const entry of readdirSync(root)) {
    if (entry.startsWith(`${name}-`) && entry.endsWith('.info')) job.staging.place(root, entry, undefined);
  }
  if (origin) {
    const info = job.staging.folder(root);
    writeFileSync(join(info, 'GALAXY.yml'), toYaml(origin, { flowStyle: false }));
    job.staging.place(root, `${name}-${version}.info`, info);
  }
  return { kind: 'collection', name, version, path, isNew: true };
}
