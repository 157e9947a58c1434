// File names. Those that look at files or the environment look at the controller's.
import { posix } from 'node:path';
import { isFile } from '../../files/search.ts';
import { glob } from '../../text/glob.ts';
import {
  baseName,
  directoryName,
  expandUser,
  expandVariables,
  normalizePath,
  realPath,
  splitExtension,
} from '../../text/paths.ts';
import { tuple, type Value } from '../../values/value.ts';
import type { Filter } from '../plugins.ts';
import { valueError } from '../python/errors.ts';
import { expectList, expectText, optionalText } from '../python/expect.ts';
import { asText, like } from '../python/objects.ts';
import { arithmetic } from '../python/operators.ts';
import { remembered } from '../remembered.ts';
import { type Filters, onText, simple, withArguments } from './define.ts';

function commonPath(paths: string[]): string {
  const roots = new Set(paths.map((path) => (path.startsWith('/') ? '/' : '')));
  if (roots.size !== 1) throw valueError('give one or more paths, either all absolute or all relative');
  const [first = [], ...others] = paths.map((path) => path.split('/').filter((step) => step !== '' && step !== '.'));
  const parting = first.findIndex((step, index) => others.some((steps) => steps[index] !== step));
  return [...roots].join('') + first.slice(0, parting === -1 ? undefined : parting).join('/');
}

/** The drive is `C:` or `\\server\share`. */
function splitDrive(path: string): [drive: string, rest: string] {
  const drive = /^(?:[\\/]{2}(?:\?[\\/]UNC[\\/])?[^\\/]*(?:[\\/][^\\/]*)?|[^\\/]:)?/iu.exec(path)![0];
  return [drive, path.slice(drive.length)];
}

function splitWindowsPath(path: string): [folder: string, name: string] {
  const [drive, rest] = splitDrive(path);
  const cut = Math.max(rest.lastIndexOf('/'), rest.lastIndexOf('\\')) + 1;
  return [drive + rest.slice(0, cut).replace(/(?<=^.|[^\\/])[\\/]+$/s, ''), rest.slice(cut)];
}

/** For a function that cuts its result out of the path, which in Python keeps the mark of `safe` or `escape`. */
function keepingMark(change: (path: string) => string): Filter {
  return simple((input) => like(input, change(expectText(input))));
}

/** As Python's `+`, which escapes what it joins to marked text. */
function joinMarked(path: Value, part: Value): Value {
  const [start, end] = [expectText(path), expectText(part)];
  if (end.startsWith('/') || start === '') return part;
  return arithmetic('+', path, start.endsWith('/') ? part : arithmetic('+', '/', part));
}

export const pathFilters: Filters = {
  basename: keepingMark(baseName),
  dirname: keepingMark(directoryName),
  normpath: onText(normalizePath),
  expanduser: keepingMark(expandUser),
  expandvars: simple((input) => {
    const path = expectText(input);
    return path.includes('$') ? expandVariables(path) : like(input, path);
  }),
  splitext: simple((input) => tuple(splitExtension(expectText(input)).map((part) => like(input, part)))),
  ...remembered({
    realpath: simple((input) => (expectText(input) ? like(input, realPath(expectText(input))) : realPath(''))),
    fileglob: onText((pattern) => glob(pattern).filter(isFile)),
  }),
  commonpath: simple((input) => commonPath(expectList(input).map(expectText))),

  path_join: simple((input) => {
    const parts = asText(input) === undefined ? expectList(input) : [input];
    if (parts.length === 0) throw valueError('there is nothing to join');
    return parts.reduce(joinMarked, '');
  }),

  relpath: withArguments({ start: null }, (input, { start }) => {
    if (input === '') throw valueError('the path is empty');
    return posix.relative(optionalText(start) ?? '.', expectText(input)) || '.';
  }),

  win_basename: keepingMark((path) => splitWindowsPath(path)[1]),
  win_dirname: keepingMark((path) => splitWindowsPath(path)[0]),
  win_splitdrive: simple((input) => {
    const [drive, rest] = splitDrive(expectText(input));
    return tuple([drive && like(input, drive), like(input, rest)]);
  }),
};
