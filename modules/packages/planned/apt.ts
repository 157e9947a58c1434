// apt as it would be: its configuration, indexes and database are copies in the workspace, with the planned changes in them.
import { sh, succeeds, withAdminPath, type Forecast, type Reader, type Script } from 'playbook-runner';
import { PlannedPackages, plannedSettings } from './model.ts';
import { readPlanned, workspaceOf, writeCopy } from './workspace.ts';

const inEtc = (...names: string[]): string[] => names.map((name) => `/etc/apt/${name}`);
const SOURCES = inEtc('sources.list', 'sources.list.d/', 'preferences', 'preferences.d/');
const SETTINGS = inEtc('apt.conf', 'apt.conf.d/', 'auth.conf', 'auth.conf.d/');
const KEYRINGS = inEtc('trusted.gpg', 'trusted.gpg.d/');
const SIGNED_BY = /(?<=\bsigned-by(?:=|:\s*))\/[^\s\]]+/gi;

/** A server that cannot be reached draws only a warning from apt-get. */
export const UNREACHABLE_SOURCE = /^W: (Some index files failed|Failed to fetch)/m;

/** Hooks are programs of the host's, which write where they like. */
const HOOKS = ['Pre-Invoke', 'Post-Invoke', 'Post-Invoke-Success', 'Post-Invoke-Stats'].flatMap((name) => [
  `APT::Update::${name}`,
  `APT::Install::${name}`,
  `DPkg::${name}`,
]);

/**
 * Gives the start of a command line for apt-get or apt-cache that only asks. In a plan it answers for the host as it would be, and
 * writes nowhere but in the workspace.
 */
export async function aptPrograms(
  host: Reader,
  { usesIndexes = true } = {},
): Promise<(program: 'apt-get' | 'apt-cache') => Script> {
  const { forecast } = host;
  if (!forecast) return (program) => sh`${program}`;
  const model = forecast.model(PlannedPackages);
  const folder = await workspaceOf(host);
  const isChanged = forecast.changedBy('file:*', 'package:*');
  const knowsSources = !isChanged || (await copyConfiguration(host, `${folder}/root`));
  const start = (program: string): Script => sh`APT_CONFIG=${folder}/first.conf ${program} -c ${folder}/last.conf`;
  const { rc, stderr } = await host.query(
    withAdminPath(sh`mkdir -p ${folder} && cd ${folder} || exit
      ${configure(folder, isChanged ? `${folder}/root` : '', model.refreshes > 0)}
      ${copyDatabase(forecast)}
      ${model.refreshes > 0 && refresh(start('apt-get'), model.refreshes)}`),
    { stdin: plannedRecords(model), ok: 'any', reads: [] },
  );
  if (rc !== 0 || UNREACHABLE_SOURCE.test(stderr) || !knowsSources) model.unknownIndexesAfter ??= forecast.task;
  const task = model.unknownIndexesAfter ?? model.perhapsRefreshedBy;
  if (task && usesIndexes) forecast.approximate(`it is not known what apt's indexes offer after "${task}"`, task);
  return start;
}

/** Returns whether the sources are known. A key that is not shows when the indexes are refreshed. */
async function copyConfiguration(host: Reader, root: string): Promise<boolean> {
  const sources = await readPlanned(host, SOURCES);
  const settings = await readPlanned(host, SETTINGS);
  if (!settings.isWhole) host.forecast!.approximate("it is not known what apt's settings would be");
  const named: string[] = [];
  const move = (path: string): string => (path.startsWith('/') && named.push(path) ? root + path : path);
  for (const [path, bytes] of sources.files) {
    const text = bytes.toString('latin1').replace(SIGNED_BY, (paths) => paths.split(',').map(move).join());
    sources.files.set(path, Buffer.from(text, 'latin1'));
  }
  const copies = [sources, settings, await readPlanned(host, [...KEYRINGS, ...named])];
  await writeCopy(host, root, new Map(copies.flatMap(({ files }) => [...files])));
  return sources.isWhole;
}

/** apt reads `first.conf` before the host's settings, and `last.conf` after them. */
function configure(folder: string, root: string, isRefreshed: boolean): Script {
  const settings = {
    'Dir::Cache': `${folder}/cache`,
    'Dir::Cache::archives': `${folder}/cache/archives`,
    'Dir::Cache::pkgcache': `${folder}/cache/pkgcache.bin`,
    'Dir::Cache::srcpkgcache': `${folder}/cache/srcpkgcache.bin`,
    'Dir::Log': folder,
    'Dir::Log::Planner': '',
    'Dir::Log::Solver': '',
    'Dir::State::status': `${folder}/status`,
    'Dir::State::extended_states': `${folder}/extended_states`,
    ...(isRefreshed && { 'Dir::State::lists': `${folder}/lists` }),
    'Acquire::Languages': 'none',
    'Debug::NoLocking': 'true',
    // apt's own user cannot enter the private folder.
    'APT::Sandbox::User': 'root',
  };
  const last = [
    ...[...HOOKS, 'AptCli::Hooks', 'Acquire::Languages'].map((name) => `#clear ${name};`),
    ...Object.entries(settings).map(([name, value]) => `${name} "${value}";`),
  ];
  const parts = [...SOURCES, ...SETTINGS, ...KEYRINGS].filter((path) => path.endsWith('/'));
  return sh`mkdir -p cache/archives/partial lists/partial lists/auxfiles ${root !== '' && parts.map((path) => root + path)} &&
    { [ -z "$APT_CONFIG" ] || cat "$APT_CONFIG"; echo ${`Dir::Etc "${root}/etc/apt";`}; } >first.conf &&
    printf '%s\n' ${last} >last.conf || exit`;
}

function plannedRecords({ packages }: PlannedPackages): string {
  const records = [...packages.values()].filter(({ status }) => status !== 'not-installed');
  return records
    .map(({ name, arch, version, status, control }) => {
      const fields = control
        .replace(/^(Package|Status|Architecture|Version|Filename|Size|MD5sum|SHA\d+):.*\n?/gm, '')
        .trim();
      const state = `${status === 'installed' ? 'install' : 'deinstall'} ok ${status}`;
      return `Package: ${name}\nStatus: ${state}\nArchitecture: ${arch}\nVersion: ${version}\n${fields}\n\n`;
    })
    .join('');
}

/** The planned packages' records are on standard input, and take the place of the real ones. */
function copyDatabase(forecast: Forecast): Script {
  const pairs = (values: Map<string, string>): string => [...values].flat().join(' ');
  const replaced = [...forecast.model(PlannedPackages).packages.keys()].join(' ');
  const marks = plannedSettings(forecast, 'package-mark');
  const automatic = [...marks].flatMap(([name, mark]) => (mark === 'auto' ? [name] : []));
  const program = String.raw`
    BEGIN { RS = ""; ORS = "\n\n"; for (n = split(selected, word, " "); n > 1; n -= 2) selection[word[n - 1]] = word[n] }
    {
      arch = match($0, /\nArchitecture: [^\n]*/) ? substr($0, RSTART + 15, RLENGTH - 15) : "all"
      key = arch == "all" || arch == native ? $2 : $2 ":" arch
      if (index(" " replaced " ", " " key " ")) next
      if (key in selection) sub(/\nStatus: [a-z]+/, "\nStatus: " selection[key])
      print
    }`;
  const selected = pairs(plannedSettings(forecast, 'package-selection'));
  const copy = sh`awk -v native="$native" -v selected=${selected} ${program}`;
  return sh`native=$(dpkg --print-architecture)
    ${copy} replaced=${replaced} /var/lib/dpkg/status replaced= - >next || exit
    cmp -s next status || { mv next status; rm -f cache/pkgcache.bin; }
    cat /var/lib/apt/extended_states 2>/dev/null | ${copy} replaced=${[...marks.keys()].join(' ')} - >extended_states
    for name in ${automatic}; do printf 'Package: %s\nArchitecture: %s\nAuto-Installed: 1\n\n' "$name" "$native"; done >>extended_states`;
}

/** It starts from the host's own indexes, so that it fetches no more than the run will. */
function refresh(aptGet: Script, count: number): Script {
  return sh`[ ! -e refreshed.${count} ] || exit 0
    for index in /var/lib/apt/lists/*_*; do
      case $index in *_Translation-*) continue ;; esac
      [ ! -f "$index" ] || [ -e "lists/\${index##*/}" ] || cp -pL "$index" lists || exit
    done
    touch -t 200001010000 lists refreshed.${count}
    ${aptGet} -q update`;
}

/** What the latest refresh does: whether it changes an index, and whether it moves the time that apt's module goes by. */
export async function readRefresh(host: Reader, count: number): Promise<{ fetches: boolean; movesTime: boolean }> {
  const folder = await workspaceOf(host);
  const [fetches, hasStamp, isStamped] = await Promise.all([
    succeeds(host, sh`[ ${folder}/lists -nt ${folder}/refreshed.${count} ]`, []),
    succeeds(host, sh`[ -e /var/lib/apt/periodic/update-success-stamp ]`, []),
    succeeds(host, sh`APT_CONFIG=${folder}/first.conf apt-config dump | grep -q update-success-stamp`, []),
  ]);
  return { fetches, movesTime: isStamped || (fetches && !hasStamp) };
}
