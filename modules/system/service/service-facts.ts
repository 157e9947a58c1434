import {
  Data,
  defineModule,
  hasProgram,
  sh,
  withAdminPath,
  type Fields,
  type Forecast,
  type Reader,
  type Script,
} from 'playbook-runner';
import { packagesChangingService, packagesStartingServices } from '../../shared/package-scripts.ts';
import { PlannedServices } from './planned.ts';
import { resourceOf, unitFolders, unitName, unitPaths } from './unit-files.ts';

type Entry = Fields & { readonly name: string };

export default defineModule({
  name: 'service_facts',
  readOnly: true,
  facts: () => ['services'],
  summary: "List the host's services and their states as the fact `services`.",
  args: {},
  returns: {
    'ansible_facts.services':
      'By name, a dict with `name`, `state` and `source`; from systemd also `status`, such as enabled; from OpenRC also `runlevels`.',
  },
  notes: ['Services of systemd, OpenRC and SysV init are listed; not those of Upstart, AIX or the BSDs.'],
  example: `- service_facts:
- service: { name: firewalld, state: stopped }
  when: "'firewalld.service' in ansible_facts.services"`,
  async read(_, host) {
    const [[scripts, files], openrc, loaded] = await Promise.all([
      slowLists(host),
      openrcServices(host),
      host.query(listFromSystemd('list-units'), { reads: [] }),
    ]);
    const found = [...initScripts(scripts), ...openrc, ...(await units(host, rowsOf(loaded.stdout), rowsOf(files)))];
    const services = new Map(found.map((entry) => [entry.name, entry]));
    return host.forecast ? plannedServices(host, host.forecast, services) : services;
  },
  plan(_, services) {
    if (services instanceof Map && services.size === 0)
      return { changes: [], result: { skipped: true, msg: 'Failed to find any services.' } };
    return { changes: [], effects: [{ type: 'facts', facts: { services } }] };
  },
});

/** The state of a service that a planned change may bear on is unknown, and so are the names that it may add or remove. */
async function plannedServices(
  host: Reader,
  forecast: Forecast,
  services: Map<string, Entry>,
): Promise<Map<string, Entry> | Data> {
  const { mayStart, mayStop, states } = forecast.model(PlannedServices);
  const folders = await unitFolders(host, { name: '' });
  const planned = new Map<string, Entry>();
  for (const [name, entry] of services) {
    const unit = unitName(name);
    const files = [...unitPaths(folders, unit), `/etc/init.d/${name}`].map((path) => `file:${path}`);
    if (
      forecast.changedBy(...files) ??
      packagesChangingService(forecast, unit, true)[0] ??
      forecast.unknownBy(resourceOf(name))
    )
      continue;
    const own =
      forecast.changedBy(resourceOf(name)) ?? (states.has(unit) ? forecast.changedBy('service:*') : undefined);
    const mover =
      entry.state === 'running' ? mayStop.get(unit) : (mayStart.get(unit) ?? packagesStartingServices(forecast));
    const unknown = (task: string | undefined, field: string): Fields =>
      task && entry[field] ? { [field]: Data.unknown(task) } : {};
    planned.set(name, {
      ...entry,
      ...unknown(own ?? mover, 'state'),
      ...unknown(own, 'status'),
      ...unknown(own, 'runlevels'),
    });
  }
  const contents = [...folders, '/etc/init.d'].map((folder) => `file:${folder}/*`);
  const adder = forecast.changedBy('package:*', 'service:*', ...contents);
  const task = adder ?? [...services.keys()].map((name) => forecast.unknownBy(resourceOf(name))).find(Boolean);
  return task ? Data.unknown(task, planned) : planned;
}

// Red Hat's `service` has no list of its own, but its chkconfig has.
const LIST_INIT_SCRIPTS = withAdminPath(sh`if ${hasProgram('chkconfig')}; then
  chkconfig --list 2>/dev/null | while read -r name _ _ _ level3 _; do
    case $level3 in 3:*) ;; *) continue ;; esac
    if service "$name" status >/dev/null 2>&1 </dev/null; then sign=+; else sign=-; fi
    echo " [ $sign ]  $name $level3"
  done
elif ${hasProgram('service')} && ! ${hasProgram('rc-status')}; then service --status-all 2>/dev/null
fi`);

function listFromSystemd(...what: string[]): Script {
  return sh`[ ! -d /run/systemd/system ] || systemctl ${what} --type service --all --plain --full --no-legend --no-pager`;
}

/**
 * Each takes a tenth of a second or more, so the host makes them side by side. Without the pattern, systemd would work
 * out the state of every kind of unit, since only systemctl applies `--type`.
 */
async function slowLists(host: Reader): Promise<[initScripts: string, unitFiles: string]> {
  const script = sh`{ ${LIST_INIT_SCRIPTS}
    } | { ${listFromSystemd('list-unit-files', '*.service')} </dev/null && printf '\0' && cat; }`;
  const [files = '', scripts = ''] = (await host.query(script, { reads: [] })).stdout.split('\0');
  return [scripts, files];
}

function rowsOf(listing: string): string[][] {
  return listing.match(/.+/g)?.map((line) => line.trim().split(/\s+/)) ?? [];
}

function initScripts(listing: string): Entry[] {
  return Array.from(listing.matchAll(/^ *\[ ([+-]) \] +(\S+)(?: 3:(\w+))?$/gm), ([, sign, name = '', level3]) => ({
    name,
    state: sign === '+' ? 'running' : 'stopped',
    status: level3 && (level3 === 'on' ? 'enabled' : 'disabled'),
    source: 'sysv',
  }));
}

async function openrcServices(host: Reader): Promise<Entry[]> {
  const { stdout } = await host.query(
    withAdminPath(sh`${hasProgram('rc-status')} || exit 0
    rc-update show -v 2>/dev/null; rc-status --nocolor --servicelist 2>/dev/null; true`),
    { reads: [] },
  );
  const levels = stdout.matchAll(/^ *(\S+) \|(.*)$/gm);
  const runlevels = new Map(Array.from(levels, ([, name, list = '']) => [name, list.match(/\S+/g)]));
  return Array.from(stdout.matchAll(/^ (\S+) +\[ *(\w+)/gm), ([, name = '', state]) => ({
    name,
    runlevels: runlevels.get(name) ?? null,
    state,
    source: 'openrc',
  }));
}

async function units(host: Reader, loaded: string[][], files: string[][]): Promise<Entry[]> {
  const settings = new Map(files.map(([name = '', setting]) => [name, setting]));
  const entries = loaded.map(([name = '', load = '', active = '', detail]) => {
    const fault = [load, active].find((word) => ['not-found', 'masked', 'failed'].includes(word));
    const status = fault ?? settings.get(name) ?? active;
    return { name, state: detail === 'running' ? 'running' : 'stopped', status, source: 'systemd' };
  });
  for (const { name } of entries) settings.delete(name);
  const states = await statesOfUnlisted(host, settings);
  return [
    ...entries,
    ...Array.from(settings, ([name, status]) => ({ name, state: states(name), status, source: 'systemd' })),
  ];
}

/** A unit that is not loaded is inactive, unless it is another name of one that is. A template has no state. */
async function statesOfUnlisted(
  host: Reader,
  settings: ReadonlyMap<string, string | undefined>,
): Promise<(name: string) => string> {
  const isTemplate = (name: string): boolean => name.endsWith('@.service');
  const aliases = [...settings.keys()].filter(
    (name) => !isTemplate(name) && ['alias', 'enabled', 'static'].includes(settings.get(name) ?? ''),
  );
  const output =
    aliases.length > 0 ? await host.query(sh`systemctl is-active -- ${aliases}`, { ok: 'any', reads: [] }) : undefined;
  const states = output?.stdout.split('\n') ?? [];
  return (name) => (isTemplate(name) ? 'unknown' : states[aliases.indexOf(name)] || 'inactive');
}
