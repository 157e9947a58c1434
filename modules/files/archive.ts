import {
  arg,
  decodeText,
  defineModule,
  fail,
  fileArgs,
  fnmatch,
  inspectFile,
  inspectOutput,
  planFile,
  planRemoval,
  sh,
} from 'playbook-runner';
import type { ArgsOf, Content, Fields, Reader, RemoteFile } from 'playbook-runner';
import { packCommand } from './archive-formats.ts';
import { FILE_RETURNS, planDescribed } from './shared/fields.ts';
import { absolute, foldersAmong, inside, listWhole, resourcesBelow } from './shared/paths.ts';
import { usedBy } from './shared/arguments.ts';

const specs = {
  path: arg.list(arg.path(), { required: true, doc: 'The files and folders on the host. * and ? are expanded.' }),
  dest: arg.path({ doc: "The archive. For a single file, the default is its name with the format's extension." }),
  format: arg.choice(['bz2', 'gz', 'tar', 'xz', 'zip'], { default: 'gz', doc: 'The kind of archive.' }),
  exclude_path: arg.list(arg.path(), { default: [], doc: 'Paths to take out of that list, once it is expanded.' }),
  exclusion_patterns: arg.list(arg.path(), { doc: 'Globs for members to leave out.' }),
  force_archive: arg.bool({
    default: false,
    doc: 'Put a single file into a tar archive, instead of only compressing it.',
  }),
  remove: arg.bool({ default: false, doc: 'Remove what was archived.' }),
  ...fileArgs,
};

type Args = ArgsOf<typeof specs>;

interface State {
  readonly before: RemoteFile;
  readonly content: Content | undefined;
  readonly removals: readonly RemoteFile[];
  readonly result: Fields;
}

export default defineModule({
  name: 'archive',
  summary: 'Pack files on the host into a tar or zip archive there, or compress one file.',
  args: specs,
  returns: {
    dest: 'The archive.',
    dest_state: 'absent, archive, compress, or incomplete if some paths were missing.',
    archived: 'The paths in it.',
    arcroot: 'The folder that their names are relative to.',
    missing: 'The paths that were not found.',
    expanded_paths: 'path, with its globs expanded.',
    expanded_exclude_paths: 'exclude_path, likewise.',
    ...FILE_RETURNS,
  },
  notes: [
    'The host needs tar or zip, and the program for the compression.',
    'An archive counts as unchanged if packing again gives the same bytes, so one that another program made is replaced once.',
    'remove leaves the files that exclusion_patterns kept out of the archive; Ansible deletes them with their folder.',
  ],
  example: `- community.general.archive:
    path: /srv/app/data
    dest: /var/backups/data.tar.gz`,
  async read(args, host): Promise<State> {
    const { format, owner, group, attributes } = args;
    const { expanded, excluded, sources, isBundle, dest } = await selectSources(args, host);
    const root = commonFolder(sources.map(({ path }) => path));
    const before = await inspectFile(host, dest, {
      follow: true,
      checksum: true,
      owner,
      group,
      attributes,
      uses: usedBy(args, 'content'),
    });
    // A glob may match the archive of an earlier run, which must be neither packed nor removed.
    const isDest = ({ stat }: RemoteFile): boolean =>
      stat?.inode === before.stat?.inode && stat?.device === before.stat?.device;
    const present = sources.filter((source) => source.exists && !(isBundle && isDest(source)));
    const all = (await Promise.all(present.map((source) => membersOf(host, source))))
      .flat()
      .filter((path) => path !== dest);
    const isLeftOut = (path: string): boolean =>
      (args.exclusion_patterns ?? []).some((glob) => fnmatch(format === 'zip' ? path : path.slice(root.length), glob));
    const archived = isBundle ? all.filter((path) => !isLeftOut(path)) : all;
    const packing = packCommand(await host.account(), format, isBundle, root, archived);
    const reads = (await Promise.all(present.map(({ path }) => absolute(host, path)))).flatMap(resourcesBelow);
    const content =
      present.length === 0
        ? undefined
        : await inspectOutput(host, packing.command, { stdin: packing.stdin, checksum: before.exists, reads });
    const missing = sources.filter(({ exists }) => !exists).map(({ path }) => path);
    const dest_state = stateOf(
      before,
      present.length,
      missing.length,
      isBundle || format === 'zip' || format === 'tar',
    );
    // As in Ansible, the result does not list the folders in a zip file.
    const unlisted = format === 'zip' ? await foldersAmong(host, archived) : undefined;
    const removals = args.remove ? await removable(host, present, archived, isBundle ? all.filter(isLeftOut) : []) : [];
    return {
      before,
      content,
      removals,
      result: {
        dest,
        dest_state,
        archived: archived.filter((path) => !unlisted?.has(path)),
        arcroot: root,
        missing,
        expanded_paths: expanded,
        expanded_exclude_paths: excluded,
      },
    };
  },
  plan(args, { before, content, removals, result }) {
    const own = planFile(before, { ...args, content, overwrite: true });
    return planDescribed(own, before.stat, result, [...own, ...removals.flatMap(planRemoval)]);
  },
});

interface Selection {
  /** `path` and `exclude_path`, with their globs expanded. */
  readonly expanded: readonly string[];
  readonly excluded: readonly string[];
  readonly sources: readonly RemoteFile[];
  /** Whether the sources are packed into an archive. Otherwise there is one file, which is only compressed. */
  readonly isBundle: boolean;
  readonly dest: string;
}

async function selectSources(args: Args, host: Reader): Promise<Selection> {
  const [expanded, excluded] = await Promise.all([expandAll(host, args.path), expandAll(host, args.exclude_path)]);
  const paths = [...new Set(expanded)].filter((path) => !excluded.includes(path)).sort();
  if (paths.length === 0) fail('Error, no source paths were found');
  const sources = await Promise.all(paths.map((path) => inspectFile(host, path)));
  const isBundle = args.force_archive || args.path.some(isGlob) || paths.length > 1 || sources[0]!.isFolder;
  if (isBundle && !args.dest) fail('Error, must specify "dest" for several files or a folder');
  const dest = args.dest || `${paths[0]}.${args.format}`;
  const container = args.remove && sources.find(({ isFolder, path }) => isFolder && dest.startsWith(inside(path, '')));
  if (container)
    fail('Error, created archive can not lie among the paths that remove deletes', { path: container.path });
  return { expanded, excluded, sources, isBundle, dest };
}

const isGlob = (path: string): boolean => /[*?]/.test(path);

async function expandAll(host: Reader, paths: readonly string[]): Promise<string[]> {
  const expand = async (path: string): Promise<string[]> => {
    if (!isGlob(path)) return [path];
    const parts = path.split(/([*?]|\[!?[\w.,+-]+\])/).map((part, index) => (index % 2 ? part : sh`${part}`.text));
    const { bytes } = await host.query(
      sh`for p in ${sh.raw(parts.join(''))}; do if [ -e "$p" ] || [ -L "$p" ]; then printf '%s\0' "$p"; fi; done`,
      { reads: resourcesBelow(await absolute(host, path.replace(/[^/]*[*?[].*/s, ''))) },
    );
    return decodeText(bytes)
      .split('\0')
      .filter((found) => !/(^|\/)\.{0,2}$/.test(found) || (found !== '' && path.endsWith('/')));
  };
  return (await Promise.all(paths.map(expand))).flat();
}

/** The deepest folder that holds all the paths, with its final slash. It is empty for the working folder. */
function commonFolder(paths: readonly string[]): string {
  const folderOf = (path: string): string => path.slice(0, path.lastIndexOf('/') + 1);
  let common = folderOf(paths[0]!);
  for (const path of paths) while (!path.startsWith(common)) common = folderOf(common.slice(0, -1));
  return common;
}

/** The paths that a source adds to the archive: for a folder, what it holds and not the folder itself. */
async function membersOf(host: Reader, { path, isFolder }: RemoteFile): Promise<string[]> {
  return isFolder ? (await listWhole(host, path)).map((name) => inside(path, name)) : [path];
}

function stateOf(before: RemoteFile, present: number, missing: number, isBundle: boolean): string {
  if (present > 0) return missing > 0 ? 'incomplete' : isBundle ? 'archive' : 'compress';
  if (!before.exists) return 'absent';
  return /\.(tar(\.(gz|bz2|xz))?|tgz|tbz2|zip)$/i.test(before.path) ? 'archive' : 'compress';
}

/** What `remove` deletes: the outermost paths that hold no file which was left out of the archive. */
async function removable(
  host: Reader,
  sources: readonly RemoteFile[],
  archived: readonly string[],
  leftOut: readonly string[],
): Promise<readonly RemoteFile[]> {
  if (leftOut.length === 0) return sources;
  const kept = new Set(
    leftOut.flatMap((path) => [path, ...Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index))]),
  );
  const paths = [...sources.map(({ path }) => path.replace(/\/+$/, '')), ...archived].filter((path) => !kept.has(path));
  const going = new Set(paths);
  return Promise.all(
    [...going]
      .filter((path) => !going.has(path.slice(0, path.lastIndexOf('/'))))
      .map((path) => inspectFile(host, path)),
  );
}
