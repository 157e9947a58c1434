#!/usr/bin/env node
// The `runner` command. It loads the bundle, and the libraries that most runs need, through the code cache.
import { createRequire } from 'node:module';
import { dirname, isAbsolute, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { remember } from '../values/remember.ts';
import { CodeCache } from './code-cache.ts';
import { linkLibrary } from './link-library.ts';
import { tuneV8 } from './tune-v8.ts';

/** Set by the build: the names by which the bundle requires each library that is linked. */
declare const LINKED_LIBRARIES: Readonly<Record<string, readonly string[]>>;

const bundle = fileURLToPath(new URL('main.cjs', import.meta.url));
const { XDG_CACHE_HOME = '', HOME = '' } = process.env;
const cacheHome = isAbsolute(XDG_CACHE_HOME) ? XDG_CACHE_HOME : join(HOME, '.cache');
const cacheName = `${process.version}${bundle.replaceAll('/', '-').slice(-200)}.v8`;

tuneV8();
const cache = new CodeCache(join(cacheHome, 'playbook-runner', cacheName));
process.once('exit', () => cache.save());

const linked = new Map<string, (name: string) => unknown>();
const nodeRequire = createRequire(bundle);

function requireFromBundle(name: string): unknown {
  const library = name.split('/')[0]!;
  const entries = LINKED_LIBRARIES[library];
  return entries
    ? remember(linked, library, () => linkLibrary(library, entries, bundle, cache))(name)
    : nodeRequire(name);
}

const start = cache.evaluate(bundle, (read) => read(bundle)) as (require: unknown, folder: string, url: string) => void;
start(requireFromBundle, dirname(bundle), import.meta.url);
