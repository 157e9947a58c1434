import { statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { checkLength, READ_LIMITS, readBytes } from '../config/read.ts';
import type { Settings } from '../config/settings.ts';
import { unreadable } from '../config/unreadable.ts';
import { ParseError, withPosition, type Problem, type Warn } from '../errors/error.ts';
import type { SourceFile, Span } from '../errors/source.ts';
import { decodeFile } from '../text/utf8.ts';
import type { Secrets } from '../values/secrets.ts';
import type { Value } from '../values/value.ts';
import { parseYaml } from '../values/yaml/load.ts';
import { isVault } from '../vault/cipher.ts';
import type { Keyring } from '../vault/keyring.ts';
import type { FileReader } from './reader.ts';

export interface ProjectFilesOptions {
  readonly keyring: Keyring;
  readonly secrets: Secrets;
  readonly warn: Warn;
  /** For `duplicate_dict_key`. */
  readonly settings?: Settings | undefined;
  readonly onRead?: ((path: string, bytes: Buffer) => void) | undefined;
}

interface Entry {
  readonly source: SourceFile;
  /** Tells whether the file has changed. Undefined while it is so new that a change might not move its times. */
  stamp: string | undefined;
  data?: Value;
}

/** The coarsest clock that a file system keeps times by, in milliseconds. */
const TIME_GRAIN = 2000;

export class ProjectFiles implements FileReader {
  /** Where whatever a vault yields is recorded. */
  readonly secrets: Secrets;
  private readonly entries = new Map<string, Entry>();

  constructor(private readonly options: ProjectFilesOptions) {
    this.secrets = options.secrets;
  }

  bytes(path: string, limit: number = READ_LIMITS.lookup): Buffer {
    const { bytes, secret } = this.read(path, limit);
    if (secret) this.secrets.addVaulted(bytes.toString(), basename(path));
    return bytes;
  }

  source(path: string): SourceFile {
    const { source } = this.entry(resolve(path));
    if (source.secret) this.secrets.addVaulted(source.text, basename(path));
    return source;
  }

  data(path: string): Value {
    const entry = this.entry(resolve(path));
    if (entry.data === undefined) entry.data = this.parse(entry.source);
    return entry.data;
  }

  /** Reads the author's YAML or JSON from somewhere other than a file, such as an option or a script's output. */
  parse(source: SourceFile): Value {
    const data = parseYaml(source, {
      authored: true,
      warn: (warning) => this.warn(warning),
      openVault: (envelope, at) => this.openValue(envelope, at),
    });
    if (source.secret) this.secrets.addDistinctive(data);
    return data;
  }

  private entry(path: string): Entry {
    const known = this.entries.get(path);
    const stamp = reading(path, stampOf);
    if (stamp !== undefined && known?.stamp === stamp) return known;
    const { bytes, secret } = this.read(path, READ_LIMITS.source);
    const text = decodeFile(bytes, path);
    const unchanged = known?.source.text === text && known.source.secret === secret;
    const entry = unchanged ? known : { source: { path, text, secret }, stamp };
    entry.stamp = stamp;
    this.entries.set(path, entry);
    return entry;
  }

  private read(path: string, limit: number): { bytes: Buffer; secret: boolean } {
    const bytes = readBytes(path, limit);
    this.options.onRead?.(path, bytes);
    if (!isVault(bytes)) return { bytes, secret: false };
    checkLength(bytes.length, READ_LIMITS.vault, path);
    return { bytes: this.options.keyring.open(bytes.toString(), path).plain, secret: true };
  }

  private openValue(envelope: string, at: Span): () => string {
    const text = withPosition(at, () => this.options.keyring.open(envelope, 'this value')).plain.toString();
    // The value's key is what stands before it on its line.
    const key = at.file.text.slice(at.file.text.lastIndexOf('\n', at.start) + 1, at.start);
    return () => {
      this.secrets.addVaulted(text, key);
      return text;
    };
  }

  private warn(warning: Problem): void {
    const policy = warning.code === 'duplicate-key' ? this.options.settings?.get('DUPLICATE_YAML_DICT_KEY') : 'warn';
    if (policy === 'error') throw new ParseError(warning.code, 'this key is given twice', { at: warning.at });
    if (policy !== 'ignore') this.options.warn(warning);
  }
}

function stampOf(path: string): string | undefined {
  const stats = statSync(path);
  // A pipe can be read only once.
  if (stats.isFIFO() || stats.isSocket()) return 'stream';
  // Files under /proc have no size, and change without their times doing so.
  if (stats.size === 0 || Date.now() - stats.ctimeMs < TIME_GRAIN) return undefined;
  return `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
}

function reading<Result>(path: string, read: (path: string) => Result): Result {
  try {
    return read(path);
  } catch (error) {
    throw unreadable(path, error);
  }
}
