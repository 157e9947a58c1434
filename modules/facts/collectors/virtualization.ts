import { sh } from 'playbook-runner';
import type { Collector } from '../collector.ts';
import type { ProbeResults } from '../probe.ts';
import { DMI } from './hardware.ts';

type Role = 'guest' | 'host';

/** A technology shows where a file exists, and matches the pattern if there is one. */
type Sign = readonly [technology: string, file: string, pattern?: RegExp];

const CONTAINER_SIGNS: readonly Sign[] = [
  ['docker', '/proc/1/cgroup', /\/docker(\/|-[0-9a-f]+\.scope)/],
  ['lxc', '/proc/1/cgroup', /\/lxc\/|\/machine\.slice\/machine-lxc/],
  ['containerd', '/proc/1/cgroup', /\/system\.slice\/containerd\.service/],
];

const GUEST_SIGNS: readonly Sign[] = [
  ['oVirt', `${DMI}/sys_vendor`, /^oVirt$/],
  ['RHV', `${DMI}/product_family`, /^RHV$/],
  ['kvm', `${DMI}/product_name`, /^(KVM|KVM Server|Bochs|AHV)$/],
  ['RHEV', `${DMI}/product_name`, /^RHEV Hypervisor$/],
  ['VMware', `${DMI}/product_name`, /^VMware/],
  ['openstack', `${DMI}/product_name`, /^OpenStack (Compute|Nova)$/],
  ['xen', `${DMI}/bios_vendor`, /^Xen$/],
  ['virtualbox', `${DMI}/bios_vendor`, /^innotek GmbH$/],
  ['kvm', `${DMI}/bios_vendor`, /^(Amazon EC2|DigitalOcean|Hetzner)$/],
  ['kvm', `${DMI}/sys_vendor`, /^(QEMU|Amazon EC2|DigitalOcean|Google|Scaleway|Nutanix)$/],
  ['KubeVirt', `${DMI}/sys_vendor`, /^KubeVirt$/],
  ['VirtualPC', `${DMI}/sys_vendor`, /^Microsoft Corporation$/],
  ['parallels', `${DMI}/sys_vendor`, /^Parallels/],
  ['openstack', `${DMI}/sys_vendor`, /^OpenStack Foundation$/],
  ['kvm', '/proc/cpuinfo', /^model name.*QEMU Virtual CPU/m],
  ['uml', '/proc/cpuinfo', /^(vendor_id.*User Mode Linux|model name.*UML)/m],
  ['powervm_lx86', '/proc/cpuinfo', /^vendor_id.*PowerVM Lx86/m],
];

const HOST_SIGNS: readonly Sign[] = [
  ['kvm', '/proc/modules', /^kvm /m],
  ['virtualbox', '/proc/modules', /^vboxdrv /m],
];

const LAST_GUEST_SIGNS: readonly Sign[] = [['kvm', '/proc/modules', /^virtio /m]];
const LAST_HOST_SIGNS: readonly Sign[] = [['kvm', '/dev/kvm']];

const SYSTEMD_CONTAINER = '/run/systemd/container';
const XEN_CAPABILITIES = '/proc/xen/capabilities';

// Only the verdict leaves the host: a container's first process often has secrets in its environment.
const containerVariable = sh`
  while IFS= read -r _line || [ -n "$_line" ]; do
    case $_line in
      *container=lxc*) echo lxc ;;
      *container=podman*) echo podman ;;
      *container=*) echo container ;;
    esac
    _line=
  done </proc/1/environ`;

export const virtualization: Collector = {
  probe: () => ({
    files: [
      SYSTEMD_CONTAINER,
      XEN_CAPABILITIES,
      ...[...CONTAINER_SIGNS, ...GUEST_SIGNS, ...HOST_SIGNS].map(([, file]) => file),
    ],
    paths: ['/.dockerenv', '/proc/vz', '/proc/bc', '/proc/lve', '/proc/xen', '/dev/kvm'],
    scripts: { containerVariable },
  }),
  facts(probed) {
    const found = findTechnologies(probed);
    const named = (wanted: Role): Set<string> =>
      new Set(found.filter(([, role]) => role === wanted).map(([technology]) => technology));
    const [type = 'NA', role = 'NA'] = found[0] ?? [];
    return {
      virtualization_type: type,
      virtualization_role: role,
      virtualization_tech_guest: named('guest'),
      virtualization_tech_host: named('host'),
    };
  },
};

/** Innermost first: a container in a virtual machine is a container. */
function findTechnologies(probed: ProbeResults): [string, Role][] {
  const shown = (signs: readonly Sign[]): string[] =>
    signs
      .filter(([, file, pattern]) => (pattern ? pattern.test(probed.file(file) ?? '') : probed.exists(file)))
      .map(([technology]) => technology);
  const as = (role: Role, technologies: string[]): [string, Role][] => technologies.map((name) => [name, role]);

  const openvz = probed.exists('/proc/vz') && !probed.exists('/proc/lve') ? ['openvz'] : [];
  const isOpenvzHost = probed.exists('/proc/bc');
  const containers = [
    ...shown(CONTAINER_SIGNS),
    probed.output('containerVariable').split('\n')[0],
    ...(isOpenvzHost ? [] : openvz),
    probed.file(SYSTEMD_CONTAINER),
    ...shown([['docker', '/.dockerenv']]),
  ].filter((name): name is string => Boolean(name));
  return [
    ...as('guest', containers.length > 0 ? [...containers, 'container'] : []),
    ...as('host', isOpenvzHost ? openvz : []),
    ...as(probed.file(XEN_CAPABILITIES)?.includes('control_d') ? 'host' : 'guest', shown([['xen', '/proc/xen']])),
    ...as('guest', shown(GUEST_SIGNS)),
    ...as('host', shown(HOST_SIGNS)),
    ...as('guest', shown(LAST_GUEST_SIGNS)),
    ...as('host', shown(LAST_HOST_SIGNS)),
  ];
}
