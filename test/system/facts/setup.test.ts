import { beforeAll, expect, test } from 'vitest';
import type { Run } from '../../support/run.ts';
import { bootHost, dedent, playbook, scratchProject, type LabHost } from '../support/lab.ts';

const FURNISH = dedent(`
  set -e
  ip link add my-br type bridge
  ip link add va type veth peer name vb
  ip link set va master my-br
  ip addr add 10.77.0.201/24 dev eth0
  ip addr add 10.79.0.1/24 brd + dev eth0 label eth0:1
  ip addr add fd00::1/64 dev eth0 nodad
  ip -6 route add default via fd00::fe
  ln -sf /usr/share/zoneinfo/Europe/Paris /etc/localtime
  printf '127.0.0.1 localhost\\n127.0.1.1 %s %s.example.test # own\\n' $(hostname) $(hostname) > /etc/hosts
  mkdir -p /etc/ansible/facts.d '/mnt/my share'
  mount -t tmpfs nas:/share '/mnt/my share'
  cd /etc/ansible/facts.d
  printf '[DEFAULT]\\nall=1\\n[App]\\nKey = 5%%%%\\nlong: x\\n  y\\n' > ini.fact
  echo '{"ratio": 1.5, "on": true}' > json.fact
  echo nonsense > bad.fact
  printf '#!/bin/sh\\necho [1]' > program.fact
  chmod +x program.fact
  while ip -6 addr show tentative | grep -q .; do sleep 0.2; done
`);

const SHOW_FACTS = playbook(`
  - { setup: {}, register: found }
  - { name: facts, debug: { msg: '{{ found.ansible_facts }}' } }
`);

/** What differs from one moment or connection to the next. Only its type is compared. */
const UNSTABLE =
  /^ansible_(uptime_seconds|memfree_mb|swapfree_mb|loadavg\..*|memory_mb\.\w+\.(free|used|cached)|date_time\.(?!tz).*|mounts\.\d+\.\w+_(used|available))$/;
/** What the module's notes say is not gathered, and variables that a login sets for itself. */
const LEFT_OUT = /^ansible_(devices\.[^.]+\.host|env\.(?!HOME$|PATH$|USER$).*)$/;
/** What ansible-core 2.22 added, and 2.20 lacks. */
const NEWER = /^ansible_(distribution_cpe_name|device_links\.paths|devices\..*\.links\.paths)$/;
const UNORDERED = /^ansible_(interfaces|virtualization_tech_\w+|all_ipv._addresses|locally_reachable_ips\.\w+)$/;

function flatten(value, path = ''): [string, unknown][] {
  if (LEFT_OUT.test(path) || NEWER.test(path)) return [];
  if (UNSTABLE.test(path)) return [[path, typeof value]];
  if (UNORDERED.test(path)) return [[path, new Set(value)]];
  if (value === null || typeof value !== 'object' || Object.keys(value).length === 0) return [[path, value]];
  return Object.entries(value).flatMap(([key, member]) => flatten(member, path ? `${path}.${key}` : key));
}

const factsOf = (run: Run) => Object.fromEntries(flatten(run.succeeded().task('facts').result?.msg));
/** Ansible lists mounts in the order in which its threads finish measuring them. */
function withMountsSorted(run: Run) {
  const facts = run.succeeded().task('facts').result?.msg as { ansible_mounts: { mount: string }[] };
  const mounts = facts.ansible_mounts.toSorted((one, other) => one.mount.localeCompare(other.mount));
  return Object.fromEntries(flatten({ ...facts, ansible_mounts: mounts }));
}

const projectFor = (host: LabHost, user: 'root' | 'deploy' = 'root') =>
  scratchProject({ inventory: host.inventoryLine(user), 'site.yml': SHOW_FACTS });

let host: LabHost;

beforeAll(async () => {
  host = await bootHost();
  await host.sh(FURNISH);
});

test.for(['root', 'deploy'] as const)('as %s, every stable fact is what Ansible finds', async (user) => {
  const project = projectFor(host, user);
  const expected = withMountsSorted(await project.ansible());
  expect(expected).toMatchObject({ ansible_domain: 'example.test', 'ansible_local.ini.App.key': '5%' });
  expect(withMountsSorted(await project.play())).toEqual(expected);
});

test('gathering opens no connection and sends no datagram or ping', async () => {
  const sent = () => host.sh('nstat -asz TcpActiveOpens UdpOutDatagrams Udp6OutDatagrams IcmpOutEchos Icmp6OutEchos');
  const before = await sent();
  (await projectFor(host).play()).succeeded();
  expect(before).toContain('UdpOutDatagrams');
  expect(await sent()).toBe(before);
});

test('a name with two addresses in /etc/hosts is left to the resolver', async () => {
  await host.sh('echo "::1 other.example.test $(hostname)" >> /etc/hosts');
  const project = projectFor(host);
  expect(factsOf(await project.play()).ansible_fqdn).toBe(factsOf(await project.ansible()).ansible_fqdn);
});

test('a host with neither Python nor ip', async () => {
  const bare = await bootHost({ image: 'no-python' });
  await bare.sh('rm /bin/ip /sbin/ip');
  const facts = factsOf(await projectFor(bare).play());
  expect(facts).toMatchObject({
    ansible_distribution_release: await bare.sh('. /etc/os-release; printf %s $VERSION_CODENAME'),
    'ansible_default_ipv4.address': bare.address,
    'ansible_default_ipv4.gateway': '10.77.0.254',
    'ansible_eth0.ipv4.netmask': '255.255.255.0',
    'ansible_lo.ipv6.0.address': '::1',
  });
  expect(Object.keys(facts).filter((name) => /^ansible_python|interpreter/.test(name))).toEqual([]);
});

test('a host with only BusyBox', async () => {
  const small = await bootHost({ image: 'busybox' });
  const [facts, full] = [factsOf(await projectFor(small).play()), factsOf(await projectFor(host).play())];
  const shared = ['ansible_kernel', 'ansible_memtotal_mb', 'ansible_processor_vcpus', 'ansible_mounts.0.size_total'];
  expect(facts).toMatchObject({
    ...Object.fromEntries(shared.map((name) => [name, full[name]])),
    ansible_distribution: 'BusyBox',
    ansible_hostname: small.name,
    ansible_user_shell: '/bin/sh',
    'ansible_date_time.tz': 'UTC',
    'ansible_default_ipv4.address': small.address,
    'ansible_env.HOME': '/root',
  });
});

test('a file system that does not answer is listed without its size', async () => {
  const stuck = await bootHost();
  await stuck.sh('mount -t tmpfs nas:/share /mnt');
  // A stand-in for a dead server: stat hangs on that one mount point.
  const hang = '#!/bin/sh\nfor word; do [ "$word" != /mnt ] || exec sleep 3600; done\nexec /usr/bin/stat "$@"\n';
  await stuck.sh('cat > /usr/local/bin/stat; chmod +x /usr/local/bin/stat', { input: hang });
  const project = projectFor(stuck);
  project.write({ 'site.yml': SHOW_FACTS.replace('setup: {}', 'setup: { gather_timeout: 1, filter: mounts }') });
  const { ansible_mounts: mounts } = (await project.play()).task('facts').result!.msg as Record<string, object[]>;
  expect(mounts?.at(-1)).toMatchObject({ mount: '/mnt' });
  expect(mounts?.at(-1)).not.toHaveProperty('size_total');
});
