// What a service's files, as they would be, say of it: whether it is there, masked and enabled.
import { inspectFile, type Forecast, type Reader, type RemoteFile } from 'playbook-runner';
import type { Service } from './manager.ts';
import { unitPaths, UnitText } from './unit-files.ts';

/** The task after which a property is not known. */
export interface Unsure {
  readonly after: string;
}

interface Subject {
  readonly name: string;
  readonly unit: string;
  readonly folders: readonly string[];
  readonly isUnmasked: boolean;
  /** The tasks that enable and mask services. What they leave is known without the files. */
  readonly ownTasks: ReadonlySet<string>;
}

interface ServiceFiles {
  readonly isThere: boolean;
  readonly masked: boolean;
  /** Whatever a mask hides. */
  readonly enabled: boolean | Unsure;
  readonly activity?: Unsure | undefined;
  /** The unit's file, with its text if the host's systemd does not go by that. */
  readonly path?: string | undefined;
  readonly text?: UnitText | undefined;
  /** A task that would change its files, and one after which they are not known. */
  readonly task?: string | undefined;
  readonly unknownAfter?: string | undefined;
  /** Its links would be changed by other means than its manager. */
  readonly isRelinked?: boolean | undefined;
}

const BOOT_LINKS = ['/etc/rc2.d/S01', '/etc/rc3.d/S01', '/etc/runlevels/default/'];

/** The host's own answer stands unless a planned change bears on one of the files, or systemd has yet to read them. */
export async function plannedFiles(
  host: Reader,
  forecast: Forecast,
  real: Service,
  subject: Subject,
): Promise<ServiceFiles> {
  const { name, unit, folders, isUnmasked, ownTasks } = subject;
  const { FragmentPath, UnitFileState, NeedDaemonReload } = (real.status ?? {}) as Partial<Record<string, string>>;
  const changedBy = (paths: readonly string[]): string | undefined =>
    paths.map((path) => forecast.changedBy(`file:${path}`)).find((task) => task && !ownTasks.has(task));
  const look = (paths: readonly string[]): Promise<RemoteFile[]> =>
    Promise.all(paths.map((path) => inspectFile(host, path, { content: true, uses: [] })));
  const isSystemd = real.manager.name === 'systemd';
  const script = `/etc/init.d/${name}`;
  const paths = [...(isSystemd ? (name.startsWith('/') ? [name] : unitPaths(folders, unit)) : []), script];
  const task = changedBy(paths);
  const scriptLinks = FragmentPath && UnitFileState !== 'generated' ? [] : BOOT_LINKS.map((start) => start + name);
  const relinkedBy = changedBy([
    ...new UnitText('').possibleLinks(unit).map((link) => `${folders[0]}/${link}`),
    ...scriptLinks,
  ]);
  const enabled = relinkedBy ? { after: relinkedBy } : real.enabled;
  const asItIs = {
    isThere: real.found,
    masked: real.masked,
    enabled,
    path: FragmentPath || undefined,
    isRelinked: !!relinkedBy,
  };
  if (!task && !relinkedBy && !(real.masked && isUnmasked) && NeedDaemonReload !== 'yes') return asItIs;

  const cause = task ?? relinkedBy ?? forecast.task;
  const present = (await look(paths)).filter((file) => file.exists || (changedBy([file.path]) && file.unknown?.kind));
  const isMask = (file: RemoteFile | undefined): boolean => file?.link?.target === '/dev/null' && !file.unknown?.kind;
  const masked = isMask(present[0]);
  const file = present.find((one) => !isMask(one));
  // systemd remembers a unit until it is reloaded, and while it runs.
  if (!file)
    return { ...asItIs, masked, task, isThere: false, unknownAfter: FragmentPath && !real.masked ? cause : undefined };
  const found = { ...asItIs, isThere: true, masked, task };
  const unknownAfter = file.unknown?.kind ?? file.unknown?.content ?? (file.link && cause);
  if (unknownAfter) return { ...found, unknownAfter };
  if (file.path === script) {
    const activity = isSystemd || real.found ? undefined : { after: cause };
    return { ...found, path: undefined, activity, enabled: real.masked ? { after: cause } : enabled };
  }
  const text = new UnitText(String(file.content));
  const links = await look(text.possibleLinks(unit).map((link) => `${folders[0]}/${link}`));
  const unsure = links.map((link) => link.unknown?.kind).find(Boolean);
  const isRelinked = changedBy(links.map(({ path }) => path)) !== undefined;
  const isLinked =
    links.some((link) => link.exists && !link.unknown?.kind) || (UnitFileState === 'enabled' && !isRelinked);
  return {
    ...found,
    path: file.path,
    text,
    isRelinked: isRelinked && !unsure,
    enabled: isLinked || (unsure ? { after: unsure } : false),
  };
}
