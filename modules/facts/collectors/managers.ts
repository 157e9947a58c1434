import { sh } from 'playbook-runner';
import type { Collector } from '../collector.ts';
import type { ProbeResults } from '../probe.ts';
import { integerOf } from '../text.ts';

/** The first that is installed wins, after the ones of the host's own family. */
const PACKAGE_MANAGERS = [
  { name: 'atomic_container', path: '/run/ostree-booted', family: 'RedHat' },
  { name: 'dnf', path: '/usr/bin/dnf', family: 'RedHat' },
  { name: 'dnf', path: '/usr/bin/microdnf', family: 'RedHat' },
  { name: 'yum', path: '/usr/bin/yum', family: 'RedHat' },
  { name: 'apt', path: '/usr/bin/apt-get', family: 'Debian' },
  { name: 'zypper', path: '/usr/bin/zypper', family: 'Suse' },
  { name: 'apk', path: '/sbin/apk', family: 'Alpine' },
  { name: 'pacman', path: '/usr/bin/pacman', family: 'Archlinux' },
  { name: 'portage', path: '/usr/bin/emerge', family: 'Gentoo' },
  { name: 'homebrew', path: '/opt/homebrew/bin/brew', family: 'Darwin' },
  { name: 'homebrew', path: '/usr/local/bin/brew', family: 'Darwin' },
  { name: 'macports', path: '/opt/local/bin/port', family: 'Darwin' },
  { name: 'pkgng', path: '/usr/sbin/pkg', family: 'FreeBSD' },
  { name: 'xbps', path: '/usr/bin/xbps-install' },
  { name: 'opkg', path: '/bin/opkg' },
];

export const packageManager: Collector = {
  probe: () => ({
    paths: PACKAGE_MANAGERS.map(({ path }) => path),
    scripts: { dnf5: sh`for _p in dnf microdnf; do [ /usr/bin/$_p -ef /usr/bin/dnf5 ] && echo "/usr/bin/$_p"; done` },
  }),
  facts(probed, _request, known) {
    const installed = PACKAGE_MANAGERS.filter(({ path }) => probed.exists(path));
    const found = installed.find(({ family }) => family === known.os_family) ?? installed[0];
    return { pkg_mgr: found && probed.output('dnf5').includes(found.path) ? 'dnf5' : (found?.name ?? 'unknown') };
  },
};

const INIT_NAMES = new Map([
  ['procd', 'openwrt_init'],
  ['runit-init', 'runit'],
  ['openrc-init', 'openrc'],
]);

const SYSTEMD_RUNNING = '/run/systemd/system';

export const serviceManager: Collector = {
  probe: () => ({
    files: ['/proc/1/comm'],
    paths: [SYSTEMD_RUNNING, '/sbin/initctl', '/etc/init', '/sbin/openrc', '/etc/init.d'],
    scripts: { initIsSystemd: sh`[ /sbin/init -ef /lib/systemd/systemd ] && has systemctl && echo yes` },
  }),
  facts(probed, _request, { system }) {
    const first = probed.file('/proc/1/comm');
    // `init` could be any of them, and a shell is only a container's command.
    if (first && first !== 'init' && !first.endsWith('sh')) return { service_mgr: INIT_NAMES.get(first) ?? first };
    if (system === 'Linux') return { service_mgr: installedInit(probed) };
    return { service_mgr: system === 'Darwin' ? 'launchd' : 'bsdinit' };
  },
};

function installedInit(probed: ProbeResults): string {
  if (probed.exists(SYSTEMD_RUNNING)) return 'systemd';
  if (probed.exists('/sbin/initctl') && probed.exists('/etc/init')) return 'upstart';
  if (probed.exists('/sbin/openrc')) return 'openrc';
  if (probed.output('initIsSystemd')) return 'systemd';
  return probed.exists('/etc/init.d') ? 'sysvinit' : 'service';
}

const SYSTEMD_LIBRARIES = ['lib', 'lib64', 'lib/*-linux-*'].map((lib) => `/usr/${lib}/systemd/libsystemd-shared-*`);

export const systemd: Collector = {
  // Its library has the version in its name and the features in its text, whereas `systemctl --version` is slow to start.
  probe: () => ({
    paths: [SYSTEMD_RUNNING, ...SYSTEMD_LIBRARIES],
    scripts: {
      systemdFeatures: sh`for _p in ${sh.raw(SYSTEMD_LIBRARIES.join(' '))}; do
        [ -d ${SYSTEMD_RUNNING} ] && [ -f "$_p" ] || continue
        grep -azm 1 '^[-+]PAM [-+]' "$_p" || systemctl --version
        break
      done`,
    },
  }),
  facts(probed) {
    const version = integerOf(probed.find(/libsystemd-shared-(\d+)/)[0]?.[0]);
    const features = /^[-+]PAM [ -~]*/m.exec(probed.output('systemdFeatures'))?.[0];
    return { systemd: version && probed.exists(SYSTEMD_RUNNING) ? { features, version } : undefined };
  },
};
