import { fail, sh, type Script } from 'playbook-runner';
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
const NOT_ENABLED = /^(disabled|indirect|alias|enabled-runtime|(linked|masked)(-runtime)?)$/;

export const systemd: ServiceManager = {
  name: 'systemd',
  inspect(options) {
    const { name, scope = 'system' } = options;
    return sh`command -v systemctl >/dev/null || { echo 'Failed to find required executable "systemctl"' >&2; exit 1; }
      echo "is-enabled=$(${systemctl(options)} is-enabled -- ${name} 2>/dev/null | tail -n 1)"
      [ ! -e /etc/init.d/${name} ] || echo init-script=yes
      ${scope === 'global' ? sh`false` : sh`${systemctl(options)} show -- ${name} 2>&1`} || ! ${IS_OFFLINE} || echo offline=yes`;
  },
  parse(output, options) {
    const { 'is-enabled': setting = '', 'init-script': script, offline, ...status } = parseProperties(output);
    const { LoadState, LoadError } = status;
    const isLoaded = LoadState !== undefined && LoadState !== 'not-found';
    if (isLoaded && LoadState !== 'masked' && LoadError)
      fail(`Error loading unit file '${options.name}': ${LoadError}`);
    const hasFile = ENABLED.includes(setting) || NOT_ENABLED.test(setting);
    const isOffline = offline !== undefined || options.scope === 'global' || /ignoring (request|command)/.test(output);
    if (LoadState === undefined && !isOffline && !hasFile) fail(withoutProperties(output));
    return {
      found: isLoaded || script !== undefined || (LoadState === undefined && hasFile),
      activity: activityOf(status.ActiveState),
      enabled: ENABLED.includes(setting),
      masked: setting === 'masked',
      status,
    };
  },
  command: (action, options) => sh`${systemctl(options)} ${action} -- ${options.name}`,
};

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
