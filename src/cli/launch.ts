#!/usr/bin/env node
// The `runner` command. It runs the bundle with V8's compiled code from earlier runs, which halves the time to start.
// Node does the same by itself from release 22 on, but not for Node 20.
import { fstatSync, openSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, isAbsolute, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Script } from 'node:vm';
import { crc32 } from 'node:zlib';
import { makeLocalFolder } from '../config/folders.ts';
import { replaceFile } from '../config/replace.ts';
import { tuneV8 } from './tune-v8.ts';

/** A digest of the bundle. V8 itself checks only the length of the source. */
declare const BUILD_ID: string;

/** The build, the code's checksum, and how long the run took that saved it. V8 would run damaged code, and crash. */
const HEADER = new RegExp(`^${BUILD_ID} (\\d+) (\\d+)\\n`);
/** Gathering the compiled code takes about 20 ms, which a run of this length does not notice. */
const LONG_RUN_MS = 5000;

interface Cache {
  readonly code: Buffer;
  readonly milliseconds: number;
}

const bundle = fileURLToPath(new URL('main.cjs', import.meta.url));
const { XDG_CACHE_HOME = '', HOME = '' } = process.env;
const cacheHome = isAbsolute(XDG_CACHE_HOME) ? XDG_CACHE_HOME : join(HOME, '.cache');
const cacheFile = join(cacheHome, 'playbook-runner', `${process.version}${bundle.replaceAll('/', '-').slice(-200)}.v8`);

function readCache(): Cache | undefined {
  try {
    const descriptor = openSync(cacheFile, 'r');
    // This is code, and under sudo the home folder may be another user's.
    if (!isAbsolute(cacheFile) || fstatSync(descriptor).uid !== process.getuid?.()) return undefined;
    const saved = readFileSync(descriptor);
    const [header = '', checksum, milliseconds] = HEADER.exec(saved.toString('latin1', 0, 100)) ?? [];
    const code = saved.subarray(header.length);
    return header && crc32(code) === Number(checksum) ? { code, milliseconds: Number(milliseconds) } : undefined;
  } catch {
    return undefined;
  }
}

/** Adds the functions that this run was the first to use. One that took twice as long as the last to save has many. */
function saveCache(script: Script, known: Cache | undefined): void {
  const milliseconds = Math.round(process.uptime() * 1000);
  if (milliseconds < Math.min(2 * (known?.milliseconds ?? 0), LONG_RUN_MS) || !isAbsolute(cacheFile)) return;
  const gathered = script.createCachedData();
  // In a long run V8 drops the code that has not been used for a while.
  const code = known && known.code.length > gathered.length ? known.code : gathered;
  try {
    makeLocalFolder(dirname(cacheFile), 0o700);
    replaceFile(cacheFile, Buffer.concat([Buffer.from(`${BUILD_ID} ${crc32(code)} ${milliseconds}\n`), code]));
  } catch {
    // Without the cache the next run only starts more slowly.
  }
}

tuneV8();
const cache = readCache();
const script = new Script(readFileSync(bundle, 'utf8'), { filename: bundle, cachedData: cache?.code });
process.once('exit', () => saveCache(script, script.cachedDataRejected ? undefined : cache));
const start = script.runInThisContext() as (require: NodeJS.Require, folder: string, url: string) => void;
start(createRequire(bundle), dirname(bundle), import.meta.url);
