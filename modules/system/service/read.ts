import { sh, type Reader } from 'playbook-runner';
import { openrc, sysvinit } from './init-scripts.ts';
import { DETECT_MANAGER, WITH_SBIN, type ManagerName, type Service, type ServiceOptions } from './manager.ts';
import { systemd } from './systemctl.ts';

const MANAGERS = { systemd, openrc, sysvinit };

/** Finds the host's service manager, unless it is given, and asks it about a service, in one query. */
export async function readService(host: Reader, options: ServiceOptions, use?: ManagerName): Promise<Service> {
  const branches = Object.values(MANAGERS)
    .filter(({ name }) => use === undefined || name === use)
    .map((manager) => sh`${manager.name}) ${manager.inspect(options)} ;;`);
  const { stdout } = await host.query(sh`${WITH_SBIN}
    ${use ? sh`manager=${use}` : DETECT_MANAGER}
    echo $manager
    case $manager in ${branches} esac`);
  const end = stdout.indexOf('\n');
  const manager = MANAGERS[stdout.slice(0, end) as ManagerName];
  return { manager, ...manager.parse(stdout.slice(end + 1), options) };
}
