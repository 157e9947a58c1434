// The project's files as a whole. Nobody can tell which of them a command, a `pipe` or a plugin opens, and planning itself
// runs some of those, so `runner apply` compares them all before it loads anything.
import { spawnSync } from 'node:child_process';
import { existsSync, lstatSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import type { Settings } from '../../config/settings.ts';
import { ignoringErrors } from '../../errors/ignore.ts';
import { isSavedPlan } from '../../files/saved-plan.ts';
import { runsFolder } from '../../report/history/runs.ts';
import type { ProjectFile, SavedPlan } from './format.ts';
import { isLasting } from './inputs.ts';
import { inCheckout } from './options.ts';
import { digestOf, filesBelow } from './unread.ts';

/** A larger file goes by its size. */
const MOST_BYTES = 64 * 2 ** 20;
/** Logs, and the date on which a role was installed. */
const RECORD = /\.(sarif|log|retry|galaxy_install_info)$/;
/** These may be content too, so they are taken for reports only in the current folder and beside the plan. */
const REPORT = /\.(md|html|xml|ndjson)$/;
/** The shell empties the file of a redirection this long at most before runner starts. */
const START_MS = 5000;

export function digestProject(playbook: string, planFile: string, settings: Settings): ProjectFile[] {
  const state = `${dirname(resolve(runsFolder(settings)))}/`;
  const [log, facts] = [settings.get('DEFAULT_LOG_PATH'), settings.get('CACHE_PLUGIN_CONNECTION')].map(
    (path) => path && resolve(path),
  );
  const isByproduct = (path: string): boolean =>
    RECORD.test(path) ||
    (REPORT.test(path) && [process.cwd(), dirname(resolve(planFile))].includes(dirname(path))) ||
    path.startsWith(state) ||
    path === log ||
    (dirname(path) === facts && facts !== process.cwd());
  return listProject(playbook).flatMap(([path, isTracked]): ProjectFile[] => {
    const stats = ignoringErrors(() => statSync(path));
    if (!stats?.isFile() || isSavedPlan(path)) return [];
    if (!isTracked && isByproduct(resolve(path))) return [];
    const earliest = performance.timeOrigin - (stats.size === 0 ? START_MS : 0);
    // An archive from another time zone can leave a time in the future.
    const isOutput = !isTracked && stats.mtimeMs >= earliest && stats.mtimeMs <= Date.now() + START_MS;
    return [[path, isOutput ? '' : (stats.size <= MOST_BYTES && digestOf(path)) || `${stats.size} bytes`, isTracked]];
  });
}

/** An untracked file that comes to or goes from the current folder, such as a job's password file, does not count. */
export function projectMismatches(
  { playbooks, project, files }: SavedPlan,
  planFile: string,
  settings: Settings,
): string[] {
  const now = digestProject(playbooks[0]!, planFile, settings);
  const [saved, found] = [project, now].map((all) => new Map(all.map(([path, digest]) => [path, digest])));
  const counts = ([path, digest, isTracked]: ProjectFile): boolean =>
    digest !== '' && (isTracked || path.includes('/'));
  const edited = [
    ...now.filter(([path, digest]) => digest && (saved!.get(path) || digest) !== digest),
    // What the plan has read may lie outside the project, and on another machine elsewhere.
    ...files.filter(([path, digest]) => !found!.get(path) && isLasting(path) && (digestOf(path) ?? digest) !== digest),
  ];
  return [
    ...edited.map(([path]) => `${path} has changed`),
    ...now.filter((file) => counts(file) && !saved!.has(file[0])).map(([path]) => `${path} is new`),
    ...project.filter((file) => counts(file) && !existsSync(file[0])).map(([path]) => `${path} is gone`),
  ].sort();
}

/** The playbook's git work tree, or else the current folder if that holds the playbook and is not the home, or else its own. */
function listProject(playbook: string): [path: string, isTracked: boolean][] {
  const folder = realpathSync(dirname(playbook));
  const inGit = listWorkTree(folder);
  if (inGit.some(([path]) => path === join(folder, basename(playbook))))
    return inGit.map(([path, isTracked]) => [isAbsolute(playbook) ? inCheckout(path) : relative('.', path), isTracked]);
  const isHere = !isAbsolute(inCheckout(resolve(playbook))) && process.cwd() !== homedir();
  const files = filesBelow(isHere ? '.' : dirname(playbook));
  return files.filter((path) => !/^\.[^/]*$|(\.sw.|~)$/.test(path)).map((path) => [path, false]);
}

/** All that git does not ignore. A submodule is listed as a folder, and asked in its turn. */
function listWorkTree(folder: string): [path: string, isTracked: boolean][] {
  // Inside a hook, these would point git at another repository.
  const env = { ...process.env, GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };
  const args = ['-c', 'core.fsmonitor=', 'ls-files', '-ztco', '--exclude-standard', '-x', '__pycache__', ':/'];
  const { status, stdout } = spawnSync('git', args, { cwd: folder, env, encoding: 'utf8', maxBuffer: Infinity });
  return (status === 0 ? stdout.split('\0').slice(0, -1) : []).flatMap((entry) => {
    const whole = join(folder, entry.slice(2));
    if (existsSync(join(whole, '.git')) && lstatSync(whole).isDirectory()) return listWorkTree(whole);
    return [[whole, !entry.startsWith('?')]];
  });
}
