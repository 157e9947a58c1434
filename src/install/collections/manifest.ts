// A collection's metadata: MANIFEST.json and FILES.json once it is built, and galaxy.yml before.
import { hash } from 'node:crypto';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { RunnerError } from '../../errors/error.ts';
import { isFile } from '../../files/search.ts';
import { toText } from '../../values/print.ts';
import { Dict } from '../../values/value.ts';
import { isInside } from '../archive.ts';
import { entriesOf, readYaml, textOf } from '../fields.ts';
import { COLLECTION_NAME } from '../requirements.ts';
import { isVersion } from '../versions.ts';

export const MANIFEST = 'MANIFEST.json';
export const FILES = 'FILES.json';
export const GALAXY_FILE = 'galaxy.yml';

export interface CollectionMetadata {
  readonly name: string;
  /** `*` for a checkout that has none. */
  readonly version: string;
  /** Ranges by name. In a checkout, a name may be a URL. */
  readonly dependencies: ReadonlyMap<string, string>;
  readonly fields: Dict;
}

export function isCollection(folder: string): boolean {
  return isFile(join(folder, MANIFEST)) || isFile(join(folder, GALAXY_FILE));
}

export function describeCollection(folder: string, label: string): CollectionMetadata {
  const isBuilt = isFile(join(folder, MANIFEST));
  const fields = isBuilt
    ? mappingAt(readMapping(folder, MANIFEST, label), 'collection_info')
    : readMapping(folder, GALAXY_FILE, label);
  const name = `${textOf(fields, 'namespace') ?? ''}.${textOf(fields, 'name') ?? ''}`;
  const version = textOf(fields, 'version') ?? '*';
  if (!COLLECTION_NAME.test(name)) throw damaged(label, `"${name}" is not a collection's name`);
  if (version !== '*' && !isVersion(version)) throw damaged(label, `"${version}" is not a version`);
  const needs = mappingAt(fields, 'dependencies');
  const dependencies = new Map(
    needs
      .keys()
      .map(toText)
      .map((need) => [need, textOf(needs, need) ?? '*']),
  );
  return { name, version, dependencies, fields };
}

/** Checks each file against FILES.json, and that against the manifest. Files that it does not list are removed. */
export function verifyFiles(folder: string, label: string): void {
  const listed = new Set([MANIFEST, FILES]);
  const verify = (name: string, entry: Dict): void => {
    const path = join(folder, name);
    if (!isInside(folder, path) || !isFile(path)) throw damaged(label, `it lacks the file "${name}"`);
    if (sha256Of(path) !== textOf(entry, 'chksum_sha256'))
      throw damaged(label, `"${name}" does not match its checksum`);
    listed.add(relative(folder, path));
  };
  verify(FILES, mappingAt(readMapping(folder, MANIFEST, label), 'file_manifest_file'));
  for (const { value } of entriesOf(readMapping(folder, FILES, label), 'files')) {
    if (value instanceof Dict && value.get('ftype') === 'file') verify(textOf(value, 'name') ?? '', value);
  }
  removeUnlisted(folder, '', listed);
}

function removeUnlisted(root: string, folder: string, listed: ReadonlySet<string>): void {
  for (const entry of readdirSync(join(root, folder), { withFileTypes: true })) {
    const name = join(folder, entry.name);
    if (entry.isDirectory()) removeUnlisted(root, name, listed);
    else if (entry.isFile() && !listed.has(name)) rmSync(join(root, name));
  }
}

export function sha256Of(path: string): string {
  return hash('sha256', readFileSync(path));
}

export function damaged(label: string, reason: string): RunnerError {
  return new RunnerError('bad-collection', `${label} cannot be installed: ${reason}`);
}

function readMapping(folder: string, name: string, label: string): Dict {
  const data = readYaml(join(folder, name), `${label}/${name}`);
  if (data instanceof Dict) return data;
  throw damaged(label, `its ${name} is not a mapping`);
}

function mappingAt(owner: Dict, key: string): Dict {
  const value = owner.get(key);
  return value instanceof Dict ? value : new Dict();
}
