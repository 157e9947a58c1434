// What pacman has installed, and what a task's names stand for.
import { fail, requireProgram, sh, type Output, type Reader, type Script, type Word } from 'playbook-runner';
import { queryTool } from '../../system/setting.ts';
import type { Removal } from '../undo/additions.ts';
import { consultPackages, PlannedPackages } from '../planned/model.ts';

export interface Database {
  /** Versions by name. */
  readonly installed: ReadonlyMap<string, string>;
  readonly upgradable: ReadonlySet<string>;
  /** The members of those of the task's names that are groups. */
  readonly groups: ReadonlyMap<string, readonly string[]>;
}

export interface Target {
  readonly name: string;
  /** As pacman is given it. */
  readonly source: string;
  readonly isFile: boolean;
}

export function pacman(words: Word): Script {
  return sh`${requireProgram('pacman')}; pacman --noconfirm --noprogressbar ${words}`;
}

/** pacman fails without a word if its database is empty. */
const LIST = sh`{ pacman -Q || [ -z "$(pacman -Qq 2>&1 | grep -v '^warning')" ]; }`;

export const REMOVAL: Removal = {
  subject: 'package',
  list: sh`${LIST} >listed && tr ' ' '\t' <listed`,
  tryRemoving: sh`pacman -R --print -- "$@"`,
  remove: sh`pacman -R --noconfirm -- "$@"`,
  hasScripts: sh`[ -e "$(pacman-conf DBPath)/local/$(pacman -Q -- "$name" | tr ' ' -)/install" ]`,
};

const pairs = (text = ''): [string, string][] =>
  Array.from(text.matchAll(/^(\S+) (\S+)/gm), ([, one, other]) => [one!, other!]);

export async function readDatabase(host: Reader, names: readonly string[], wantsUpgrades: boolean): Promise<Database> {
  const script = sh`${requireProgram('pacman')}; ${LIST} || exit
printf '\0'; ${wantsUpgrades && sh`pacman -Qu;`} printf '\0'; ${names.length > 0 && sh`pacman -Sg -- ${names};`} true`;
  const [listed, upgrades = '', members] = (await queryTool(host, script)).stdout.split('\0');
  const installed = new Map(pairs(listed));
  const upgradable = new Set(pairs(upgrades.replace(/.*\[ignored\]$/gm, '')).map(([name]) => name));
  const groups = new Map<string, string[]>();
  for (const [group, name] of pairs(members)) groups.set(group, [...(groups.get(group) ?? []), name]);
  if (host.forecast)
    consultPackages(host.forecast, names.length > 0 ? [...names, ...[...groups.values()].flat()] : undefined);
  for (const { name, version, status } of host.forecast?.model(PlannedPackages).packages.values() ?? []) {
    if (status === 'installed') installed.set(name, version);
    else installed.delete(name);
    upgradable.delete(name);
  }
  return { installed, upgradable, groups };
}

/** Empty if the name is no group, no package, nothing that one provides and no file. */
export async function targetsOf(host: Reader, source: string, { installed, groups }: Database): Promise<Target[]> {
  const names = groups.get(source) ?? (installed.has(source) ? [source] : undefined);
  if (names) return names.map((name) => ({ name, source: name, isFile: false }));
  const ask = (operation: string): Script =>
    sh`pacman ${operation} -dd --noconfirm --print-format ${`${operation} %n`} -- ${source}`;
  const { stdout } = await queryTool(host, sh`${ask('-S')} || { [ -f ${source} ] && ${ask('-U')}; }`, {
    ok: 'any',
    reads: source.includes('.pkg.tar') ? [`file:${source}`] : [],
  });
  const [, operation, name] = /^(-[SU]) (\S+)$/m.exec(stdout) ?? [];
  return name ? [{ name, source, isFile: operation === '-U' }] : [];
}

export function failWith(message: string, { stdout, stderr }: Pick<Output, 'stdout' | 'stderr'>): never {
  fail(`${message}: ${stderr.trim()}`, { stdout, stderr });
}
