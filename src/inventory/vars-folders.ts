// The files in group_vars and host_vars folders.
import { join } from 'node:path';
import type { Warn } from '../errors/error.ts';
import type { FileReader } from '../files/reader.ts';
import { isFolder, listFolder } from '../files/search.ts';
import { readVariableFile, variableFilesIn } from '../files/variable-files.ts';
import { remember } from '../values/remember.ts';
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
    return remember(listing.layers, name, () =>
      this.pathsFor(folder, listing, name).flatMap((path) => this.read(path, `${kind} of ${name}`)),
    );
  }

  private listing(folder: string): Listing {
    return remember(this.listings, folder, () => ({
      entries: new Set(isFolder(folder) ? listFolder(folder) : []),
      layers: new Map(),
    }));
  }

  private pathsFor(folder: string, { entries }: Listing, name: string): string[] {
    const spellings = ['', ...this.extensions].map((extension) => name + extension);
    const [used, ...shadowed] = spellings.filter((entry) => entries.has(entry)).map((entry) => join(folder, entry));
    for (const path of shadowed) {
      const hint = `To use both, move them into a folder named ${name}.`;
      this.warn({ code: 'shadowed-vars', message: `${path} is not read, because ${used} exists`, hint });
    }
    if (used === undefined) return [];
    return isFolder(used) ? variableFilesIn(used, this.extensions) : [used];
  }

  private read(path: string, origin: string): Layer[] {
    const values = readVariableFile(this.files, path);
    return values.size > 0 ? [{ origin, values }] : [];
  }
}
