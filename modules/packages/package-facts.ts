import {
  arg,
  Data,
  defineModule,
  fail,
  hasProgram,
  sh,
  succeeds,
  withAdminPath,
  type Fields,
  type Forecast,
  type Reader,
  type Script,
} from 'playbook-runner';
import { splitVersion } from './manager/versions.ts';
import { aptPrograms } from './planned/apt.ts';
import { PlannedPackages, unlistedPackages } from './planned/model.ts';
import { workspaceOf } from './planned/workspace.ts';

interface Source {
  readonly program: string;
  readonly list: Script | ((host: Reader) => Promise<Script>);
  readonly parse: (output: string) => Described[];
}

type Described = Fields & { readonly name: string };

const rows = (output: string): string[][] => output.match(/.+/g)?.map((line) => line.split('\t')) ?? [];

const SOURCES: Readonly<Record<string, Source>> = {
  apk: {
    program: 'apk',
    list: sh`apk info -v`,
    parse: (output) =>
      Array.from(output.matchAll(/^(\S+)-([^-\s]+)-(r\d+)$/gm), ([, name = '', version, release]) => ({
        name,
        version,
        release,
      })),
  },
  apt: {
    program: 'dpkg-query',
    async list(host) {
      const isDebian = !host.forecast || (await succeeds(host, hasProgram('dpkg-query'), []));
      const aptCache = isDebian ? (await aptPrograms(host, { usesIndexes: false }))('apt-cache') : sh`false`;
      // In a plan, apt's copy of the database has the planned packages.
      const copy = host.forecast && `--admindir=${await workspaceOf(host)}`;
      return sh`dpkg-query ${copy} -W -f '\${db:Status-Status}\t\${Package}\t\${Version}\t\${Architecture}\t\${Section}\n' &&
        echo && ${aptCache} policy && echo && ${aptCache} policy $(dpkg-query ${copy} -W -f '\${binary:Package} ')`;
    },
    parse: parseDebian,
  },
  pacman: {
    program: 'pacman',
    // It fails without a word if its database is empty.
    list: sh`pacman -Qi || [ -z "$(pacman -Qq 2>&1)" ]`,
    parse: (output) =>
      output.split(/\n\n(?=Name )/).map((block) => {
        const field = (label: string): string => new RegExp(`^${label} *: (.*)`, 'm').exec(block)?.[1] ?? '';
        const provides = field('Provides') === 'None' ? null : field('Provides').match(/(?<=^| )[^ =]+/g);
        return { name: field('Name'), version: field('Version'), arch: field('Architecture'), provides };
      }),
  },
  rpm: {
    program: 'rpm',
    list: sh`rpm -qa --qf '%{NAME}\t%{VERSION}\t%{RELEASE}\t%|EPOCH?{%{EPOCH}}|\t%|ARCH?{%{ARCH}}|\n'`,
    parse: (output) =>
      rows(output).map(([name = '', version, release, epoch, arch]) => ({
        name,
        version,
        release,
        epoch: epoch ? Number(epoch) : null,
        arch: arch || null,
      })),
  },
};

const MANAGERS = ['auto', 'apk', 'apt', 'pacman', 'rpm', 'dnf', 'dnf5', 'yum', 'zypper'];

export default defineModule({
  name: 'package_facts',
  readOnly: true,
  facts: () => ['packages'],
  summary: 'List the installed packages as the fact `packages`.',
  args: {
    manager: arg.list(arg.string(), { default: ['auto'], doc: `The databases to read: ${MANAGERS.join(', ')}.` }),
    strategy: arg.choice(['first', 'all'], {
      default: 'first',
      doc: 'Whether to stop at the first database that has packages.',
    }),
  },
  returns: {
    'ansible_facts.packages':
      'By name, a list of dicts with `name`, `version` and `source`; from apt also `arch`, `category` and `origin`; from rpm also `release`, `epoch` and `arch`.',
  },
  notes: [
    'The databases of portage, FreeBSD and OpenBSD are not supported.',
    'apk has been tested only against a sample of its output.',
  ],
  example: `- package_facts:
- debug:
    msg: "nginx {{ ansible_facts.packages.nginx[0].version }}"
  when: "'nginx' in ansible_facts.packages"`,
  async read({ manager, strategy }, host) {
    const names = sourceNames(manager.map((name) => name.toLowerCase()));
    const lists = (await Promise.all(names.map((name) => readSource(name, host)))).filter(({ length }) => length > 0);
    if (lists.length === 0) fail(`Could not detect a package manager among these: ${names.join(', ')}`);
    const doubtful = host.forecast?.model(PlannedPackages).doubtful ?? new Map<string, string>();
    const unlistedAfter = host.forecast && unlistedPackages(host.forecast);
    if (unlistedAfter) host.forecast!.doubt(`it is not known which packages "${unlistedAfter}" leaves`, unlistedAfter);
    return { found: (strategy === 'first' ? lists.slice(0, 1) : lists).flat(), doubtful };
  },
  plan(_, { found, doubtful }) {
    const packages = new Map<string, Described[]>();
    for (const item of found) packages.set(item.name, [...(packages.get(item.name) ?? []), item]);
    for (const name of doubtful.keys()) packages.delete(name);
    const [task] = doubtful.values();
    const facts = { packages: task === undefined ? packages : Data.unknown(task, packages) };
    return { changes: [], effects: [{ type: 'facts', facts }] };
  },
});

function sourceNames(managers: readonly string[]): string[] {
  const unsupported = managers.filter((name) => !MANAGERS.includes(name));
  if (unsupported.length > 0) fail(`Unsupported package managers requested: ${unsupported.join(', ')}`);
  const named = managers.filter((name) => name !== 'auto').map((name) => (name in SOURCES ? name : 'rpm'));
  return [...new Set([...named, ...(managers.includes('auto') ? Object.keys(SOURCES) : [])])];
}

async function readSource(source: string, host: Reader): Promise<Described[]> {
  const { program, list, parse } = SOURCES[source] as Source;
  const script = sh`${hasProgram(program)} || exit 0; ${typeof list === 'function' ? await list(host) : list}`;
  const { stdout } = await host.query(withAdminPath(script), { reads: [] });
  if (!stdout) return [];
  // Only apt can be asked about the host as it would be.
  if (source !== 'apt' && source !== 'rpm') host.forecast?.dependOn();
  const found = source === 'rpm' && host.forecast ? withPlannedRpms(parse(stdout), host.forecast) : parse(stdout);
  return found.map((item) => ({ ...item, source }));
}

function withPlannedRpms(real: readonly Described[], forecast: Forecast): Described[] {
  const planned = [...forecast.model(PlannedPackages).packages.values()];
  const added = planned.flatMap(({ name, arch, version, status }) => {
    const { epoch, upstream, release } = splitVersion(version);
    return status === 'installed' ? [{ name, version: upstream, release, epoch: Number(epoch) || null, arch }] : [];
  });
  return [...real.filter((item) => !planned.some(({ name }) => name === item.name)), ...added];
}

/** A package's origin is that of the first index which offers its installed version. */
function parseDebian(output: string): Described[] {
  const [database = '', indexes = '', policies = ''] = output.split('\n\n');
  const releases = indexes.matchAll(/^ *-?\d+ (.*)\n +release (?:.*,)?o=([^,\n]*)/gm);
  const origins = new Map(Array.from(releases, ([, index, origin]) => [index, origin]));
  const installedFrom = policies.matchAll(/^([^\s:]+)\S*:\n(?: .*\n)*? \*{3} .*\n +-?\d+ (.*)/gm);
  const sources = new Map(Array.from(installedFrom, ([, name, index]) => [name, index]));
  return rows(database)
    .filter(([status]) => status !== 'config-files' && status !== 'not-installed')
    .map(([, name = '', version, arch, category]) => ({
      name,
      version,
      arch,
      category,
      origin: origins.get(sources.get(name)) ?? '',
    }));
}
