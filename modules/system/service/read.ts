import { hasProgram, sh, withAdminPath, type Reader, type Script } from 'playbook-runner';
import { openrc, sysvinit } from './init-scripts.ts';
import type { ManagerName, Service, ServiceOptions } from './manager.ts';
import { IS_OFFLINE, systemd } from './systemctl.ts';

export const MANAGERS = { systemd, openrc, sysvinit };

/** Sets `$manager`. Where systemd is installed but not running, it is used in a chroot, and init scripts in a container. */
function detectManager(name: string): Script {
  return sh`if [ -d /run/systemd/system ]; then manager=systemd
    elif ${hasProgram('openrc')}; then manager=openrc
    elif [ /sbin/init -ef /lib/systemd/systemd ] && { [ ! -f /etc/init.d/${name} ] || ${IS_OFFLINE}; }; then manager=systemd
    else manager=sysvinit
    fi`;
}

/** Finds the host's service manager, unless it is given, and asks it about a service, in one query. */
export async function readService(host: Reader, options: ServiceOptions, use?: ManagerName): Promise<Service> {
  const branches = Object.values(MANAGERS)
    .filter(({ name }) => use === undefined || name === use)
    .map((manager) => sh`${manager.name}) ${manager.inspect(options)} ;;`);
  const { stdout } = await host.query(
    withAdminPath(sh`${use ? sh`manager=${use}` : detectManager(options.name)}
    echo $manager
    case $manager in ${branches} esac`),
    { reads: use ? [] : ['package:openrc'] },
  );
  const end = stdout.indexOf('\n');
  const manager = MANAGERS[stdout.slice(0, end) as ManagerName];
  return { manager, ...manager.parse(stdout.slice(end + 1), options) };
}
