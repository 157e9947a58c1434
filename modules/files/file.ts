import {
  arg,
  defineModule,
  fail,
  fileArgs,
  parseHostTime,
  inspectFile,
  listFolder,
  planFile,
  planFolder,
  planRemoval,
  planTree,
} from 'playbook-runner';
import type { ArgsOf, Change, Fields, Plan, Reader, RemoteFile, Task, WantedFile } from 'playbook-runner';
import { planHardLink, planSymbolicLink, readLinkSource, type LinkSource } from './file-links.ts';
import { attributesOf, usedBy } from './shared/arguments.ts';
import { stateDiff } from './shared/diffs.ts';
import { FILE_RETURNS, fileFields, planDescribed, stateOf } from './shared/fields.ts';
import { foldersAmong, inside, listWhole, withoutFinalSlash } from './shared/paths.ts';

const TIME_FORMAT = '%Y%m%d%H%M.%S';

const specs = {
  path: arg.path({ required: true, aliases: ['dest', 'name'], doc: 'The file, folder or link.' }),
  state: arg.choice(['absent', 'directory', 'file', 'hard', 'link', 'touch'], {
    doc: 'What it should be; by default, what it is. file creates nothing, and touch creates an empty file.',
  }),
  src: arg.path({ doc: 'What a link leads to.' }),
  recurse: arg.bool({ default: false, doc: 'Set the attributes of all that a folder holds too.' }),
  force: arg.bool({ default: false, doc: 'Let a link replace a file or an empty folder, or lead nowhere.' }),
  follow: arg.bool({ default: true, doc: 'Set the attributes of what a link leads to, not of the link.' }),
  modification_time: arg.string({
    doc: "A time by the host's clock, now or preserve. The default is now for touch, and otherwise preserve.",
  }),
  modification_time_format: arg.string({ default: TIME_FORMAT, doc: 'How modification_time is written.' }),
  access_time: arg.string({ doc: 'Like modification_time.' }),
  access_time_format: arg.string({ default: TIME_FORMAT, doc: 'How access_time is written.' }),
  ...fileArgs,
};

type Args = ArgsOf<typeof specs>;

interface State {
  readonly state: NonNullable<Args['state']>;
  /** The path with links followed, if they are to be. */
  readonly file: RemoteFile;
  readonly wanted: Omit<WantedFile, 'content'>;
  readonly source?: LinkSource;
  /** What else is affected: all that a folder holds, or what a touched link leads to. */
  readonly below?: readonly RemoteFile[];
  /** For the diff, the paths in a folder that is to go. */
  readonly held?: Fields;
}

export default defineModule({
  name: 'file',
  summary: 'Create or remove a folder, link or empty file, and set owner, mode and times.',
  args: specs,
  returns: {
    path: 'The path.',
    dest: 'The path, for touch, link and hard.',
    src: 'What a link leads to.',
    ...FILE_RETURNS,
  },
  notes: [
    'attributes such as +i and -i report a change only when there is one.',
    'absent refuses a link that is written with a final slash. Ansible empties the folder that it leads to, and then fails.',
    'With recurse, the SELinux label _default is what the policy has for each path. Ansible gives all the label of the top folder.',
    'With follow, a hard link is made to the file that src leads to, and attributes never go to the target of a link that it replaces.',
    'touch creates the file that a link leads to, if it is missing. Ansible fails.',
  ],
  example: `- file:
    path: /srv/app/releases
    state: directory
    owner: app
    mode: '0750'`,
  async read(args, host, task): Promise<State> {
    const { path, src, follow, owner, group, attributes } = args;
    const isLink = args.state === 'link' || args.state === 'hard';
    const isSet = (time: string | undefined): boolean => time !== undefined && time !== 'preserve' && time !== 'now';
    const times = [isSet(args.access_time) && 'atime', isSet(args.modification_time) && 'mtime'] as const;
    const uses = args.state === 'absent' ? (['kind'] as const) : usedBy(args, ...times);
    const inspect = (name: string, through = false): Promise<RemoteFile> =>
      inspectFile(host, name, { follow: through, owner, group, attributes, uses });
    const [file, early, atime, mtime] = await Promise.all([
      inspect(path, follow && !isLink && args.state !== 'absent'),
      isLink && src !== undefined
        ? readLinkSource(path, src, { hard: args.state === 'hard', follow }, inspect)
        : undefined,
      timeOf(host, args.access_time, args.access_time_format, args.state),
      timeOf(host, args.modification_time, args.modification_time_format, args.state),
    ]);
    const own = file.link?.stat ?? file.stat;
    const state = args.state ?? (own ? stateOf(own) : args.recurse ? 'directory' : 'file');
    if (args.recurse && state !== 'directory') fail('recurse option requires state: directory', { path });
    if (src && state !== 'link' && state !== 'hard') fail('src option requires state: link or state: hard', { path });
    if (state === 'absent' && file.isFolder) await refuseLinkWithSlash(path, host);
    if (task.check && !host.forecast && state !== 'absent') warnOfMissingAccounts(args, file, task);
    const wanted = { atime, mtime, ...attributesOf(args) };
    if (state === 'absent' && own?.kind === 'directory' && task.diff && !host.forecast)
      return { state, file, wanted, held: await readHeld(path, host) };
    if (state === 'link' && own?.kind === 'directory' && args.force && !host.forecast) await requireEmpty(file, host);
    if (state === 'link' || state === 'hard') {
      const target = src ?? (state === 'link' && follow && !file.link?.dangling ? file.link?.target : undefined);
      const source =
        early ??
        (target === undefined
          ? undefined
          : await readLinkSource(path, target, { hard: state === 'hard', follow }, inspect));
      return { state, file: file.link && !isLink ? await inspect(path) : file, wanted, ...(source && { source }) };
    }
    // `touch` sets the times of what a link leads to, even without `follow`.
    if (state === 'touch' && file.kind === 'link') return { state, file, wanted, below: [await inspect(path, true)] };
    return {
      state,
      file,
      wanted,
      below: args.recurse && file.isFolder ? await readBelow(file.realPath, follow, host, inspect) : [],
    };
  },
  plan(args, before, task): Plan {
    const plan = planState(args, before, task);
    return { ...plan, diff: (asked) => (asked ? diffOf(before, plan.changes) : undefined) };
  },
});

function planState(args: Args, before: State, task: Task): Plan {
  const { state, file, wanted } = before;
  switch (state) {
    case 'absent':
      // Ansible describes whatever is there afterwards, which in check mode is what would go.
      return {
        changes: planRemoval(file),
        result: { path: args.path, state },
        preview: { result: fileFields(file.stat) },
      };
    case 'directory':
      return planDirectory(before);
    case 'link':
      return planSymbolicLink(args, file, before.source, wanted, task);
    case 'hard':
      return planHardLink(args, file, before.source, wanted);
    case 'touch':
      return planTouch(before);
    case 'file':
      return planExisting(before);
  }
}

/** The registered `diff` covers the path and what a link there leads to, but not what a folder holds. */
function diffOf({ state, file, source, held, below = [] }: State, changes: readonly Change[]): Fields | undefined {
  if (state === 'absent' && changes.length === 0) return undefined;
  const own = below.length > 0 ? changes.filter(({ subject }) => subject === file.path) : changes;
  const isFollowed = state === 'file' || state === 'directory';
  const stat = isFollowed ? file.stat : (file.link?.stat ?? file.stat);
  const was = stat ? stateOf(stat) : 'absent';
  const relinks = state === 'hard' && file.link && source;
  const created = state === 'touch' && !stat && { atime: 'now', mtime: 'now' };
  return stateDiff(isFollowed ? file.realPath : file.path, own, {
    before: {
      ...(was !== state && { state: was }),
      ...(relinks && { src: file.link.target }),
      ...created,
      path_content: held,
    },
    after: { ...(was !== state && { state }), ...(relinks && { src: source.target }), ...created },
  });
}

async function readHeld(folder: string, host: Reader): Promise<Fields> {
  const { names } = await listFolder(host, folder);
  const paths = names.map((name) => inside(folder, name));
  const folders = await foldersAmong(host, paths);
  return { directories: paths.filter((path) => folders.has(path)), files: paths.filter((path) => !folders.has(path)) };
}

async function requireEmpty({ path, stat }: RemoteFile, host: Reader): Promise<void> {
  if ((await listFolder(host, path, { depth: 1 })).names.length > 0)
    fail(`the directory ${path} is not empty, refusing to convert it`, { path, ...fileFields(stat) });
}

/** A real run would fail, unless an earlier task makes the account. */
function warnOfMissingAccounts({ owner, group }: Args, { fileSystem }: RemoteFile, task: Task): void {
  for (const [kind, name] of Object.entries({ user: owner, group })) {
    if (name !== undefined && !/^\d+$/.test(name) && fileSystem.ids[`${kind} ${name}`] === undefined)
      task.warn(`failed to look up ${kind} ${name}. In a real run, an earlier task must create it.`);
  }
}

/** Removing `link/` would empty the folder that it leads to, and leave both in place. */
async function refuseLinkWithSlash(path: string, host: Reader): Promise<void> {
  const name = withoutFinalSlash(path);
  if (name === path || !(await inspectFile(host, name, { uses: ['kind'] })).link) return;
  fail(`${name} is a link, so ${path} cannot be removed`, { path }, 'To remove the link, leave out the final slash.');
}

async function timeOf(
  host: Reader,
  time: string | undefined,
  format: string,
  state: Args['state'],
): Promise<WantedFile['mtime']> {
  if (time === undefined) return state === 'touch' ? 'now' : undefined;
  if (time === 'preserve') return undefined;
  return time === 'now' ? time : parseHostTime(host, time, format);
}

/** Inspects all that a folder holds. With `follow`, a link gives both itself and what it leads to. */
async function readBelow(
  folder: string,
  follow: boolean,
  host: Reader,
  inspect: (path: string, follow?: boolean) => Promise<RemoteFile>,
): Promise<RemoteFile[]> {
  const found = new Map<string, RemoteFile>();
  const listed = new Set<string>();
  const identity = ({ stat }: RemoteFile): string => `${stat?.device} ${stat?.inode}`;
  for (let folders = [folder]; folders.length > 0;) {
    const lists = await Promise.all(
      folders.map(async (top) => (await listWhole(host, top)).map((name) => inside(top, name))),
    );
    const files = await Promise.all(lists.flat().map((path) => inspect(path)));
    for (const file of files) if (file.kind === 'directory') listed.add(identity(file));
    const targets = await Promise.all(
      files.filter(({ link }) => follow && link).map(({ path }) => inspect(path, true)),
    );
    for (const file of [...files, ...targets])
      if (file.exists && !found.has(identity(file))) found.set(identity(file), file);
    folders = targets
      .filter((file) => file.isFolder && listed.size < listed.add(identity(file)).size)
      .map(({ realPath }) => realPath);
  }
  return [...found.values()];
}

function planDirectory({ file, wanted, below = [] }: State): Plan {
  const path = file.realPath;
  if (file.exists && file.kind !== 'directory' && !file.unknown?.kind)
    fail(`${path} already exists as a ${stateOf(file.stat!)}`, { path, ...fileFields(file.stat) });
  const own = planFolder(file, wanted);
  return planDescribed(own, file.stat, { path }, [...own, ...planTree(below.map((before) => ({ ...wanted, before })))]);
}

function planExisting({ file, wanted }: State): Plan {
  const { realPath: path, stat } = file;
  const state = stat ? stateOf(stat) : 'absent';
  if (state !== 'file' && state !== 'hard')
    fail(`file (${path}) is ${state}, cannot continue`, { path, state, ...fileFields(stat) });
  return planDescribed(planFile(file, wanted), stat, { path });
}

function planTouch({ file, wanted, below = [] }: State): Plan {
  const changes = planFile(file, { ...wanted, content: file.exists ? undefined : '' });
  const touched = changes.map((change) =>
    file.exists
      ? change
      : { ...change, before: { path: file.path, state: 'absent' }, after: { path: file.path, state: 'touch' } },
  );
  const through = below.flatMap((target) => planFile(target, { atime: wanted.atime, mtime: wanted.mtime }));
  return planDescribed(file.link ? [] : touched, file.link?.stat ?? file.stat, { dest: file.path }, [
    ...touched,
    ...through,
  ]);
}
