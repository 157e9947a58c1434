import { sh } from 'playbook-runner';
import type { Collector, Facts } from '../collector.ts';
import type { ProbeResults } from '../probe.ts';
import { assignmentsOf, capitalize, pairsOf } from '../text.ts';
import { DISTRIBUTIONS, type Distribution, type Release } from './distributions.ts';
import { readUname, unameProbe } from './platform.ts';

const OS_RELEASE_FILES = ['/etc/os-release', '/usr/lib/os-release'];
const LSB_RELEASE = '/etc/lsb-release';
const VENDOR_FILES = [
  '/etc/debian_version',
  ...['redhat', 'centos', 'oracle', 'system', 'alpine', 'arch'].map((vendor) => `/etc/${vendor}-release`),
];

function readOsRelease(probed: ProbeResults): Partial<Record<string, string>> {
  return assignmentsOf(OS_RELEASE_FILES.map((file) => probed.file(file)).find(Boolean));
}

export const distribution: Collector = {
  probe: () => ({
    files: [...OS_RELEASE_FILES, ...VENDOR_FILES],
    scripts: { ...unameProbe.scripts, macVersion: sh`on_linux || sw_vers -productVersion` },
  }),
  facts(probed) {
    const { system, release, version } = readUname(probed);
    if (system === 'Linux') return linuxFacts(probed);
    if (system === 'Darwin') return versionFacts('MacOSX', 'Darwin', probed.output('macVersion').trim(), release);
    return versionFacts(system, system, /^\d[\d.]*/.exec(release)?.[0] ?? version, release);
  },
};

function linuxFacts(probed: ProbeResults): Facts {
  const os = readOsRelease(probed);
  const generic = genericRelease(os, probed);
  // UnionTech's server is built on RPM, and may share its ID with the desktop, which is built on Debian.
  const known: Distribution | undefined = DISTRIBUTIONS.get(
    os.PLATFORM_ID?.startsWith('platform:uel') ? 'uniontech' : generic.id,
  );
  const release = { ...generic, ...known?.refine?.(generic, probed) };
  const name = release.name ?? known?.name ?? os.NAME ?? 'OtherLinux';
  const file = release.file ?? known?.file;
  return {
    ...versionFacts(name, known?.family ?? name, release.version, release.codename),
    distribution_minor_version: release.minor,
    distribution_cpe_name: os.CPE_NAME || null,
    distribution_file_path: file && probed.exists(file) ? file : '/etc/os-release',
    distribution_file_variety: release.variety ?? known?.variety ?? 'NA',
    distribution_file_parsed: true,
  };
}

/** From os-release, or on a system older than that, from a line such as `CentOS release 6.10 (Final)`. */
function genericRelease(os: Partial<Record<string, string>>, probed: ProbeResults): Release {
  const [, vendor = '', version, codename] =
    /^(Red Hat|\S+).* release (\S+)(?: \((.+)\))?/.exec(probed.file('/etc/redhat-release') ?? '') ?? [];
  if (!os.ID) return { id: vendor === 'Red Hat' ? 'rhel' : vendor.toLowerCase(), version: version ?? 'NA', codename };
  return {
    id: os.ID.toLowerCase(),
    version: os.VERSION_ID ?? 'NA',
    codename: os.VERSION_CODENAME ?? os.UBUNTU_CODENAME ?? /\((\D+)\)/.exec(os.VERSION ?? '')?.[1],
  };
}

function versionFacts(name: string, family: string, version: string, release = 'NA'): Facts {
  return {
    distribution: name,
    os_family: family,
    distribution_version: version,
    distribution_major_version: version.split('.')[0],
    distribution_release: release,
  };
}

export const lsb: Collector = {
  probe: () => ({
    files: [...OS_RELEASE_FILES, LSB_RELEASE],
    // On Debian and its kin the program is slow, and only repeats os-release.
    scripts: {
      lsb: sh`has lsb_release && if [ -e /etc/debian_version ]; then echo os-release; else lsb_release -a; fi`,
    },
  }),
  facts(probed) {
    const [id, release, description, codename] = lsbFields(probed);
    return { lsb: { id, release, description, codename, major_release: release?.split('.')[0] } };
  },
};

function lsbFields(probed: ProbeResults): (string | undefined)[] {
  const printed = probed.output('lsb').trim();
  if (printed === 'os-release') {
    const { ID = '', NAME = '', VERSION_ID = 'n/a', PRETTY_NAME, VERSION_CODENAME = 'n/a' } = readOsRelease(probed);
    return [NAME.toLowerCase() === ID ? NAME : capitalize(ID), VERSION_ID, PRETTY_NAME, VERSION_CODENAME];
  }
  if (printed) {
    const fields = new Map(pairsOf(printed, ':'));
    return ['Distributor ID', 'Release', 'Description', 'Codename'].map((field) => fields.get(field));
  }
  const fields = assignmentsOf(probed.file(LSB_RELEASE));
  return ['ID', 'RELEASE', 'DESCRIPTION', 'CODENAME'].map((field) => fields[`DISTRIB_${field}`]);
}
