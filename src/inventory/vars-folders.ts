// The files in group_vars and host_vars folders.
import { readdirSync } from 'node:fs';
import { extname, join } from 'node:path';
import { messageOf, ParseError, RunnerError, type Warn } from '../errors/error.ts';
import type { FileReader } from '../files/reader.ts';
import { isFile, isFolder } from '../files/search.ts';
import { compareText } from '../values/compare.ts';
import { typeName } from '../values/print.ts';
import { Dict } from '../values/value.ts';
import type { Layer } from './layer.ts';

export type VarsKind = 'group_vars' | 'host_vars';

interface Listing {
  readonly entries: ReadonlySet<string>;
  /** By the name of a host or group. */
  readonly layers: Map<string, Layer[]>;
}

/** Each folder is listed once, and a file is read only when its host or group is asked about. */
export class VarsFolders {
  private readonly listings = new Map<string, Listing>();

  constructor(
    private readonly files: FileReader,
    private readonly extensions: readonly string[],
    private readonly warn: Warn,
  ) {}

  layers(base: string, kind: VarsKind, name: string): readonly Layer[] {
    const folder = `${base}/${kind}`;
    const listing = this.listing(folder);
    if (listing.entries.size === 0) return [];
    let layers = listing.layers.get(name);
    if (!layers) {
      const origin = `${kind} of ${name}`;
      layers = this.pathsFor(folder, listing, name).flatMap((path) => this.read(path, origin));
      listing.layers.set(name, layers);
    }
    return layers;
  }

  private listing(folder: string): Listing {
    let listing = this.listings.get(folder);
    if (!listing) {
      listing = { entries: new Set(isFolder(folder) ? listFolder(folder) : []), layers: new Map() };
      this.listings.set(folder, listing);
    }
    return listing;
  }

  private pathsFor(folder: string, { entries }: Listing, name: string): string[] {
    const spellings = ['', ...this.extensions].map((extension) => name + extension);
    const [used, ...shadowed] = spellings.filter((entry) => entries.has(entry)).map((entry) => join(folder, entry));
    for (const path of shadowed) {
      const hint = `To use both, move them into a folder named ${name}.`;
      this.warn({ code: 'shadowed-vars', message: `${path} is not read, because ${used} exists`, hint });
    }
    if (used === undefined) return [];
    return isFolder(used) ? this.filesUnder(used) : [used];
  }

  private filesUnder(folder: string): string[] {
    const entries = listFolder(folder).filter((entry) => !entry.startsWith('.') && !entry.endsWith('~'));
    return entries.flatMap((entry) => {
      const [path, extension] = [join(folder, entry), extname(entry)];
      if (isFile(path)) return extension === '' || this.extensions.includes(extension) ? [path] : [];
      return extension === '' && isFolder(path) ? this.filesUnder(path) : [];
    });
  }

  private read(path: string, origin: string): Layer[] {
    const values = this.files.data(path);
    if (values instanceof Dict) return values.size > 0 ? [{ origin, values }] : [];
    if (values === null || (Array.isArray(values) && values.length === 0)) return [];
    const file = this.files.source(path);
    const start = Math.max(0, file.text.search(/^(?!---)[^#\s]/m));
    throw new ParseError('invalid-vars', `a file of variables must be a mapping, but this is a ${typeName(values)}`, {
      at: { file, start, end: start + 1 },
      hint: 'Write each variable as "name: value", not as "name=value" or in a list.',
    });
  }
}

/** The names in a folder, sorted. */
export function listFolder(folder: string): string[] {
  try {
    return readdirSync(folder).sort(compareText);
  } catch (error) {
    throw new RunnerError('file-unreadable', `cannot list ${folder}: ${messageOf(error)}`);
  }
}
