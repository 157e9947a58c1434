import { posix } from 'node:path';
import { fail, requireProgram, sh, type Script } from 'playbook-runner';
import { startsAtBoot } from './init-scripts.ts';
import type { Service, ServiceManager, ServiceOptions } from './manager.ts';

export function systemctl({ scope = 'system', force, no_block }: Omit<ServiceOptions, 'name'>): Script {
  const flags = [scope !== 'system' && `--${scope}`, force === true && '--force', no_block === true && '--no-block'];
  // sudo drops the variable by which systemctl finds a user's own manager.
  const runtime = scope === 'user' && sh`XDG_RUNTIME_DIR=\${XDG_RUNTIME_DIR:-/run/user/$(id -u)}`;
  return sh`${runtime} systemctl ${flags}`;
}

/** Succeeds where there is no running systemd to talk to, and none is expected. */
export const IS_OFFLINE = sh`{ [ "$SYSTEMD_OFFLINE" = 1 ] || systemd-detect-virt --quiet --chroot; } 2>/dev/null`;

/** Answers of `is-enabled` after which `enable` has nothing to add. */
const ENABLED = ['enabled', 'static', 'generated', 'transient'];
/** These say nothing about the next boot: `sshd` is an alias on Debian, whether or not `ssh` is enabled. */
const ENABLED_IF_LINKED = ['alias', 'indirect', 'enabled-runtime'];
const NOT_ENABLED = ['disabled', 'linked', 'linked-runtime', 'masked', 'masked-runtime'];

export const systemd: ServiceManager = {
  name: 'systemd',
  inspect(options) {
    const { name, scope = 'system' } = options;
    // A name may also be the path of a unit file that is yet to be linked, and it is then found as a script is.
    return sh`${requireProgram('systemctl')}
      ${systemctl(options)} is-enabled --full -- ${name} 2>/dev/null | while read -r line; do
        case $line in /*) echo has-links=yes ;; *) echo "is-enabled=$line" ;; esac
      done
      if [ -e ${posix.resolve('/etc/init.d', name)} ]; then
        if ${scope === 'system' ? startsAtBoot(name) : sh`false`}; then echo init-script=on; else echo init-script=off; fi
      fi
      ${scope === 'global' ? sh`false` : sh`${systemctl(options)} show -- ${name} 2>&1`} || ! ${IS_OFFLINE} || echo offline=yes`;
  },
  parse(output, options) {
    const properties = parseProperties(output);
    const { 'is-enabled': setting = '', 'has-links': links, 'init-script': script, offline, ...status } = properties;
    const { LoadState, LoadError } = status;
    const isLoaded = LoadState !== undefined && LoadState !== 'not-found';
    if (isLoaded && LoadState !== 'masked' && LoadError)
      fail(`Error loading unit file '${options.name}': ${LoadError}`);
    const hasFile = [...ENABLED, ...ENABLED_IF_LINKED, ...NOT_ENABLED].includes(setting);
    const isOffline = offline !== undefined || options.scope === 'global' || /ignoring (request|command)/.test(output);
    if (LoadState === undefined && !isOffline && !hasFile) fail(withoutProperties(output));
    return {
      found: isLoaded || script !== undefined || (LoadState === undefined && hasFile),
      activity: activityOf(status.ActiveState),
      enabled: isEnabled(setting, links !== undefined, script === 'on'),
      masked: setting === 'masked',
      status,
    };
  },
  // A unit that waits for its job to start counts as running.
  activity: (options) => sh`case $(${systemctl(options)} show -p ActiveState -p Job -- ${options.name} 2>/dev/null) in
    *=deactivating*) echo stopped ;;
    *=activ* | *=reloading* | *=refreshing* | *Job=[1-9]*) echo running ;;
    *=failed*) echo failed ;;
    *) echo stopped ;;
  esac`,
  command: (action, options) => sh`${systemctl(options)} ${action} -- ${options.name}`,
};

function isEnabled(setting: string, hasLinks: boolean, scriptStartsAtBoot: boolean): boolean {
  if (ENABLED_IF_LINKED.includes(setting)) return hasLinks;
  return ENABLED.includes(setting) || (setting !== 'disabled' && scriptStartsAtBoot);
}

function activityOf(state: string | undefined): Service['activity'] {
  if (state === undefined) return 'offline';
  if (['active', 'activating', 'reloading', 'refreshing'].includes(state)) return 'running';
  return state === 'deactivating' ? 'stopping' : 'stopped';
}

/** `systemctl show`. A command in braces may go over several lines. */
export function parseProperties(output: string): Record<string, string> {
  const properties = output.matchAll(/^(?:(Exec\w+)=(\{[^]*?\}) *|([\w-]+)=(.*))$/gm);
  return Object.fromEntries(
    Array.from(properties, ([, command, braced, name, value]) => [command ?? name, (braced ?? value ?? '').trim()]),
  );
}

function withoutProperties(output: string): string {
  return output.replaceAll(/^[\w-]+=.*/gm, '').trim();
}
