// requirements.yml, and the lists of dependencies that roles write in the same way.
import { existsSync } from 'node:fs';
import type { Warn } from '../errors/error.ts';
import type { Span } from '../errors/source.ts';
import { didYouMean } from '../errors/suggest.ts';
import { expandHome, isFile } from '../files/search.ts';
import { keySpan } from '../values/positions.ts';
import { toText } from '../values/print.ts';
import { Dict, MAX_NESTING, type Value } from '../values/value.ts';
import { entriesOf, invalid, readYaml, textOf, type ListEntry } from './fields.ts';

export interface RoleRequirement {
  /** Its folder under the roles path. */
  readonly name: string;
  readonly kind: 'galaxy' | 'git' | 'archive';
  /** A Galaxy name, a URL or a path. */
  readonly source: string;
  readonly version: string | undefined;
  readonly at: Span | undefined;
}

export interface CollectionRequirement {
  readonly kind: 'galaxy' | 'git' | 'archive' | 'folder';
  /** A Galaxy name, a URL or a path. */
  readonly source: string;
  /** A range of versions, or for git a branch, tag or commit. */
  readonly version: string | undefined;
  /** The name or URL of the one Galaxy server to ask. */
  readonly server: string | undefined;
  readonly at: Span | undefined;
}

export interface Requirements {
  readonly roles: readonly RoleRequirement[];
  readonly collections: readonly CollectionRequirement[];
}

export const COLLECTION_NAME = /^[a-z_]\w*\.[a-z_]\w*$/i;

const ROLE_KEYS = ['name', 'role', 'src', 'scm', 'version', 'include'];
const COLLECTION_KEYS = ['name', 'version', 'source', 'type', 'signatures'];
const COLLECTION_KINDS = new Map<string, CollectionRequirement['kind']>([
  ['galaxy', 'galaxy'],
  ['git', 'git'],
  ['url', 'archive'],
  ['file', 'archive'],
  ['dir', 'folder'],
  ['subdirs', 'folder'],
]);

export function readRequirements(path: string, warn: Warn, depth = 0): Requirements {
  const data = readYaml(path);
  if (data === null) throw invalid(`${path} lists nothing to install`, undefined);
  const file = data instanceof Dict ? data : Dict.of({ roles: data });
  for (const key of file.keys()) {
    if (key === 'roles' || key === 'collections') continue;
    throw invalid(`"${toText(key)}" is neither "roles" nor "collections"`, keySpan(file, key));
  }
  const roles = entriesOf(file, 'roles').flatMap((entry) => {
    warnOfUnknownKeys(entry, ROLE_KEYS, warn);
    const included = entry.value instanceof Dict ? textOf(entry.value, 'include') : undefined;
    if (included === undefined) return [roleRequirement(entry)];
    if (depth === MAX_NESTING) throw invalid(`${included} includes itself`, entry.at);
    const inner = readRequirements(included, warn, depth + 1);
    if (inner.collections.length > 0)
      throw invalid(`${included} lists collections, but only roles can be included`, entry.at);
    return inner.roles;
  });
  const collections = entriesOf(file, 'collections').map((entry) => {
    warnOfUnknownKeys(entry, COLLECTION_KEYS, warn);
    return collectionRequirement(entry);
  });
  return { roles, collections };
}

export function roleRequirement({ value, at }: ListEntry): RoleRequirement {
  const fields = value instanceof Dict ? value : roleFields(value, at);
  const given = textOf(fields, 'role') ?? textOf(fields, 'name');
  const src = textOf(fields, 'src') ?? given;
  if (src === undefined) throw invalid('this role has neither "src" nor "name"', at);
  const [, prefix, source = src] = /^(git|hg)\+(.*)/s.exec(src) ?? [];
  const onGitHub = /^https?:\/\/([^/]*@)?github\.com\//.test(source) && !source.endsWith('.tar.gz');
  const scm = prefix ?? textOf(fields, 'scm') ?? (onGitHub || source.startsWith('git@') ? 'git' : undefined);
  if (scm !== undefined && scm !== 'git')
    throw invalid(`roles cannot come from "${scm}"`, at, 'Use git or an archive.');
  const isArchive = source.includes('://') || /\.(tar|tgz|tar\.\w+)$/.test(source) || isFile(expandHome(source));
  const kind = scm ? 'git' : isArchive ? 'archive' : 'galaxy';
  const isNamed = kind === 'galaxy' || (given !== undefined && given !== src);
  const name = isNamed ? (given ?? source) : nameInLocation(source);
  return { name, kind, source, version: textOf(fields, 'version'), at };
}

function roleFields(value: Value, at: Span | undefined): Dict {
  const [src, version, name, more] = typeof value === 'string' ? value.split(',').map((part) => part.trim()) : [];
  if (!src || more !== undefined) throw invalid('a role is a mapping, or "source[,version[,name]]"', at);
  return Dict.of({ src, version, name });
}

function nameInLocation(location: string): string {
  const last = location
    .replace(/\/*(\?.*)?$/s, '')
    .split(/[/:]/)
    .at(-1)!;
  return last.replace(/\.(git|tar|tgz|tar\.gz)$/, '');
}

export function collectionRequirement({ value, at }: ListEntry): CollectionRequirement {
  const fields = value instanceof Dict ? value : collectionFields(value, at);
  const [name, source, type, version] = ['name', 'source', 'type', 'version'].map((key) => textOf(fields, key));
  if (entriesOf(fields, 'signatures').length > 0) {
    throw invalid('runner cannot verify signatures', at, 'Install this collection with ansible-galaxy.');
  }
  const named = name ?? source;
  if (named === undefined) throw invalid('this collection has no "name"', at);
  const kind = type === undefined ? kindOfLocation(named) : COLLECTION_KINDS.get(type);
  if (type !== undefined && !kind) {
    throw invalid(`there is no type "${type}"`, at, `The types are: ${[...COLLECTION_KINDS.keys()].join(', ')}.`);
  }
  if (!kind || (kind === 'galaxy' && !COLLECTION_NAME.test(named))) {
    throw invalid(
      `"${named}" is not a collection's name, a URL or a path that exists`,
      at,
      'A name is namespace.name.',
    );
  }
  if (kind === 'galaxy') return { kind, source: named, version, server: source, at };
  const location = COLLECTION_NAME.test(named) ? (source ?? named) : named;
  if (kind !== 'git') return { kind, source: location, version, server: undefined, at };
  const [repository = '', reference = version] = location.replace(/^git\+/, '').split(',');
  return { kind, source: repository, version: reference === '*' ? undefined : reference, server: undefined, at };
}

function collectionFields(value: Value, at: Span | undefined): Dict {
  if (typeof value !== 'string') throw invalid('a collection is a mapping or a name', at);
  const [, name = value, version] = /^(\w+\.\w+)(?::|(?=[<>=!]))([^/]+)$/.exec(value) ?? [];
  return Dict.of({ name, version });
}

function kindOfLocation(location: string): CollectionRequirement['kind'] | undefined {
  if (COLLECTION_NAME.test(location)) return 'galaxy';
  if (/^git[+@]/.test(location)) return 'git';
  if (location.includes('://') || isFile(expandHome(location))) return 'archive';
  return existsSync(expandHome(location)) ? 'folder' : undefined;
}

function warnOfUnknownKeys({ value }: ListEntry, known: readonly string[], warn: Warn): void {
  if (!(value instanceof Dict)) return;
  for (const key of value.keys().map(toText)) {
    if (known.includes(key)) continue;
    warn({
      code: 'unknown-key',
      message: `"${key}" means nothing here`,
      at: keySpan(value, key),
      hint: didYouMean(key, known),
    });
  }
}
