// Asking npm what is installed.
import { posix } from 'node:path';
import { fail, inspectFile, requireProgram, sh, succeeds, type Reader, type Script, type Word } from 'playbook-runner';
import { queryTool } from '../../system/setting.ts';
import { PlannedModules } from './operation.ts';

/** How npm is called for a task. */
export interface Npm {
  readonly program: readonly string[];
  readonly folder: string | undefined;
  readonly isGlobal: boolean;
  /** A registry's URL may hold a password, so it stays off the command line. */
  readonly env: Readonly<Record<string, string>>;
}

export interface Listing {
  /** The folder that holds node_modules. */
  readonly root: string;
  /** Versions by name. An optional package that was left out has an empty one. */
  readonly installed: ReadonlyMap<string, string>;
  /** What package.json asks for, and is not there or has a version that does not fit. */
  readonly missing: readonly string[];
}

interface Answer {
  readonly dependencies?: Record<string, { version?: string; missing?: unknown; invalid?: unknown }>;
  readonly error?: { code?: string; summary?: string };
}

export function npmScript({ program, folder, isGlobal, env }: Npm, words: Word): Script {
  return sh`${requireProgram(program[0]!)}; ${'npm_config_registry' in env && sh`unset NPM_CONFIG_REGISTRY;`}
${folder !== undefined && sh`cd -- ${folder} || exit 2;`} ${program} ${isGlobal && '--global'} ${words}`;
}

/** npm exits with 1 whenever it has something to report. In a plan it gets a cache of its own, where its logs go too. */
async function ask(host: Reader, npm: Npm, words: Word): Promise<string> {
  const cache = host.forecast && { npm_config_cache: `${(await host.account()).scratch}/npm` };
  const env = { ...npm.env, ...cache, npm_config_update_notifier: 'false' };
  const { rc, stdout, stderr } = await queryTool(host, npmScript(npm, words), { ok: [0, 1], env });
  return rc === 0 || stdout.trim() ? stdout : fail(stderr.trim(), { rc });
}

function parsed<T extends Pick<Answer, 'error'>>(json: string, harmless: readonly string[]): T {
  let answer: T;
  try {
    answer = JSON.parse(json.trim() || '{}') as T;
  } catch (error) {
    fail(`Failed to parse npm's output: ${(error as Error).message}`);
  }
  const { code, summary } = answer.error ?? {};
  return summary === undefined || harmless.includes(code ?? '') ? answer : fail(`npm: ${summary}`);
}

export async function readListing(host: Reader, npm: Npm, production: boolean): Promise<Listing> {
  const isFolder = (path: string): Promise<boolean> => succeeds(host, sh`[ -d ${path} ]`, []);
  const there = npm.folder !== undefined && (await isFolder(npm.folder)) ? npm : { ...npm, folder: undefined };
  const root = npm.isGlobal ? posix.dirname((await ask(host, there, 'root')).trim()) : npm.folder!;
  // npm fails to list a folder that is missing, as the global one is until its first package comes.
  const json = (await isFolder(root))
    ? await ask(host, there, ['ls', '--json', '--depth=0', production && '--production'])
    : '';
  const { dependencies = {} } = parsed<Answer>(json, ['ELSPROBLEMS']);
  const entries = Object.entries(dependencies);
  return {
    root,
    installed: new Map(
      entries.flatMap(([name, { version = '', missing }]) => (missing ? [] : [[name, version] as const])),
    ),
    missing: entries.filter(([, { missing, invalid }]) => missing || invalid).map(([name]) => name),
  };
}

/** Whether `npm update` has anything to do. A newer version that package.json does not allow does not count. */
export async function isOutdated(host: Reader, npm: Npm, name: string | undefined): Promise<boolean> {
  type Versions = { current?: string; wanted?: string };
  const answer = parsed<Pick<Answer, 'error'>>(
    await ask(host, npm, ['outdated', '--json', name !== undefined && ['--', name]]),
    [],
  );
  const all = Object.values(answer as Record<string, Versions | Versions[]>).flat();
  return all.some(({ current, wanted }) => current !== undefined && current !== wanted);
}

/** The listing after what earlier tasks of a plan would do. `name` is the package that the task is about. */
export async function plannedListing(
  host: Reader,
  { isGlobal, program }: Npm,
  real: Listing,
  name: string | undefined,
): Promise<Listing> {
  const { forecast } = host;
  if (!forecast) return real;
  const { root } = real;
  const planned = forecast.model(PlannedModules).roots.get(root);
  const settings = [`${(await host.account()).home}/.npmrc`, `${root}/.npmrc`, program[0]!];
  const own = ['package.json', 'package-lock.json', 'node_modules/*'].map((one) => `${root}/${one}`);
  const isForeign = (resource: string): boolean => forecast.changedBy(resource) !== planned?.task;
  forecast.doubtIfUnknown(`npm:${root}`);
  forecast.dependOn([
    'package:nodejs*',
    'package:npm*',
    ...[...settings, ...own].map((path) => `file:${path}`).filter(isForeign),
  ]);
  if (!planned) {
    if (!isGlobal) await inspectFile(host, `${root}/package.json`, { uses: ['kind'] });
    return real;
  }
  // Global packages have nothing to do with each other. In a project, one may bring or remove another.
  if (!isGlobal && (name === undefined || !planned.versions.has(name))) forecast.dependOn([`npm:${root}`]);
  const installed = new Map(real.installed);
  for (const [one, version] of planned.versions) {
    if (version === null) installed.delete(one);
    else installed.set(one, version);
  }
  return { root, installed, missing: isGlobal ? real.missing : [] };
}
