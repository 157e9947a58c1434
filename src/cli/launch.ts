#!/usr/bin/env node
// The `runner` command. It runs the bundle with V8's compiled code from earlier runs, which halves the time to start.
// Node does the same by itself from release 22 on, but not for Node 20.
import { fstatSync, mkdirSync, openSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, isAbsolute, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Script } from 'node:vm';
import { replaceFile } from '../config/replace.ts';
import { tuneV8 } from './tune-v8.ts';

/** A digest of the bundle. V8 itself checks only the length of the source. */
declare const BUILD_ID: string;

/** Gathering the compiled code takes about 15 ms, so once there is a cache only runs too long to notice that do it. */
const LONG_RUN_SECONDS = 2;
const RESAVE_AFTER_GROWTH = 1.03;

const bundle = fileURLToPath(new URL('main.cjs', import.meta.url));
const { XDG_CACHE_HOME = '', HOME = '' } = process.env;
const cacheHome = isAbsolute(XDG_CACHE_HOME) ? XDG_CACHE_HOME : join(HOME, '.cache');
const cacheFile = join(cacheHome, 'playbook-runner', `${process.version}${bundle.replaceAll('/', '-').slice(-200)}.v8`);

function readCache(): Buffer | undefined {
  try {
    const descriptor = openSync(cacheFile, 'r');
    // This is code, and under sudo the home folder may be another user's.
    if (!isAbsolute(cacheFile) || fstatSync(descriptor).uid !== process.getuid?.()) return undefined;
    const saved = readFileSync(descriptor);
    return saved.toString('latin1', 0, BUILD_ID.length) === BUILD_ID ? saved.subarray(BUILD_ID.length) : undefined;
  } catch {
    return undefined;
  }
}

/** Each run adds the functions that it was the first to use. */
function saveCache(script: Script, knownSize: number): void {
  if ((knownSize > 0 && process.uptime() < LONG_RUN_SECONDS) || !isAbsolute(cacheFile)) return;
  const compiled = script.createCachedData();
  if (compiled.length < knownSize * RESAVE_AFTER_GROWTH) return;
  try {
    mkdirSync(dirname(cacheFile), { recursive: true, mode: 0o700 });
    replaceFile(cacheFile, Buffer.concat([Buffer.from(BUILD_ID), compiled]), { flush: true });
  } catch {
    // Without the cache the next run only starts more slowly.
  }
}

tuneV8();
const cachedData = readCache();
const script = new Script(readFileSync(bundle, 'utf8'), { filename: bundle, cachedData });
process.once('exit', () => saveCache(script, script.cachedDataRejected ? 0 : (cachedData?.length ?? 0)));
const start = script.runInThisContext() as (require: NodeJS.Require, folder: string, url: string) => void;
start(createRequire(bundle), dirname(bundle), import.meta.url);
