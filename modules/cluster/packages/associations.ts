// Logical names, and the packages that they stand for on each OS family.
import { fail, type Fields, type Plain } from 'playbook-runner';
import { FAMILIES, isFamily, usesApt, type Family } from './family.ts';
import type { Settings } from './settings.ts';
import { asEntry, asList, asMapping, asSwitch, asText, type Mapping } from './shapes.ts';

export interface Association {
  readonly package_name: readonly string[];
  readonly service_name?: string | undefined;
  readonly executable_name?: string | undefined;
  readonly config_location?: string | undefined;
  readonly cache_versions: boolean;
  /** The roles that it applies to. Without them it applies to every host. */
  readonly groups?: readonly string[] | undefined;
}

export type Associations = ReadonlyMap<string, Association>;

export const KUBERNETES_ROLES = ['control-plane', 'worker'];

export function builtIn(family: Family): Map<string, Association> {
  const apt = usesApt(family);
  const cached = (name: string, groups: string[]): Association => ({
    package_name: [name],
    cache_versions: true,
    groups,
  });
  const tool = (name: string, groups = [...KUBERNETES_ROLES, 'balancer']): Association => ({
    ...cached(name, groups),
    cache_versions: false,
  });
  const daemon = (name: string, config: string, executable = name): Partial<Association> => ({
    service_name: name,
    executable_name: executable,
    config_location: config,
  });
  return new Map(
    Object.entries({
      containerd: {
        ...cached(apt ? 'containerd' : 'containerd.io', KUBERNETES_ROLES),
        ...daemon('containerd', '/etc/containerd/config.toml'),
      },
      haproxy: {
        ...cached('haproxy', ['balancer']),
        ...daemon('haproxy', '/etc/haproxy/haproxy.cfg', apt ? 'haproxy' : '/usr/sbin/haproxy'),
      },
      keepalived: {
        ...cached('keepalived', ['keepalived']),
        ...daemon('keepalived', '/etc/keepalived/keepalived.conf'),
      },
      audit: {
        ...cached(apt ? 'auditd' : 'audit', KUBERNETES_ROLES),
        ...daemon('auditd', '/etc/audit/rules.d/predefined.rules', 'auditctl'),
      },
      conntrack: cached(apt ? 'conntrack' : 'conntrack-tools', KUBERNETES_ROLES),
      iptables: cached(apt || family === 'rhel8' ? 'iptables' : 'iptables-nft', KUBERNETES_ROLES),
      openssl: tool('openssl'),
      curl: tool('curl'),
      kmod: tool('kmod'),
      unzip: tool('unzip', []),
      ...(apt ? {} : { semanage: tool('policycoreutils-python-utils') }),
    }),
  );
}

const TEXT_FIELDS = ['service_name', 'executable_name', 'config_location'] as const;
const FIELDS = ['package_name', ...TEXT_FIELDS, 'cache_versions', 'groups'];

/** Fields merge one by one. */
export function override(earlier: Association | undefined, written: Plain | undefined, where: string): Association {
  const base = earlier ?? { package_name: [], cache_versions: true };
  const fields = asMapping(written, where, FIELDS);
  const field = <T>(name: string, read: (value: Plain, where: string) => T): T | undefined =>
    fields[name] === undefined || fields[name] === null ? undefined : read(fields[name], `${where}.${name}`);
  return {
    package_name: field('package_name', (value, at) => asList(value, at, base.package_name)) ?? base.package_name,
    ...Object.fromEntries(TEXT_FIELDS.map((name) => [name, field(name, asText) ?? base[name]])),
    cache_versions: field('cache_versions', asSwitch) ?? base.cache_versions,
    groups: field('groups', (value, at) => asList(value, at, base.groups, asText)) ?? base.groups,
  };
}

/** The overrides that stand under no family. KubeMarine's `rhel` is for release 7, which no host here can have. */
export function globalSection({ associations }: Settings): Mapping {
  return Object.fromEntries(Object.entries(associations).filter(([name]) => !isFamily(name) && name !== 'rhel'));
}

/** Built in, then the recommended version, then the family's section, then the global one if it is for this family. */
export function resolve(
  settings: Settings,
  family: Family,
  { withGlobal, warn }: { withGlobal: boolean; warn: (message: string) => void },
): Associations {
  const sections: [string, Mapping][] = [
    [`associations.${family}`, asMapping(settings.associations[family], `associations.${family}`)],
    ['associations', withGlobal ? globalSection(settings) : {}],
  ];
  const associations = builtIn(family);
  const unversioned = new Map<string, string>();
  for (const [name, association] of associations) {
    const [bare = ''] = association.package_name;
    const pattern = recommendedVersion(settings, name, family);
    if (pattern)
      associations.set(name, { ...association, package_name: [bare + (usesApt(family) ? '=' : '-') + pattern] });
    else if (name in settings.recommended_versions) unversioned.set(name, bare);
  }
  for (const [where, section] of sections) {
    if ('semanage' in section && usesApt(family))
      fail(`${where}.semanage cannot be set: ${family} has no such package`);
    for (const [name, written] of Object.entries(section)) {
      associations.set(name, override(associations.get(name), written, `${where}.${name}`));
    }
  }
  for (const [name, bare] of unversioned) {
    if (!associations.get(name)?.package_name.includes(bare)) continue;
    const version = settings.kubernetes_version ?? 'of any version';
    warn(`No version of ${name} is recommended for Kubernetes ${version} on ${family}, so any will do`);
  }
  return associations;
}

function recommendedVersion(settings: Settings, name: string, family: Family): string | undefined {
  const where = `recommended_versions.${name}`;
  const table = asMapping(settings.recommended_versions[name], where);
  const exact = settings.kubernetes_version?.replace(/^v?/, 'v');
  for (const key of exact ? [exact, exact.split('.', 2).join('.'), 'default'] : ['default']) {
    const pattern = asMapping(table[key] ?? table[key.replace(/^v/, '')], `${where}.${key}`)[family];
    if (pattern !== undefined && pattern !== null) return asEntry(pattern, `${where}.${key}.${family}`);
  }
  return undefined;
}

/** Refuses mistakes in every family's section, in use or not, and in the names that refer to associations. */
export function checkAssociations(settings: Settings, warn: (message: string) => void): void {
  const silently = { withGlobal: false, warn: () => {} };
  const names = FAMILIES.flatMap((family) => [...resolve(settings, family, silently).keys()]);
  for (const [name, written] of Object.entries(globalSection(settings))) {
    override(undefined, written, `associations.${name}`);
    names.push(name);
  }
  const unknown = settings.manage?.find((name) => !names.includes(name));
  if (unknown !== undefined) fail(`manage: there is no association "${unknown}"`);
  for (const name of Object.keys(settings.recommended_versions)) {
    if (!builtIn('rhel9').has(name)) warn(`recommended_versions.${name} is ignored: no such association is built in`);
  }
}

/** As results and the finalized document show them: by name, with a single package as text. */
export function showAssociations(associations: Associations): Map<string, Fields> {
  const names = [...associations.keys()].sort();
  return new Map(
    names.map((name) => {
      const { package_name, service_name, executable_name, config_location, cache_versions, groups } = associations.get(
        name,
      ) as Association;
      const packages = package_name.length === 1 ? package_name[0] : package_name;
      return [name, { package_name: packages, service_name, executable_name, config_location, cache_versions, groups }];
    }),
  );
}
