// Loads the project's own TypeScript and JavaScript, with no build step and nothing installed beside it.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type * as JitiLibrary from 'jiti';
import { messageOf, RunnerError } from '../errors/error.ts';
import type { Span } from '../errors/source.ts';
import type { FileReader } from '../files/reader.ts';
import { isFolder, listFolder } from '../files/search.ts';
import * as sdk from '../sdk/index.ts';

let jiti: JitiLibrary.Jiti | undefined;

/** The code files in a folder, by their name without its extension. */
export function codeFilesIn(folder: string): Map<string, string> {
  const names = isFolder(folder) ? listFolder(folder) : [];
  const stems = names.map((name) => /^([\w-]+)\.[cm]?[jt]s$/.exec(name)).filter((match) => match !== null);
  return new Map(stems.map(([name, stem]) => [stem!, join(folder, name)]));
}

export function loadUserCode(path: string, files: FileReader): Readonly<Record<string, unknown>> {
  try {
    return importUserCode(path);
  } catch (error) {
    throw notLoaded(path, error, files);
  }
}

/** A file's exports. */
export function importUserCode(path: string): Readonly<Record<string, unknown>> {
  if (!jiti) {
    const { createJiti } = createRequire(import.meta.url)('jiti') as typeof JitiLibrary;
    // jiti's file cache is off: it would be in a shared temporary folder, where another user could plant code.
    jiti = createJiti(import.meta.url, {
      fsCache: false,
      interopDefault: false,
      virtualModules: { 'playbook-runner': sdk },
    });
  }
  return jiti(path) as Record<string, unknown>;
}

export function notLoaded(path: string, error: unknown, files: FileReader): RunnerError {
  const at = spanOfError(error, path, files);
  return new RunnerError('bad-code', `${path} could not be loaded: ${messageOf(error).split('\n')[0]}`, { at });
}

/** The place in a user's file that an exception's stack or message points at. */
export function spanOfError(error: unknown, path: string, files: FileReader): Span | undefined {
  const trace = error instanceof Error ? `${error.message}\n${error.stack}` : '';
  const line = Number(/^:(\d+)/.exec(trace.split(path)[1] ?? '')?.[1]);
  if (!line) return undefined;
  const file = files.source(path);
  const lines = file.text.split('\n');
  const start = lines.slice(0, line - 1).reduce((offset, text) => offset + text.length + 1, 0);
  const text = lines[line - 1] ?? '';
  return { file, start: start + text.length - text.trimStart().length, end: start + text.trimEnd().length };
}
