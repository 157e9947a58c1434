// Enters a transaction in a plan: the packages that come and go, and their files.
import { sh, type ForeseeContext } from 'playbook-runner';
import { DEFAULT_DPKG_OPTIONS } from '../manager/apt-get.ts';
import type { Command } from '../manager/command.ts';
import type { Delta } from '../manager/deltas.ts';
import { askDnf } from '../manager/dnf-command.ts';
import { surveyHost, type Survey } from '../manager/survey.ts';
import { fetchDebs, type Deb } from './debs.ts';
import { foreseeDebs, foreseeListed, foreseeOutgoing, foreseeUnseen } from './files.ts';
import { fieldOf, isAbout, keyOf, PlannedPackages, providedBy, type PlannedPackage } from './model.ts';
import { operandsOf } from './simulation.ts';

export interface Foreseeable {
  readonly command: Command;
  /** What the simulation told, dependencies included. */
  readonly deltas: readonly Delta[];
  /** There was no simulation, so there may be more than those. */
  readonly isGuess?: boolean | undefined;
}

export async function foreseeTransaction(data: Foreseeable, context: ForeseeContext): Promise<void> {
  const { command, deltas, isGuess } = data;
  const { forecast, host } = context;
  const model = forecast.model(PlannedPackages);
  const isRpm = command.program === 'dnf';
  const survey = await surveyHost(host, { database: isRpm ? 'rpm' : 'dpkg', about: [] });
  const incoming = deltas.filter(({ after }) => after !== null);
  const known = new Set(survey.packages.map(({ name }) => name));
  const outgoing = deltas.filter(({ name }) => known.has(name));
  const leavesRecord = await foreseeLeaving(command, outgoing, survey, context);
  const found = isGuess || incoming.length === 0 ? undefined : await lookInto(command, incoming, known, context);
  if (isGuess) await foreseeUnseen(context);
  if (isGuess || model.unknownIndexesAfter) model.unlistedAfter ??= forecast.task;
  if (isGuess && deltas.length === 0) forecast.mark('package:?', false);

  const purges = command.words.some((word) => word === 'purge' || word === '--purge');
  const [, ...entries] = operandsOf(command);
  for (const delta of deltas) {
    const { name, before, after } = delta;
    if (forecast.isDoubted) model.doubtful.set(name, forecast.task);
    else model.doubtful.delete(name);
    const control = found?.controls.get(name) ?? '';
    const old = survey.packages.find((one) => keyOf(one, survey.arch) === keyOf(delta, survey.arch));
    const arch = delta.arch || (fieldOf(control, 'Architecture') ?? old?.arch ?? survey.arch);
    const status = after !== null ? 'installed' : !purges && leavesRecord.has(name) ? 'config-files' : 'not-installed';
    const paths = found?.debs?.find((deb) => deb.name === name)?.files.map(({ path }) => path) ?? [];
    const planned: PlannedPackage = { name, arch, version: after ?? before ?? '', status, control, paths };
    // What may not happen is left out, so that a later task which wants the same still shows it.
    if (forecast.isDoubted) continue;
    model.packages.set(keyOf(planned, survey.arch), planned);
    const isHeld = old?.held && after !== null;
    if (isHeld) forecast.mark(`package-selection:${name}`, false);
    model.settings.delete(`package-selection:${name}`);
    const isNamed = [name, ...providedBy(control)].some((one) => entries.some((entry) => isAbout(entry, one)));
    const isFile = control !== '' && fieldOf(control, 'Filename') === undefined;
    if (!isRpm && after !== null && before === null)
      model.settings.set(`package-mark:${name}`, isNamed || isFile ? 'manual' : 'auto');
  }
}

/** Gives the names of those that dpkg remembers until they are purged. */
async function foreseeLeaving(
  { program }: Command,
  deltas: readonly Delta[],
  survey: Survey,
  context: ForeseeContext,
): Promise<Set<string>> {
  if (deltas.length === 0) return new Set();
  const { packages } = context.forecast.model(PlannedPackages);
  const names = deltas.map(({ name }) => name);
  const removed = deltas.flatMap(({ name, after }) => (after === null ? [name] : []));
  const inInfo = (ending: string): ReturnType<typeof sh> =>
    sh`/var/lib/dpkg/info/"$name".${ending} /var/lib/dpkg/info/"$name":*.${ending}`;
  const script =
    program === 'dnf'
      ? sh`rpm -ql -- ${names}; printf '\0\0'; ${removed.length > 0 && sh`rpm -q --scripts -- ${removed}`}`
      : sh`for name in ${names}; do cat ${inInfo('list')}; done; printf '\0'
        for name in ${removed}; do for file in ${inInfo('conffiles')} ${inInfo('postrm')}; do [ ! -s "$file" ] || echo "$name"; done; done
        printf '\0'; for name in ${removed}; do cat ${inInfo('prerm')} ${inInfo('postrm')}; done`;
  const { stdout } = await context.host.query(script, { ok: 'any', reads: [] });
  const [listing = '', remembered = '', scripts = ''] = stdout.split('\0');
  const planned = deltas.flatMap((delta) => packages.get(keyOf(delta, survey.arch)) ?? []);
  const paths = [...(listing.match(/^\/[^.\n].*/gm) ?? []), ...planned.flatMap((one) => one.paths)];
  await foreseeOutgoing(context, { names: removed, paths, scripts });
  const configured = planned.filter((one) => one.paths.some((path) => path.startsWith('/etc/')));
  return new Set([...remembered.split('\n'), ...configured.map(({ name }) => name)]);
}

/** Foresees the files of the packages that come. `known` has the names that are in the database already. */
async function lookInto(
  command: Command,
  deltas: readonly Delta[],
  known: ReadonlySet<string>,
  context: ForeseeContext,
): Promise<{ controls: ReadonlyMap<string, string>; debs?: readonly Deb[] | undefined }> {
  const names = deltas.map(({ name }) => name);
  const files = command.words.filter((word) => /\.(deb|rpm)$/.test(word) && word.includes('/'));
  if (command.program === 'dnf') {
    const flags = command.words.filter((word) => /^--((en|dis)ablerepo|releasever|config)=/.test(word));
    const pins = deltas.map(({ name, arch, after }) => `${name}-${after}.${arch}`);
    const { rc, stdout } = await askDnf(context.host, ['-q', ...flags, 'repoquery', '-l', ...pins]);
    if (rc !== 0 || files.length > 0) await foreseeUnseen(context);
    else await foreseeListed(context, names, stdout.match(/^\/.+/gm) ?? []);
    return { controls: new Map() };
  }
  const fetched = await fetchDebs(context.host, deltas, files);
  const keepsOwn = !/confnew/.test(command.dpkgOptions ?? DEFAULT_DPKG_OPTIONS);
  const replaced = names.filter((name) => known.has(name));
  await (fetched.debs ? foreseeDebs(context, fetched.debs, { replaced, keepsOwn }) : foreseeUnseen(context));
  return fetched;
}
