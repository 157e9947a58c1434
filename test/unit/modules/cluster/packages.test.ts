import { expect, test } from 'vitest';
import { checkAssociations, resolve } from '../../../../modules/cluster/packages/associations.ts';
import { commonFamily, familyOf, type Family } from '../../../../modules/cluster/packages/family.ts';
import { hasRole } from '../../../../modules/cluster/packages/roles.ts';
import { readSettings, type PackagesArgs } from '../../../../modules/cluster/packages/settings.ts';
import { Data } from '../../../../src/sdk/index.ts';

function settingsOf(args: object) {
  const settings = readSettings({ config: {}, recommended_versions: {}, ...args } as PackagesArgs, () => {});
  checkAssociations(settings, () => {});
  return settings;
}

function resolved(args: object, family: Family, name = 'containerd') {
  const warnings: string[] = [];
  const all = resolve(settingsOf(args), family, { withGlobal: true, warn: (message) => warnings.push(message) });
  return { packages: all.get(name)?.package_name, warnings: warnings.length };
}

test.each([
  ['debian', '12', 'debian'],
  ['ubuntu', '24.04', 'debian'],
  ['ubuntu', '26.04', 'ubuntu26.04'],
  ['ubuntu', '26.10', 'debian'],
  ['ol', '8.10', 'rhel8'],
  ['almalinux', '10.0', 'rhel10'],
  ['centos', '7', 'unknown'],
  ['fedora', '9', 'unsupported'],
])('%s %s is of the family %s', (id, version, family) => {
  expect(familyOf({ id, version })).toBe(family);
});

test('the family of a set leaves out the unreachable', () => {
  expect(commonFamily(['debian', '<undefined>', 'debian'])).toBe('debian');
  expect(commonFamily(['debian', 'unsupported'])).toBe('multiple');
  expect([commonFamily([]), commonFamily(['<undefined>'])]).toEqual(['<undefined>', '<undefined>']);
});

test('roles are groups of the same name, unless they are mapped', () => {
  expect(hasRole(['control_plane'], ['control-plane'], {})).toBe(true);
  expect(hasRole(['masters'], ['control-plane'], { control_plane: ['etcd', 'masters'] })).toBe(true);
  expect(hasRole(['worker'], ['worker'], { worker: 'nodes' })).toBe(false);
});

const recommended_versions = {
  containerd: {
    'v1.34.2': { debian: '2.2.1*' },
    'v1.34': { debian: '2.2.*', rhel9: '1.7*' },
    default: { debian: '1.*' },
  },
};

test.each([
  ['v1.34.2', 'debian', 'containerd=2.2.1*', 0],
  ['1.34.2', 'rhel9', 'containerd.io-1.7*', 0],
  ['v1.34.0', 'debian', 'containerd=2.2.*', 0],
  ['v1.30.0', 'debian', 'containerd=1.*', 0],
  [undefined, 'debian', 'containerd=1.*', 0],
  ['v1.34.2', 'rhel8', 'containerd.io', 1],
] as const)('Kubernetes %s on %s gets %s', (kubernetes_version, family, entry, warnings) => {
  expect(resolved({ kubernetes_version, recommended_versions }, family)).toEqual({ packages: [entry], warnings });
});

test('a list replaces the earlier one, unless it asks to merge', () => {
  const layered = (global: unknown[]) =>
    resolved(
      {
        recommended_versions,
        associations: {
          debian: { containerd: { package_name: ['a', { '<<': 'merge' }] } },
          containerd: { package_name: global },
        },
      },
      'debian',
    ).packages;
  expect(layered([{ '<<': 'merge' }, 'b'])).toEqual(['a', 'containerd=1.*', 'b']);
  expect(layered([{ '<<': 'replace' }, 'b'])).toEqual(['b']);
});

test('built-in names differ by family', () => {
  const names = (family: Family) => ['iptables', 'semanage'].map((name) => resolved({}, family, name).packages?.[0]);
  expect(names('ubuntu26.04')).toEqual(['iptables', undefined]);
  expect(names('rhel8')).toEqual(['iptables', 'policycoreutils-python-utils']);
  expect(names('rhel10')).toEqual(['iptables-nft', 'policycoreutils-python-utils']);
});

test('an argument replaces the key of config, and upgrade includes everything by default', () => {
  const config = { install: ['a'], remove: [], upgrade: { exclude: ['k*'] }, cache_versions: false };
  expect(settingsOf({ config, install: Data.of(['b']) })).toMatchObject({
    install: { include: ['b'] },
    remove: { include: [] },
    upgrade: { include: ['*'], exclude: ['k*'] },
    cache_versions: false,
  });
});

test.each([
  [{ config: { install: [''] } }, 'is no package'],
  [{ config: { install: ['a b'] } }, 'is no package'],
  [{ config: { install: ['--force'] } }, 'is no package'],
  [{ config: { install: ['openssh-server-'] } }, 'is no package'],
  [{ config: { install: { exclude: ['a'] } } }, 'install needs an include list'],
  [{ config: { remove: { include: ['a', '**'] } } }, 'remove cannot be "*"'],
  [{ config: { instal: [] } }, 'config has no key "instal"'],
  [{ mandatory: { wget: true } }, 'mandatory has no key "wget"'],
  [{ manage: ['docker'] }, 'no association "docker"'],
  [{ associations: { rhel8: { haproxy: { package: 'x' } } } }, 'associations.rhel8.haproxy has no key "package"'],
  [{ associations: { debian: { semanage: { package_name: 'x' } } } }, 'associations.debian.semanage cannot be set'],
  [{ associations: { mine: { cache_versions: 'maybe' } } }, 'must be true or false'],
  [{ recommended_versions: { haproxy: { default: { rhel9: 2.4 } } } }, 'put it in quotes'],
])('%j is refused', (args, message) => {
  expect(() => settingsOf(args)).toThrow(message);
});
