import { expect, test } from 'vitest';
import { distribution, lsb } from '../../../../modules/facts/collectors/distribution.ts';
import { packageManager, serviceManager } from '../../../../modules/facts/collectors/managers.ts';
// Release files, each with the facts that ansible-core 2.20.3 gave on a host that had them.
import recorded from './fixtures/distributions.json' with { type: 'json' };
import { collect } from './support.ts';

test.for(Object.entries(recorded))('%s', ([, { files, facts }]) => {
  // These two describe Ansible's own search, and not the host.
  const aside = { distribution_file_search_string: undefined, distribution_file_parsed: undefined };
  const newer = { distribution_cpe_name: undefined };
  expect({ ...collect(distribution, { files }), ...aside, ...newer }).toEqual({ ...facts, ...aside });
});

test("the CPE name, and UnionTech's server, which ansible-core 2.22 added", () => {
  const factsOf = (text: string) => collect(distribution, { files: { '/etc/os-release': text } });
  expect(factsOf('ID=rocky\nCPE_NAME="cpe:/o:rocky:rocky:9"\n').distribution_cpe_name).toBe('cpe:/o:rocky:rocky:9');
  expect(factsOf('ID=uos\nVERSION_ID="20"\nVERSION_CODENAME=kongzi\nPLATFORM_ID="platform:uelc20"\n')).toMatchObject({
    distribution: 'UnionTech',
    os_family: 'RedHat',
    distribution_release: 'kongzi',
    distribution_cpe_name: null,
  });
});

test('a host with no release file is OtherLinux', () => {
  expect(collect(distribution, {})).toMatchObject({ distribution: 'OtherLinux', distribution_version: 'NA' });
});

test('lsb comes from the program, os-release or lsb-release', () => {
  const { files } = recorded['Ubuntu 22.04'];
  const jammy = {
    id: 'Ubuntu',
    release: '22.04',
    major_release: '22',
    codename: 'jammy',
    description: 'Ubuntu 22.04.4 LTS',
  };
  expect(collect(lsb, { files })).toEqual({ lsb: jammy });
  expect(collect(lsb, { files, outputs: { lsb: 'os-release\n' } })).toEqual({ lsb: jammy });
  expect(collect(lsb, { outputs: { lsb: 'Distributor ID:\tRocky\nRelease:\t9.3\n' } })).toEqual({
    lsb: { id: 'Rocky', release: '9.3', major_release: '9' },
  });
  expect(collect(lsb, {})).toEqual({ lsb: {} });
});

test.for([
  ['Debian', ['/usr/bin/dnf', '/usr/bin/apt-get'], '', 'apt'],
  ['RedHat', ['/usr/bin/dnf', '/usr/bin/yum', '/usr/bin/apt-get'], '', 'dnf'],
  ['RedHat', ['/usr/bin/dnf', '/usr/bin/yum'], '/usr/bin/dnf\n', 'dnf5'],
  ['RedHat', ['/usr/bin/yum'], '', 'yum'],
  ['Suse', ['/usr/bin/zypper', '/usr/bin/apt-get'], '', 'zypper'],
  ['Wolfi', ['/sbin/apk'], '', 'apk'],
  ['NixOS', [], '', 'unknown'],
] as [string, string[], string, string][])('the package manager of %s with %j', ([family, paths, dnf5, expected]) => {
  expect(collect(packageManager, { paths, outputs: { dnf5 }, known: { os_family: family } })).toEqual({
    pkg_mgr: expected,
  });
});

test.for([
  ['systemd', [], 'systemd'],
  ['init', ['/sbin/openrc', '/etc/init.d'], 'openrc'],
  ['bash', ['/etc/init.d'], 'sysvinit'],
  ['runit-init', [], 'runit'],
  ['sh', [], 'service'],
] as [string, string[], string][])('the service manager when the first process is %s', ([first, paths, expected]) => {
  const files = { '/proc/1/comm': `${first}\n` };
  expect(collect(serviceManager, { files, paths, known: { system: 'Linux' } })).toEqual({ service_mgr: expected });
});
