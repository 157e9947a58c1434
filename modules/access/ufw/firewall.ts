// Reading ufw's settings and rules, as they are or as a plan would leave them.
import { requireProgram, sh, type Reader, type Script, type Word } from 'playbook-runner';
import { dependOnFiles, plannedValue, queryTool } from '../../system/setting.ts';
import type { UfwArgs } from './arguments.ts';
import { isIpv6, parseRules, ruleWords, type Rule } from './rules.ts';

export const RESOURCE = 'ufw';
const CHAINS = { incoming: 'INPUT', outgoing: 'OUTPUT', routed: 'FORWARD' } as const;
const POLICIES: Readonly<Record<string, string>> = { accept: 'allow', drop: 'deny', reject: 'reject' };
/** Where the distributions keep the rules. */
const FOLDERS = ['/etc/ufw', '/var/lib/ufw', '/lib/ufw'];

export type Direction = keyof typeof CHAINS;
type Policies = Readonly<Partial<Record<Direction, string>>>;

export interface Firewall {
  readonly isActive: boolean;
  readonly startsAtBoot: boolean;
  readonly logging: string;
  readonly policies: Policies;
  /** Those in force, if it is active and they were asked for. */
  readonly runningPolicies: Policies;
  readonly rules: readonly Rule[];
  /** All that ufw's commands may write. */
  readonly files: readonly string[];
}

export function ufw(words: Word): Script {
  return sh`${requireProgram('ufw')}; LC_ALL=C LANGUAGE=C ufw ${words}`;
}

export async function readStatus(host: Reader): Promise<string> {
  return (await queryTool(host, ufw(['status', 'verbose']), { reads: ['package:ufw'] })).stdout.trimEnd();
}

export async function readFirewall(host: Reader, args: UfwArgs): Promise<{ firewall: Firewall; status: string }> {
  const script = sh`for folder in ${FOLDERS}; do [ ! -e $folder/user.rules ] || break; done
echo $folder; grep -h '^[A-Z]' /etc/default/ufw /etc/ufw/ufw.conf; grep -hs '^### tuple' $folder/user.rules $folder/user6.rules
${args.default && sh`iptables -w -S | grep -e '^-P' -e '^-A ufw-reject-';`} true`;
  const [status, { stdout }] = await Promise.all([readStatus(host), queryTool(host, script)]);
  const settings = new Map(
    Array.from(stdout.matchAll(/^(\w+)=["']?(\w*)/gm), ([, key, value]) => [key, value!.toLowerCase()]),
  );
  const policies = (of: (chain: string) => string | undefined): Policies =>
    Object.fromEntries(Object.entries(CHAINS).map(([direction, chain]) => [direction, POLICIES[of(chain) ?? '']]));
  const running = (chain: string): string | undefined => {
    const policy = new RegExp(`^-P ${chain} (\\w+)`, 'm').exec(stdout)?.[1]?.toLowerCase();
    return policy === 'drop' && stdout.includes(`-A ufw-reject-${chain.toLowerCase()} `) ? 'reject' : policy;
  };
  const folder = stdout.split('\n', 1)[0]!;
  const written = ['/etc/default/ufw', '/etc/ufw/ufw.conf', `${folder}/user.rules`, `${folder}/user6.rules`];
  const isActive = /^Status: active/m.test(status);
  const real: Firewall = {
    isActive,
    startsAtBoot: settings.get('ENABLED') === 'yes',
    logging: settings.get('LOGLEVEL') ?? 'off',
    policies: policies((chain) => settings.get(`DEFAULT_${chain}_POLICY`)),
    runningPolicies: isActive ? policies(running) : {},
    rules: parseRules(stdout).filter((rule) => settings.get('IPV6') === 'yes' || !isIpv6(rule)),
    files: [...written, ...['before', 'before6', 'after', 'after6'].map((name) => `/etc/ufw/${name}.rules`)],
  };
  dependOnFiles(host, RESOURCE, written);
  if (args.state) host.forecast?.dependOn(['service:ufw*']);
  const planned = plannedValue(host, RESOURCE, 'firewall');
  if (planned === undefined) return { firewall: real, status };
  const firewall = JSON.parse(String(planned)) as Firewall;
  return {
    firewall: { ...firewall, runningPolicies: { ...real.runningPolicies, ...firewall.runningPolicies } },
    status,
  };
}

/** A comment that no real rule has. */
const PROBE = 'runner: a trial that is never applied';

/**
 * The rules that the task stands for. A dry run has ufw itself spell addresses and ports, expand a profile and choose
 * the IP versions. It tries `allow`, since a dry run leaves `limit` out for IPv6. A profile may have gone before its rules.
 */
export async function readWanted(host: Reader, args: UfwArgs): Promise<Rule[]> {
  const { name, comment = '' } = args;
  const asked = { ...args, name: args.delete ? undefined : name, comment: PROBE };
  const reads = asked.name ? ['file:/etc/ufw/applications.d/*'] : [];
  const { stdout } = await queryTool(host, ufw(['--dry-run', args.route && 'route', 'allow', ruleWords(asked)]), {
    reads,
  });
  const action = `${args.rule}${args.log ? '_log' : ''}`;
  const tried = parseRules(stdout).filter((rule) => rule.comment === PROBE);
  return tried.map((rule) => ({ ...rule, action, comment, app: rule.app || (name ?? '') }));
}
