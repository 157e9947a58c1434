// What an operation on a service would leave: of the service, of the units that go with it, and of systemd's links.
import { fail, foreseeFiles, inspectFile, queryProgram, sh, type ForeseeContext } from 'playbook-runner';
import type { Action, ServiceChange, ServiceOptions } from './manager.ts';
import { keyOf, PlannedServices, type Reading, type State } from './planned.ts';
import { systemctl } from './systemctl.ts';
import { dropInsChangedBy, readUnitText, resourceOf, unitPaths } from './unit-files.ts';

const LEAVES = {
  start: ['activity', 'running'],
  restart: ['activity', 'running'],
  reload: ['activity', 'running'],
  stop: ['activity', 'stopped'],
  enable: ['enabled', true],
  disable: ['enabled', false],
  mask: ['masked', true],
  unmask: ['masked', false],
} as const;

export async function foreseeService(
  { manager, options, action }: ServiceChange,
  context: ForeseeContext,
): Promise<true> {
  const { forecast } = context;
  const { task } = forecast;
  const services = forecast.model(PlannedServices);
  const reading = services.readings.get(options.name)!;
  if (manager === 'systemd') await refuseAsSystemd(reading, action, options, context);
  const [property, value] = LEAVES[action];
  const state: Partial<State> = { ...services.states.get(reading.key), [property]: value };
  const unsure = { after: task };
  if (forecast.isConditional) state[property] = unsure;
  else if (manager === 'systemd' && value === 'running') state.activity = afterStart(reading, context, options);
  else if (property === 'enabled' && !followsLinks(reading, options)) state.enabled = value || unsure;
  services.states.set(reading.key, state);
  services.tasks.add(task);
  if (property === 'activity') {
    services.mayStart.delete(reading.key);
    services.mayStop.delete(reading.key);
    if (manager === 'systemd' && action !== 'reload') await foreseeOtherUnits(reading, action, options, context);
  } else if (manager === 'systemd') await foreseeLinks(reading, action, options, context);
  else await foreseeFiles(context, { mayEdit: (path) => isBootLink(path, options.name) });
  return true;
}

/** A masked unit can be neither started nor enabled, and a mask does not take the place of a unit's own file. */
async function refuseAsSystemd(
  { unit, key, isMasked, folders: [folder] }: Reading,
  action: Action,
  { name, force }: ServiceOptions,
  { forecast, host }: ForeseeContext,
): Promise<void> {
  const masked = forecast.model(PlannedServices).states.get(key)?.masked ?? isMasked;
  const refuse = (reason: string): never => fail(`Unable to ${action} service ${name}: ${reason}`);
  if (masked === true && ['start', 'restart', 'reload', 'enable'].includes(action)) refuse(`${unit} is masked`);
  if (action !== 'mask' || force) return;
  const file = await inspectFile(host, `${folder}/${unit}`, { uses: [] });
  if (file.kind === 'file' && !file.unknown?.kind) refuse(`${file.path} already exists`);
}

function isBootLink(path: string, name: string): boolean {
  return /^\/etc\/(rc[^/]*\.d|runlevels)\//.test(path) && (path.endsWith(name) || path.endsWith('*'));
}

/** Under another of its names, or where it only points to other units, `is-enabled` has rules of its own. */
function followsLinks({ unit, status }: Reading, { name }: ServiceOptions): boolean {
  return resourceOf(unit) === resourceOf(name) && status.UnitFileState !== 'indirect';
}

/** A unit that runs once is inactive again afterwards. One that has failed, or has a condition, may not come up. */
function afterStart(
  { unit, status, text, folders, isUnseen }: Reading,
  { forecast }: ForeseeContext,
  { no_block }: ServiceOptions,
): State['activity'] {
  if (isUnseen) return { after: forecast.task };
  const setting = (key: string): string | undefined => (text ? text.words(key).at(-1) : status[key]);
  const runsOnce = setting('Type') === 'oneshot' && !/^(yes|true|on|1)$/.test(setting('RemainAfterExit') ?? '');
  const hasCondition = text
    ? text.words('Condition\\w+', 'ExecCondition').length > 0
    : status.ConditionResult === 'no' && status.ConditionTimestampMonotonic !== '0';
  const after = dropInsChangedBy(forecast, unitPaths(folders, unit));
  if (runsOnce && !no_block && !after) return 'stopped';
  const isTriedAndFailed = !text && status.ActiveState === 'failed';
  return runsOnce || hasCondition || isTriedAndFailed ? { after: forecast.task } : 'running';
}

/** Starting a unit starts those that it wants and stops those in conflict. Stopping it stops those that need it. */
async function foreseeOtherUnits(
  { unit, key, status, text }: Reading,
  action: Action,
  options: ServiceOptions,
  { forecast, host }: ForeseeContext,
): Promise<void> {
  const { mayStart, mayStop, readings } = forecast.model(PlannedServices);
  const named = (...keys: string[]): string[] => [
    ...keys.flatMap((one) => status[one]?.match(/\S+/g) ?? []),
    ...(text?.words(...keys) ?? []),
  ];
  const reached = async (units: string[], flag?: string): Promise<string[]> => {
    const script = sh`${systemctl(options)} list-dependencies --all --plain --no-pager ${flag} -- ${units}`;
    const { stdout } = await queryProgram(host, script, { ok: 'any', reads: [] });
    return [...units, ...(stdout.match(/[^\s\u25cf\u25cb\xd7*]+/g) ?? [])];
  };
  const note = async (tasks: Map<string, string>, units: readonly string[]): Promise<void> => {
    for (const other of await Promise.all(units.map((one) => keyOf(host, options, one))))
      if (other !== key) tasks.set(other, forecast.task);
  };
  if (action === 'stop') {
    const written = [...readings.values()].filter((other) =>
      other.text?.words('Requires', 'BindsTo', 'PartOf').includes(unit),
    );
    await note(
      mayStop,
      await reached([unit, ...named('ConsistsOf'), ...written.map((other) => other.unit)], '--reverse'),
    );
    // A socket, timer or path starts it again.
    if (named('TriggeredBy').length > 0) mayStart.set(key, forecast.task);
    return;
  }
  const triggered = /\.(socket|timer|path)$/.test(unit)
    ? [unit.replace(/\w+$/, 'service'), ...named('Unit', 'Triggers')]
    : [];
  await note(mayStart, await reached([unit, ...named('Wants', 'Requires', 'BindsTo', 'Upholds'), ...triggered]));
  await note(mayStop, named('Conflicts', 'ConflictedBy'));
}

async function foreseeLinks(
  { unit, key: own, status, folders: [folder], path, text: planned }: Reading,
  action: Action,
  options: ServiceOptions,
  context: ForeseeContext,
): Promise<void> {
  const { forecast, host } = context;
  const { states, doubts } = forecast.model(PlannedServices);
  const isMask = action === 'mask' || action === 'unmask';
  const text = isMask || !path ? undefined : (planned ?? (await readUnitText(host, path)));
  const links = (isMask ? [unit] : ((action === 'enable' ? text?.links(unit) : text?.possibleLinks(unit)) ?? [])).map(
    (link) => `${folder}/${link}`,
  );
  // Without its links such a unit is static, which counts as enabled.
  if (action === 'disable' && text && !text.isInstallable && status.UnitFileState !== 'generated')
    states.set(own, { ...states.get(own), enabled: true });
  for (const other of text?.words('Also') ?? []) {
    const key = await keyOf(host, options, other);
    states.set(key, { ...states.get(key), enabled: { after: forecast.task } });
  }
  // Another name comes and goes with its link.
  for (const alias of text?.words('Alias') ?? []) {
    const key = await keyOf(host, options, alias);
    states.set(key, { activity: { after: forecast.task }, enabled: { after: forecast.task } });
    doubts.set(key, doubts.get(key) ?? []);
  }
  if (action === 'disable' || action === 'unmask') await foreseeFiles(context, { removes: links });
  else
    await foreseeFiles(context, {
      brings: links.map((link) => ({ path: link, kind: 'link', target: isMask ? '/dev/null' : path })),
    });
  // systemd keeps the links of an init script in step, and those of a unit whose file is not known may be anywhere.
  const name = unit.replace(/\.service$/, '');
  const isUnseen = !isMask && (!text || status.UnitFileState === 'generated');
  const isUnitLink = (one: string): boolean =>
    one.startsWith(`${folder}/`) && /\.(wants|requires)\//.test(one) && (one.endsWith(`/${unit}`) || one.endsWith('*'));
  if (!isMask)
    await foreseeFiles(context, { mayEdit: (one) => isBootLink(one, name) || (isUnseen && isUnitLink(one)) });
}
