// Turns a collection's source folder into what its archive would unpack to.
import {
  chmodSync,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import type { Warn } from '../../errors/error.ts';
import { isFile } from '../../files/search.ts';
import { fnmatch } from '../../text/glob.ts';
import { toJson } from '../../values/json.ts';
import { toText } from '../../values/print.ts';
import { Dict, type Value } from '../../values/value.ts';
import { isInside } from '../archive.ts';
import {
  damaged,
  describeCollection,
  FILES,
  GALAXY_FILE,
  MANIFEST,
  sha256Of,
  type CollectionMetadata,
} from './manifest.ts';

const IGNORED_PATHS = [GALAXY_FILE, 'galaxy.yaml', MANIFEST, FILES, '.git', '*.pyc', '*.retry', 'tests/output'];
const IGNORED_FOLDERS = ['CVS', '.bzr', '.hg', '.git', '.svn', '__pycache__', '.tox'];
const LIST_FIELDS = ['authors', 'tags', 'license'];
const TEXT_FIELDS = ['readme', 'description', 'license_file', 'repository', 'documentation', 'homepage', 'issues'];

export function buildCollection(source: string, into: string, label: string, warn: Warn): void {
  const description = describeCollection(source, label);
  if (isFile(join(source, MANIFEST))) {
    copyTree(realpathSync(source), into, [], label);
    return;
  }
  const { fields, name } = description;
  if (fields.get('manifest') instanceof Dict) {
    warn({
      code: 'manifest-ignored',
      message: `the "manifest" of ${name} is not applied, so all its files are installed`,
    });
  }
  const ignored = [
    ...IGNORED_PATHS,
    `${name.replace('.', '-')}-*.tar.gz`,
    ...listOf(fields.get('build_ignore')).map(toText),
  ];
  const names = copyTree(realpathSync(source), into, ignored, label);
  // A link may lead to something that was left out.
  const files = ['.', ...names].filter((file) => existsSync(join(into, file))).map((file) => fileEntry(into, file));
  writeJson(join(into, FILES), Dict.of({ files, format: 1n }));
  const manifest = { collection_info: infoOf(description), file_manifest_file: fileEntry(into, FILES), format: 1n };
  writeJson(join(into, MANIFEST), Dict.of(manifest));
}

/** Copies a source tree, and returns the relative names of what it copied. */
function copyTree(source: string, into: string, ignored: readonly string[], label: string): string[] {
  const copied: string[] = [];
  // The collections folder may be inside the source.
  const stagingArea = dirname(realpathSync(into));
  const copy = (name: string): void => {
    const [from, to] = [join(source, name), join(into, name)];
    const stats = lstatSync(from);
    if (ignored.some((pattern) => fnmatch(name, pattern)) || from === dirname(stagingArea)) return;
    if (stats.isDirectory() && IGNORED_FOLDERS.includes(basename(name))) return;
    copied.push(name);
    if (stats.isDirectory()) {
      mkdirSync(to);
      for (const child of readdirSync(from).sort()) copy(join(name, child));
    } else if (stats.isFile()) {
      copyFileSync(from, to);
      chmodSync(to, stats.mode & 0o100 ? 0o755 : 0o644);
    } else if (stats.isSymbolicLink() && existsSync(from) && isInside(source, realpathSync(from))) {
      symlinkSync(relative(dirname(from), realpathSync(from)) || '.', to);
    } else {
      throw damaged(label, `"${name}" is not a file, a folder or a link to one inside it`);
    }
  };
  for (const name of readdirSync(source).sort()) copy(name);
  return copied;
}

function fileEntry(folder: string, name: string): Dict {
  const isFolder = statSync(join(folder, name)).isDirectory();
  return Dict.of({
    name,
    ftype: isFolder ? 'dir' : 'file',
    chksum_type: isFolder ? null : 'sha256',
    chksum_sha256: isFolder ? null : sha256Of(join(folder, name)),
    format: 1n,
  });
}

function infoOf({ name: fullName, version, dependencies, fields }: CollectionMetadata): Dict {
  const [namespace, name] = fullName.split('.');
  const info = Dict.of({ namespace, name, version, dependencies: new Dict(dependencies) });
  for (const key of LIST_FIELDS) info.set(key, listOf(fields.get(key)));
  for (const key of TEXT_FIELDS) info.set(key, fields.get(key) ?? null);
  return info;
}

function listOf(value: Value = null): Value[] {
  return Array.isArray(value) ? value : value === null ? [] : [value];
}

function writeJson(path: string, value: Value): void {
  writeFileSync(path, toJson(value, { indent: ' ' }));
}
