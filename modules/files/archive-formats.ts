// The commands that print an archive.
import { encodeText, fail, sh, type Account, type Script } from 'playbook-runner';
import { asOperand } from './shared/paths.ts';

const COMPRESSORS = { gz: sh`gzip -9`, bz2: sh`bzip2`, xz: sh`xz` };
const TAR_OPTIONS = { gz: '-z', bz2: '-j', xz: '-J', tar: undefined };

export function packCommand(
  { tools }: Account,
  format: keyof typeof TAR_OPTIONS | 'zip',
  isBundle: boolean,
  root: string,
  paths: readonly string[],
): { command: Script; stdin?: Buffer } {
  // gzip reads from a pipe, so that it stores no time and packing again gives the same bytes.
  if (!isBundle && format !== 'zip' && format !== 'tar')
    return { command: sh.pipe(sh`cat ${asOperand(paths[0] ?? '')}`, COMPRESSORS[format]) };
  const names = paths.map((path) => path.slice(root.length));
  const inRoot = (pack: Script): Script => sh`(cd ${asOperand(root)} && ${pack})`;
  const listed = (end: string): Buffer => encodeText(names.map((name) => name + end).join(''));
  if (format === 'zip') {
    if (names.some((name) => name.includes('\n'))) fail('a name with a line break cannot be packed with zip');
    return { command: inRoot(sh.pipe(sh`LC_ALL=C.UTF-8 zip -q -X -nw -fz- - -@`, sh`cat`)), stdin: listed('\n') };
  }
  const tar = sh`tar -c ${TAR_OPTIONS[format]} -f - --no-recursion`;
  // The tar of BusyBox may be built without -T, so it gets the names as arguments.
  return tools === 'busybox'
    ? { command: inRoot(sh`${tar} -- ${names}`) }
    : { command: inRoot(sh`${tar} --null -T -`), stdin: listed('\0') };
}
