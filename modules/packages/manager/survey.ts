// The one query about a host's packages: its release, its package manager and everything in that manager's database.
import { sh, withAdminPath, type Forecast, type Reader, type Script } from 'playbook-runner';
import {
  consultPackages,
  keyOf,
  namesInField,
  PlannedPackages,
  plannedSettings,
  providedBy,
} from '../planned/model.ts';

export interface Package {
  readonly name: string;
  readonly arch: string;
  /** With its epoch, if it has one, and its revision or release: `1:2.0-3`. */
  readonly version: string;
  /** dpkg also knows packages that are half installed, or removed but for their configuration files. */
  readonly status: 'installed' | 'broken' | 'config-files';
  readonly held: boolean;
  /** The virtual names that dpkg has for it. */
  readonly provides?: readonly string[] | undefined;
  /** It is not on the host: a transaction that was not applied would install it. */
  readonly predicted?: boolean;
}

export interface Survey {
  /** `ID` and `VERSION_ID` of os-release. */
  readonly release: { readonly id: string; readonly version: string };
  /** By the name of its module, such as `apt` or `pacman`; empty if there is none. */
  readonly manager: string;
  /** Empty unless the manager is apt or of dnf's family. */
  readonly packages: readonly Package[];
  /** Names that something installed provides. From rpm, only among the `capabilities` asked for. */
  readonly provided: ReadonlySet<string>;
  readonly capabilities?: readonly string[] | undefined;
  /** What apt installed only because something else needed it. */
  readonly automatic: ReadonlySet<string>;
  /** dpkg's native architecture. */
  readonly arch: string;
  /** Whether apt has any index. An image is often shipped without. */
  readonly hasIndexes: boolean;
  /** When apt last refreshed its indexes, and the time now, in seconds by the host's clock. */
  readonly refreshed: number;
  readonly now: number;
}

export interface SurveyOptions {
  /** Reads this database, whichever manager is the host's own. */
  readonly database?: 'dpkg' | 'rpm' | undefined;
  /** Virtual names and files to look up in rpm, which has too many to list. */
  readonly capabilities?: readonly string[] | undefined;
  /** For a plan, the entries that the caller's decisions depend on. By default the capabilities, or else everything. */
  readonly about?: readonly string[] | undefined;
  /** rpm's root folder. */
  readonly root?: string | undefined;
}

// The release comes first, since Debian packages dnf and Fedora packages apt.
const DETECT_MANAGER = withAdminPath(sh`
ID= ID_LIKE= VERSION_ID=
for file in /etc/os-release /usr/lib/os-release; do [ -r $file ] && . $file && break; done
case " $ID $ID_LIKE " in
  *' debian '* | *' ubuntu '*) tools=apt-get ;;
  *' rhel '* | *' fedora '* | *' centos '*) tools='dnf5 dnf yum' ;;
  *suse*) tools=zypper ;;
  *) tools='pacman apk emerge xbps-install opkg apt-get dnf5 dnf yum zypper pkg pkg_add brew port' ;;
esac
manager=
for tool in $tools; do command -v $tool >/dev/null && manager=$tool && break; done
printf 'host\t%s\t%s\t%s\n' "$ID" "$VERSION_ID" "$manager"`);

const MODULES: Readonly<Record<string, string>> = {
  'apt-get': 'apt',
  emerge: 'portage',
  'xbps-install': 'xbps',
  pkg: 'pkgng',
  pkg_add: 'openbsd_pkg',
  brew: 'homebrew',
  port: 'macports',
};

const READ_DPKG = sh`
dpkg-query -W -f 'package\t\${Package}\t\${Architecture}\t\${Version}\t\${db:Status-Status}\t\${db:Status-Want}\t\${Provides}\n' || exit
stamp=/var/lib/apt/periodic/update-success-stamp
[ -e $stamp ] || stamp=/var/lib/apt/lists
printf 'clock\t%s\t%s\n' "$(stat -c %Y $stamp 2>/dev/null)" "$(date +%s)"
for index in /var/lib/apt/lists/*Packages*; do [ -e "$index" ] && echo indexed && break; done
cat /var/lib/apt/extended_states 2>/dev/null`;

export const RPM_RECORD = String.raw`package\t%{NAME}\t%{ARCH}\t%|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE}\tinstalled\n`;

function readRpm({ capabilities = [], root = '/' }: SurveyOptions): Script {
  const rpm = sh`rpm --nodigest --nosignature ${root !== '/' && ['--root', root]}`;
  const providers = sh`${rpm} -q --whatprovides --qf '[provides\t%{PROVIDENAME}\n][provides\t%{FILENAMES}\n]' -- ${capabilities} 2>/dev/null |
    grep -Fx ${capabilities.map((name) => ['-e', `provides\t${name}`])}`;
  return sh`${rpm} -qa --qf ${RPM_RECORD} || exit
    ${capabilities.length > 0 && providers}`;
}

export async function surveyHost(host: Reader, options: SurveyOptions = {}): Promise<Survey> {
  const script = sh`${DETECT_MANAGER}
    case ${options.database ?? sh`$manager`} in
      dpkg | apt-get) ${READ_DPKG} ;;
      rpm | dnf5 | dnf | yum) ${readRpm(options)} ;;
    esac
    true`;
  const { stdout } = await host.query(script, { reads: [], shared: true });
  const survey = { ...parseSurvey(stdout), capabilities: options.capabilities };
  const { forecast } = host;
  if (!forecast) return survey;
  consultPackages(forecast, options.about ?? options.capabilities);
  return asPlanned(survey, forecast);
}

function asPlanned(survey: Survey, forecast: Forecast): Survey {
  const { packages, refreshes, perhapsRefreshedBy } = forecast.model(PlannedPackages);
  const selections = plannedSettings(forecast, 'package-selection');
  const marks = plannedSettings(forecast, 'package-mark');
  const kept = survey.packages.filter((known) => !packages.has(keyOf(known, survey.arch)));
  const planned = [...packages.values()].flatMap(({ name, arch, version, status }): Package[] =>
    status === 'not-installed' ? [] : [{ name, arch, version, status, held: false }],
  );
  const virtual = [
    ...kept.flatMap(({ provides = [] }) => provides),
    ...[...packages.values()].flatMap(({ control }) => providedBy(control)),
  ];
  const removed = [...packages.values()].flatMap(({ name, status }) => (status === 'installed' ? [] : [name]));
  // rpm has told what is provided, and not by which package.
  const isVirtual = (name: string): boolean => !survey.packages.some((known) => known.name === name);
  if (!survey.arch && removed.length > 0 && [...survey.provided].some(isVirtual))
    forecast.dependOn(removed.map((name) => `package:${name}`));
  const isAutomatic = (name: string): boolean => marks.get(name) !== 'manual';
  const isHeld = ({ name, held }: Package): boolean => (selections.has(name) ? selections.get(name) === 'hold' : held);
  return {
    ...survey,
    packages: [...kept, ...planned].map((known) => ({ ...known, held: isHeld(known) })),
    provided: new Set(survey.arch ? virtual : [...survey.provided].filter((name) => !removed.includes(name))),
    automatic: new Set([...survey.automatic, ...marks.keys()].filter(isAutomatic)),
    hasIndexes: survey.hasIndexes || refreshes > 0,
    refreshed: refreshes > 0 && !perhapsRefreshedBy ? survey.now : survey.refreshed,
  };
}

export function parseSurvey(output: string): Survey {
  const rows = output.split('\n').map((line) => line.split('\t'));
  const records = (kind: string): string[][] => rows.filter(([first]) => first === kind).map((row) => row.slice(1));
  const [id = '', version = '', tool = ''] = records('host')[0] ?? [];
  const [refreshed = 0, now = 0] = records('clock')[0] ?? [];
  const known = records('package').filter(([, , , status]) => status !== 'not-installed');
  const packages = known.map(toPackage);
  const virtualNames = packages.flatMap(({ provides = [] }) => provides);
  const automatic = output.matchAll(/^Package: (\S+)\n(?:Architecture: .*\n)?Auto-Installed: 1$/gm);
  return {
    release: { id, version },
    manager: MODULES[tool] ?? tool,
    packages,
    provided: new Set([...virtualNames, ...records('provides').flat()]),
    automatic: new Set(Array.from(automatic, ([, name = '']) => name)),
    arch: packages.find(({ name }) => name === 'dpkg')?.arch ?? '',
    hasIndexes: records('indexed').length > 0,
    refreshed: Number(refreshed),
    now: Number(now),
  };
}

function toPackage([name = '', arch = '', version = '', status, wanted, provides]: string[]): Package {
  const known = status === 'installed' || status === 'config-files';
  const virtual = status === 'installed' && provides ? { provides: namesInField(provides) } : {};
  return { name, arch, version, status: known ? status : 'broken', held: wanted === 'hold', ...virtual };
}

export function installedPackages(survey: Survey): Package[] {
  return survey.packages.filter(({ status }) => status === 'installed');
}

export function databaseOf({ manager }: Survey): 'dpkg' | 'rpm' | undefined {
  if (manager === 'apt') return 'dpkg';
  return ['dnf5', 'dnf', 'yum'].includes(manager) ? 'rpm' : undefined;
}
