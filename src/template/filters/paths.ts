// File names. Those that look at files or the environment look at the controller's.
import { posix } from 'node:path';
import { isFile } from '../../files/search.ts';
import { glob } from '../../text/glob.ts';
import {
  baseName,
  directoryName,
  expandUser,
  expandVariables,
  joinPaths,
  normalizePath,
  realPath,
  splitExtension,
} from '../../text/paths.ts';
import { tuple } from '../../values/value.ts';
import { valueError } from '../python/errors.ts';
import { expectList, expectText, optionalText } from '../python/expect.ts';
import { asText, like } from '../python/objects.ts';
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

export const pathFilters: Filters = {
  basename: simple((input) => like(input, baseName(expectText(input)))),
  dirname: simple((input) => like(input, directoryName(expectText(input)))),
  normpath: onText(normalizePath),
  expanduser: onText(expandUser),
  expandvars: onText(expandVariables),
  splitext: onText((path) => tuple(splitExtension(path))),
  ...remembered({ realpath: onText(realPath), fileglob: onText((pattern) => glob(pattern).filter(isFile)) }),
  commonpath: simple((input) => commonPath(expectList(input).map(expectText))),

  path_join: simple((input) => {
    const parts = asText(input) === undefined ? expectList(input) : [input];
    if (parts.length === 0) throw valueError('there is nothing to join');
    return joinPaths(...parts.map(expectText));
  }),

  relpath: withArguments({ start: null }, (input, { start }) => {
    if (input === '') throw valueError('the path is empty');
    return posix.relative(optionalText(start) ?? '.', expectText(input)) || '.';
  }),

  win_basename: onText((path) => splitWindowsPath(path)[1]),
  win_dirname: onText((path) => splitWindowsPath(path)[0]),
  win_splitdrive: onText((path) => tuple(splitDrive(path))),
};
