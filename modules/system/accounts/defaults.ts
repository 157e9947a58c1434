// What `useradd` and `groupadd` choose when they are not told, for a plan.
import type { Reader } from 'playbook-runner';
import { linesOf, readConfig } from '../config-lines.ts';

/** The settings of login.defs and of useradd's own file, whose names do not overlap. */
export type Defaults = Readonly<Partial<Record<string, string>>>;

export async function readDefaults(host: Reader): Promise<Defaults> {
  const files = await Promise.all(['/etc/login.defs', '/etc/default/useradd'].map((path) => readConfig(host, path)));
  const lines = files.flatMap(({ content }) => linesOf(content));
  const settings = lines.map(({ text }) => /^\s*(\w+)[\s=]+"?([^"\s]*)/.exec(text)).filter((match) => match !== null);
  return Object.fromEntries(settings.map(([, name, value]) => [name, value]));
}

export interface Range {
  readonly system: boolean;
  readonly min?: number | undefined;
  readonly max?: number | undefined;
}

/** System accounts count down from the top of their range, and others up from the highest that is taken. */
export function freeNumber(
  kind: 'UID' | 'GID',
  { system, min, max }: Range,
  defaults: Defaults,
  taken: readonly number[],
  preferred?: number,
): number {
  const setting = (name: string, usual: number): number => Number(defaults[name] ?? usual);
  const first = min ?? setting(`${kind}_MIN`, 1000);
  const [low, high] = system
    ? [setting(`SYS_${kind}_MIN`, 101), setting(`SYS_${kind}_MAX`, first - 1)]
    : [first, max ?? setting(`${kind}_MAX`, 60_000)];
  const used = new Set(taken);
  if (preferred !== undefined && preferred >= (system ? 1 : low) && preferred <= high && !used.has(preferred))
    return preferred;
  const [start, step] = system ? [high, -1] : [low, 1];
  const within = taken.filter((id) => id >= low && id <= high);
  let id = within.reduce((next, one) => (system ? Math.min(next, one - 1) : Math.max(next, one + 1)), start);
  if (id < low || id > high) id = start;
  while (used.has(id)) id += step;
  return id;
}

export function homeMode({ HOME_MODE, UMASK = '022' }: Defaults, umask = UMASK): number {
  return HOME_MODE ? parseInt(HOME_MODE, 8) : 0o777 & ~parseInt(umask, 8);
}
