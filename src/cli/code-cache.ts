// Scripts with V8's compiled code from earlier runs, which halves the time to start. Node 20 keeps none by itself.
import { fstatSync, openSync, readFileSync, statSync } from 'node:fs';
import { dirname, isAbsolute } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { Script } from 'node:vm';
import { crc32 } from 'node:zlib';
import { makeLocalFolder } from '../config/folders.ts';
import { replaceFile } from '../config/replace.ts';

const FORMAT_VERSION = 2;
/** A run of this length does not notice the 20 ms that gathering the compiled code takes. */
const LONG_RUN_MS = 5000;

interface Entry {
  readonly source: string;
  /** The change time of each file that the source was made from, by path. */
  readonly inputs: Map<string, number | undefined>;
  code?: Buffer | undefined;
}

interface Contents {
  /** How long the run took that saved the cache. */
  readonly milliseconds: number;
  readonly entries: Map<string, Entry>;
}

export class CodeCache {
  private readonly contents: Contents;
  private readonly scripts = new Map<Entry, Script>();

  constructor(private readonly file: string) {
    this.contents = readCache(file) ?? { milliseconds: 0, entries: new Map() };
  }

  /** Evaluates a script. `build` gives its source, and is called again only when a file that it read has changed. */
  evaluate(name: string, build: (read: (path: string) => string) => string): unknown {
    let entry = this.contents.entries.get(name);
    if (!entry || [...entry.inputs].some(([path, time]) => changeTime(path) !== time)) {
      const inputs: Entry['inputs'] = new Map();
      entry = { inputs, source: build((path) => (inputs.set(path, changeTime(path)), readFileSync(path, 'utf8'))) };
      this.contents.entries.set(name, entry);
    }
    const script = new Script(entry.source, { filename: name, cachedData: entry.code });
    if (script.cachedDataRejected) entry.code = undefined;
    this.scripts.set(entry, script);
    return script.runInThisContext();
  }

  /** Saves after a run that compiled a new script, or took twice as long as the last to save and so used new functions. */
  save(): void {
    const milliseconds = Math.round(process.uptime() * 1000);
    const isLong = milliseconds >= Math.min(2 * this.contents.milliseconds, LONG_RUN_MS);
    if (!isAbsolute(this.file) || (!isLong && [...this.scripts.keys()].every(({ code }) => code))) return;
    for (const [entry, script] of this.scripts) {
      const code = script.createCachedData();
      // In a long run V8 drops the code that has not been used for a while.
      if (code.length > (entry.code?.length ?? 0)) entry.code = code;
    }
    const body = serialize({ ...this.contents, milliseconds });
    try {
      makeLocalFolder(dirname(this.file), 0o700);
      replaceFile(this.file, Buffer.concat([headerOf(body), body]));
    } catch {
      // Without the cache the next run only starts more slowly.
    }
  }
}

function changeTime(path: string): number | undefined {
  return statSync(path, { throwIfNoEntry: false })?.ctimeMs;
}

/** The header has a checksum, because V8 would run damaged code and crash. */
function headerOf(body: Buffer): Buffer {
  return Buffer.from(`${FORMAT_VERSION} ${crc32(body)}\n`);
}

function readCache(file: string): Contents | undefined {
  try {
    const descriptor = openSync(file, 'r');
    // The file holds code, and under sudo the home folder may be another user's.
    if (!isAbsolute(file) || fstatSync(descriptor).uid !== process.getuid?.()) return undefined;
    const saved = readFileSync(descriptor);
    const start = saved.indexOf('\n') + 1;
    const body = saved.subarray(start);
    return headerOf(body).equals(saved.subarray(0, start)) ? (deserialize(body) as Contents) : undefined;
  } catch {
    return undefined;
  }
}
