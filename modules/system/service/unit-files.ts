// The files of a systemd unit, for a plan.
import { inspectFile, type Forecast, type Reader } from 'playbook-runner';
import type { ServiceOptions } from './manager.ts';

const TYPES = /\.(service|socket|timer|target|path|mount|automount|swap|slice|scope|device)$/;

export function unitName(name: string): string {
  return TYPES.test(name) ? name : `${name}.service`;
}

export function resourceOf(name: string): string {
  return `service:${name.replace(/\.service$/, '')}`;
}

/** Where systemd looks, the first counting most. Links that enable and mask go into the first. */
export async function unitFolders(host: Reader, { scope = 'system' }: ServiceOptions): Promise<string[]> {
  const kind = scope === 'system' ? 'system' : 'user';
  const shared = ['/etc', '/run', '/usr/local/lib', '/usr/lib', '/lib'].map((top) => `${top}/systemd/${kind}`);
  return scope === 'user' ? [`${(await host.account()).home}/.config/systemd/user`, ...shared] : shared;
}

/** An instance such as `a@b.service` may come from its template. */
export function unitPaths(folders: readonly string[], unit: string): string[] {
  const names = new Set([unit, unit.replace(/@.+(?=\.\w+$)/, '@')]);
  return [...names].flatMap((name) => folders.map((folder) => `${folder}/${name}`));
}

export class UnitText {
  constructor(private readonly text: string) {}

  /** The words of all lines with these keys. */
  words(...keys: string[]): string[] {
    const lines = this.text.matchAll(new RegExp(`^\\s*(?:${keys.join('|')})\\s*=(.*)`, 'gm'));
    return Array.from(lines, ([, value]) => value!.match(/\S+/g) ?? []).flat();
  }

  /** Otherwise it is static, and counts as enabled whatever is done to it. */
  get isInstallable(): boolean {
    return this.words('WantedBy', 'RequiredBy', 'UpheldBy', 'Alias', 'Also').length > 0;
  }

  /** The links that enable it, from the first of the folders. */
  links(unit: string): string[] {
    return [
      ...this.words('WantedBy').map((target) => `${target}.wants/${unit}`),
      ...this.words('RequiredBy').map((target) => `${target}.requires/${unit}`),
      ...this.words('Alias'),
    ];
  }

  /** Those, and the usual one, which an earlier version of the file may have left. */
  possibleLinks(unit: string): string[] {
    return [...new Set([...this.links(unit), `multi-user.target.wants/${unit}`])];
  }
}

export async function readUnitText(host: Reader, path: string): Promise<UnitText> {
  const { content } = await inspectFile(host, path, { content: true, follow: true, uses: ['content'] });
  return new UnitText(content?.toString() ?? '');
}

/** A task that would change the unit's drop-ins. */
export function dropInsChangedBy(forecast: Forecast, paths: readonly string[]): string | undefined {
  return forecast.changedBy(...paths.map((path) => `file:${path}.d/*`));
}
