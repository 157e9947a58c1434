import { posix } from 'node:path';
import {
  arg,
  defineModule,
  fail,
  fnmatch,
  inspectFile,
  listFolder,
  openText,
  pythonRegex,
  resolveMode,
  sh,
  splitLines,
} from 'playbook-runner';
import type { ArgsOf, Fields, FileStat, Reader, RemoteFile } from 'playbook-runner';
import { checksumAlgorithmArg } from './shared/arguments.ts';
import { statFields, withoutGuesses } from './shared/fields.ts';
import { inside, lastPart } from './shared/paths.ts';

const specs = {
  paths: arg.list(arg.path(), { required: true, aliases: ['name', 'path'], doc: 'The folders to search.' }),
  patterns: arg.list(arg.string(), { default: [], aliases: ['pattern'], doc: 'Names to take, as globs.' }),
  excludes: arg.list(arg.string(), { aliases: ['exclude'], doc: 'Names to leave out, as globs.' }),
  use_regex: arg.bool({
    default: false,
    doc: 'patterns and excludes are regular expressions, matched from the start of the name.',
  }),
  file_type: arg.choice(['any', 'directory', 'file', 'link'], { default: 'file', doc: 'What to look for.' }),
  hidden: arg.bool({ default: false, doc: 'Take names that start with a dot too.' }),
  recurse: arg.bool({ default: false, doc: 'Search the folders below too.' }),
  depth: arg.int({ doc: 'With recurse, how many levels to search.' }),
  follow: arg.bool({ default: false, doc: 'Go into linked folders.' }),
  age: arg.string({ doc: 'At least this old or, if negative, at most. In seconds, or with m, h, d or w.' }),
  age_stamp: arg.choice(['atime', 'ctime', 'mtime'], { default: 'mtime', doc: 'The time that age goes by.' }),
  size: arg.string({ doc: 'At least this large or, if negative, at most. In bytes, or with k, m, g or t.' }),
  mode: arg.mode({ doc: 'Only those with these permissions.' }),
  exact_mode: arg.bool({ default: true, doc: 'Otherwise any one bit of mode is enough.' }),
  contains: arg.string({ doc: 'Only files with a line that starts with a match of this regular expression.' }),
  read_whole_file: arg.bool({ default: false, doc: 'contains may match anywhere, and across lines.' }),
  encoding: arg.string({ doc: 'The encoding of the files, for contains. The default is UTF-8.' }),
  get_checksum: arg.bool({ default: false, doc: "Add each file's checksum." }),
  checksum_algorithm: checksumAlgorithmArg,
  limit: arg.int({ doc: 'Return at most this many.' }),
};

type Args = ArgsOf<typeof specs>;

const SECONDS = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };
const BYTES = { b: 1, k: 1024, m: 1024 ** 2, g: 1024 ** 3, t: 1024 ** 4 };
/** How many files are in memory at once while they are searched for `contains`. */
const READ_TOGETHER = 16;

export default defineModule({
  name: 'find',
  summary: 'List the files that meet some conditions.',
  args: specs,
  returns: {
    files: 'For each match, its path and the main fields of stat.',
    matched: 'How many there are.',
    examined: 'How many names were looked at.',
    skipped_paths: 'The paths that could not be searched, with the reason.',
  },
  notes: [
    'Matches are sorted by path; Ansible gives them in the order of the file system.',
    'contains reads each candidate on the controller.',
  ],
  example: `- find:
    paths: /var/log/app
    patterns: '*.gz'
    age: 4w
  register: old_logs`,
  readOnly: true,
  async read(args, host, task): Promise<Fields> {
    const { limit } = args;
    if (limit !== undefined && limit <= 0) fail(`limit cannot be ${limit}. Leave it out to find all`);
    const [suits, searches] = await Promise.all([
      statTest(args, host),
      Promise.all(args.paths.map((top) => search(top, args, host))),
    ]);
    const skipped = searches.flatMap(({ top, problem }) => skippedPaths(top, problem));
    const named = searches.flatMap(({ paths }) => paths).filter((path) => nameMatches(lastPart(path), args));
    const filters = [
      args.age !== undefined && args.age_stamp,
      args.size !== undefined && 'size',
      !!args.mode && 'mode',
    ] as const;
    const uses = ['kind' as const, ...filters.filter((aspect) => aspect !== false)];
    const seen = await Promise.all(named.map((path) => inspectFile(host, path, { uses })));
    const matches = (
      await withContent(
        seen.filter(({ stat }) => stat && suits(stat)),
        args,
        host,
        skipped,
      )
    ).slice(0, limit);
    for (const [top, problem] of skipped) task.warn(`Skipped '${top}' path due to an error: ${problem}`);
    const files = await Promise.all(matches.map((file) => describe(file, args, host)));
    const examined = searches.reduce((sum, found) => sum + found.examined, 0);
    const complete = skipped.length > 0 ? 'Not all paths examined, check warnings for details' : 'All paths examined';
    const msg = files.length === limit ? 'Limit of matches reached' : complete;
    return { files, matched: files.length, examined, msg, skipped_paths: new Map(skipped) };
  },
  plan: (_args, result) => ({ changes: [], result }),
});

async function search(
  top: string,
  { recurse, depth, follow }: Args,
  host: Reader,
): Promise<{ top: string; paths: string[]; examined: number; problem: string }> {
  const levels = recurse ? depth || Infinity : 1;
  // Ansible counts the level below the last as examined.
  const reach = recurse ? levels + 1 : 1;
  const [folder, { names, problems }] = await Promise.all([
    inspectFile(host, top, { uses: ['kind'] }),
    listFolder(host, top, { follow, depth: reach === Infinity ? undefined : Math.max(reach, 1) }),
  ]);
  const paths = names
    .filter((name) => name.split('/').length <= levels)
    .map((name) => posix.normalize(inside(top, name)));
  return { top, paths, examined: names.length, problem: folder.isFolder ? problems : `'${top}' is not a directory` };
}

/** The folders that the host's complaints name, or else `top`, each with its reason. */
function skippedPaths(top: string, problems: string): (readonly [string, string])[] {
  return splitLines(problems).map((line) => {
    const [, name, reason] = /^find: '?\.\/(.*?)'?: ([^:]+)$/.exec(line.trimEnd()) ?? [];
    return name === undefined ? [top, line.trimEnd()] : [inside(top, name), `${reason}: '${inside(top, name)}'`];
  });
}

function nameMatches(name: string, { patterns, excludes = [], use_regex, hidden }: Args): boolean {
  const fits = (pattern: string): boolean =>
    use_regex ? pythonRegex(pattern).match(name) !== undefined : fnmatch(name, pattern);
  return (hidden || !name.startsWith('.')) && (patterns.length === 0 || patterns.some(fits)) && !excludes.some(fits);
}

/** A test for "at least this much" or, with a minus, "at most". */
function bound(what: string, text: string | undefined, units: Record<string, number>): (amount: number) => boolean {
  if (text === undefined) return () => true;
  const [, digits, unit = ''] = /^(-?\d+)([a-z]?)$/.exec(text.toLowerCase()) ?? [];
  if (digits === undefined || (unit && !(unit in units))) fail(`failed to process ${what}`, { [what]: text });
  const edge = Number(digits) * (units[unit] ?? 1);
  return (amount) => (edge >= 0 ? amount >= edge : amount <= -edge);
}

async function statTest(args: Args, host: Reader): Promise<(stat: FileStat) => boolean> {
  const [isOld, isLarge] = [bound('age', args.age, SECONDS), bound('size', args.size, BYTES)];
  const umask = args.mode ? (await host.account()).umask : 0;
  const bits = args.mode ? resolveMode(args.mode, { mode: 0, isFolder: false, umask }) : undefined;
  const now = args.age === undefined ? 0 : Number((await host.query(sh`date +%s`, { reads: [] })).stdout);
  return (stat) =>
    (args.file_type === 'any' || args.file_type === stat.kind) &&
    isOld(now - Math.floor(stat[args.age_stamp])) &&
    (stat.kind !== 'file' || isLarge(stat.size)) &&
    (bits === undefined || (args.exact_mode ? stat.mode === bits : (stat.mode & bits) !== 0));
}

/** Adds to `skipped` the files that are not in the `encoding` that was asked for. */
async function withContent(
  files: RemoteFile[],
  args: Args,
  host: Reader,
  skipped: (readonly [string, string])[],
): Promise<RemoteFile[]> {
  if (args.contains === undefined || args.file_type !== 'file') return files;
  const regex = pythonRegex(args.contains);
  const holdsMatch = async ({ path, readable }: RemoteFile): Promise<boolean> => {
    if (!readable) return false;
    const { content } = await inspectFile(host, path, { content: true, uses: ['content'] });
    const text = textOf(content, args.encoding);
    if (text === undefined) {
      skipped.push([path, `Failed to read the file ${path}, which is not text in ${args.encoding}`]);
      return false;
    }
    return args.read_whole_file ? regex.search(text) !== undefined : splitLines(text).some((line) => regex.match(line));
  };
  const verdicts: boolean[] = [];
  while (verdicts.length < files.length) {
    verdicts.push(
      ...(await Promise.all(files.slice(verdicts.length, verdicts.length + READ_TOGETHER).map(holdsMatch))),
    );
  }
  return files.filter((_, index) => verdicts[index]);
}

/** These can be read but not written, so `openText` does not have them. */
const MULTIBYTE = /^(gbk|gb2312|gb18030|big5|shift-jis|sjis|euc-jp|euc-kr)$/;

/** Undefined if the bytes are not valid in an encoding that the task names. */
function textOf(bytes: Buffer | undefined, encoding: string | undefined): string | undefined {
  const label = encoding?.toLowerCase().replace('_', '-') ?? '';
  const text = MULTIBYTE.test(label)
    ? new TextDecoder(label).decode(bytes).replace(/\r\n/g, '\n').replaceAll('\ufffd', '\udcff')
    : openText(bytes, encoding ?? 'utf-8').text;
  // `openText` keeps an invalid byte as a lone surrogate.
  return encoding && /\p{Surrogate}/u.test(text) ? undefined : text;
}

async function describe({ path, stat }: RemoteFile, args: Args, host: Reader): Promise<Fields> {
  const summed =
    args.get_checksum && stat!.kind === 'file'
      ? await inspectFile(host, path, { checksum: args.checksum_algorithm, uses: ['content'] })
      : undefined;
  const names = withoutGuesses({ pw_name: stat!.owner ?? '', gr_name: stat!.group ?? '' }, stat!);
  return { ...statFields(path, stat!), ...names, checksum: summed?.checksum };
}
