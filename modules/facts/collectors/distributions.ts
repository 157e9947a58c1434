// Ansible's names for Linux distributions, by the ID in os-release. Any other gets its NAME as name and family.
import type { ProbeResults } from '../probe.ts';

export interface Release {
  readonly id: string;
  readonly version: string;
  readonly codename?: string | undefined;
  readonly minor?: string | undefined;
  /** These override the table's. */
  readonly name?: string;
  readonly variety?: string;
  readonly file?: string;
}

export interface Distribution {
  /** By default, the NAME in os-release. */
  readonly name?: string | undefined;
  readonly family: string;
  readonly variety?: string;
  /** The file that Ansible says it went by, if not os-release. */
  readonly file?: string;
  /** Corrects what os-release says, where the distribution has a more exact source. */
  readonly refine?: (release: Release, probed: ProbeResults) => Partial<Release>;
}

const debian = (name?: string): Distribution => ({ name, family: 'Debian', variety: 'Debian' });
const redHat = (name: string): Distribution => ({
  name,
  family: 'RedHat',
  variety: 'RedHat',
  file: '/etc/redhat-release',
});
const suse = (name?: string): Distribution => ({ name, family: 'Suse', variety: 'SUSE' });
const arch: Distribution = { name: 'Archlinux', family: 'Archlinux', variety: 'Archlinux', file: '/etc/arch-release' };

const minorOf = (version: string | undefined): string | undefined => /^\d+\.(\d+)/.exec(version ?? '')?.[1];

function debianPointRelease({ version }: Release, probed: ProbeResults): Partial<Release> {
  const exact = probed.file('/etc/debian_version');
  const minor = minorOf(exact);
  return { version: exact && (minor || version === 'NA') ? exact : version, minor };
}

function centosRelease({ version }: Release, probed: ProbeResults): Partial<Release> {
  const line = probed.file('/etc/centos-release') ?? '';
  if (line.includes('Stream')) return { codename: 'Stream', variety: 'CentOS', file: '/etc/centos-release' };
  return { version: /\d+\.\d+/.exec(line)?.[0] ?? version };
}

const servicePack = ({ version }: Release): Partial<Release> => ({ codename: minorOf(version) ?? '0' });

export const DISTRIBUTIONS: ReadonlyMap<string, Distribution> = new Map(
  Object.entries<Distribution>({
    debian: { ...debian('Debian'), refine: debianPointRelease },
    raspbian: { ...debian('Debian'), refine: (_, probed) => ({ minor: minorOf(probed.file('/etc/debian_version')) }) },
    ubuntu: debian('Ubuntu'),
    linuxmint: debian('Linux Mint'),
    kali: debian('Kali'),
    parrot: debian('Parrot'),
    devuan: debian('Devuan'),
    deepin: debian('Deepin'),
    'cumulus-linux': debian('Cumulus Linux'),
    pop: { family: 'Debian' },
    neon: { family: 'Debian' },

    rhel: redHat('RedHat'),
    centos: { ...redHat('CentOS'), refine: centosRelease },
    rocky: redHat('Rocky'),
    almalinux: redHat('AlmaLinux'),
    fedora: redHat('Fedora'),
    scientific: redHat('Scientific'),
    cloudlinux: redHat('CloudLinux'),
    eurolinux: redHat('EuroLinux'),
    virtuozzo: redHat('Virtuozzo'),
    alinux: redHat('Alibaba'),
    uniontech: { name: 'UnionTech', family: 'RedHat', variety: 'UnionTech', file: '/etc/redhat-release' },
    openeuler: { family: 'RedHat' },
    ol: { name: 'OracleLinux', family: 'RedHat', variety: 'OracleLinux', file: '/etc/oracle-release' },
    amzn: {
      name: 'Amazon',
      family: 'RedHat',
      variety: 'Amazon',
      refine: ({ version }) => ({ minor: minorOf(version) ?? 'NA' }),
    },

    sles: { ...suse('SLES'), refine: servicePack },
    sles_sap: { ...suse('SLES_SAP'), refine: servicePack },
    sled: { ...suse('SLED'), refine: servicePack },
    'sl-micro': suse('SL-Micro'),
    'opensuse-leap': { ...suse(), refine: servicePack },
    'opensuse-tumbleweed': { ...suse(), refine: () => ({ codename: '' }) },
    'opensuse-microos': { ...suse(), refine: () => ({ codename: '' }) },

    alpine: {
      name: 'Alpine',
      family: 'Alpine',
      variety: 'Alpine',
      file: '/etc/alpine-release',
      refine: ({ version }, probed) => ({ version: probed.file('/etc/alpine-release') ?? version }),
    },
    arch,
    archarm: arch,
    manjaro: arch,
    endeavouros: arch,
    gentoo: { name: 'Gentoo', family: 'Gentoo' },
  }),
);
