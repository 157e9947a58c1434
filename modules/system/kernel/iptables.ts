import { defineModule, fail, option, requireProgram, sh } from 'playbook-runner';
import type { Change, Forecast, Reader, Script, Word } from 'playbook-runner';
import { changeSetting, queryTool, unlessDisturbed } from '../setting.ts';
import { undoRules } from './iptables-inverse.ts';
import { plannedChain, type Chain } from './iptables-planned.ts';
import { iptablesArgs, ruleOf, type IptablesArgs } from './iptables-rule.ts';

type Version = 'ipv4' | 'ipv6';

interface Firewall extends Chain {
  readonly version: Version;
  readonly rule: readonly string[];
  readonly forecast?: Forecast | undefined;
}

const PROGRAMS = { ipv4: 'iptables', ipv6: 'ip6tables' };
/** No such rule or chain, or no such target. Other codes mean that iptables could not look. */
const ANSWERS = [0, 1, 2];

export default defineModule({
  name: 'iptables',
  summary: 'Add or remove a rule or a chain in the running firewall. Nothing is saved for the next boot.',
  args: iptablesArgs,
  exclusive: [['set_dscp_mark', 'set_dscp_mark_class']],
  returns: { rule: 'The rule, as iptables takes it.', chain: 'The chain.', table: 'The table.' },
  notes: [
    'It has not been tested with ipsets.',
    'With chain_management a rule brings its chain along, and the DSCP arguments need no jump. Ansible 2.20 fails in both cases.',
    'As in Ansible, flush always reports a change.',
    'If iptables may not read the rules, the task fails. Ansible takes the rule to be absent.',
    'A chain that is not as state asks, with no rule given, is a change only with chain_management. Ansible reports one that it does not make.',
  ],
  example: `- iptables:
    chain: INPUT
    protocol: tcp
    destination_port: 22
    jump: ACCEPT`,
  read(args, host) {
    if (!args.flush && !args.chain) fail('Either chain or flush parameter must be specified.');
    if (args.flush && args.policy) fail('parameters are mutually exclusive: flush|policy');
    const versions = args.ip_version === 'both' ? (['ipv4', 'ipv6'] as const) : [args.ip_version];
    return Promise.all(versions.map((version) => readFirewall(host, args, version)));
  },
  plan(args, firewalls) {
    const { ip_version, table, chain = null, flush, state, chain_management, wait = null } = args;
    const rule = firewalls[0]!.rule.join(' ');
    const changes = firewalls.flatMap((firewall) => changesFor(args, firewall));
    return {
      // Services and packages bring rules of their own, or load saved ones.
      changes: unlessDisturbed(changes, firewalls[0]!.forecast, ['package:*', 'service:*']),
      result: { ip_version, table, chain, flush, rule, state, chain_management, wait },
    };
  },
});

function command({ table, wait }: IptablesArgs, version: Version, words: Word): Script {
  return sh`${requireProgram(PROGRAMS[version])}; ${PROGRAMS[version]} ${option('-w', wait || undefined)} -t ${table} ${words}`;
}

async function readFirewall(host: Reader, args: IptablesArgs, version: Version): Promise<Firewall> {
  const { chain, flush, policy, chain_management } = args;
  const rule = ruleOf(args, version);
  const isAboutRule = rule.length > 0 && !flush && !policy;
  const ask = async (words: Word): Promise<string | undefined> => {
    const { rc, stdout } = await queryTool(host, command(args, version, words), { ok: ANSWERS });
    return rc === 0 ? stdout : undefined;
  };
  const [found, listing] = await Promise.all([
    isAboutRule ? ask(['-C', chain, rule]) : undefined,
    !isAboutRule || chain_management ? ask(['-S', chain]) : undefined,
  ]);
  const asked = { chain, rule: isAboutRule ? rule.join(' ') : '', isWanted: args.state === 'present' };
  const planned = plannedChain(host, `${PROGRAMS[version]}:${args.table}`, asked, {
    hasRule: found !== undefined,
    listing,
  });
  return { version, rule, ...planned, forecast: host.forecast };
}

function changesFor(args: IptablesArgs, { version, rule, hasRule, listing }: Firewall): Change[] {
  const { table, chain, policy, chain_management } = args;
  const isWanted = args.state === 'present';
  const names = { subject: `${PROGRAMS[version]} -t ${table}`, resource: `${PROGRAMS[version]}:${table}` };
  const change = (words: [verb: string, ...Word[]], before: string, after: string): Change => {
    const leaves = { resource: names.resource, verb: words[0], chain, operand: policy ?? rule.join(' ') };
    const undo = [undoRules(PROGRAMS[version], table, chain, args.wait || undefined)];
    return changeSetting.plan({ ...names, before, after, script: command(args, version, words), leaves, undo });
  };
  if (args.flush) return [change(['-F', chain], listing?.match(/^-A .*\n/gm)?.join('') ?? '', '')];
  if (policy) {
    const present =
      /^-P \S+ (\S+)/m.exec(listing ?? '')?.[1] ?? fail(`Can't detect current policy of the chain ${chain}`);
    return present === policy
      ? []
      : [change(['-P', chain, policy], `-P ${chain} ${present}\n`, `-P ${chain} ${policy}\n`)];
  }
  const creation =
    chain_management && isWanted && listing === undefined ? [change(['-N', chain], '', `-N ${chain}\n`)] : [];
  if (rule.length === 0)
    return chain_management && !isWanted && listing !== undefined ? [change(['-X', chain], listing, '')] : creation;
  if (hasRule === isWanted) return [];
  const shown = `-A ${chain} ${rule.join(' ')}\n`;
  if (!isWanted) return [change(['-D', chain, rule], shown, '')];
  const [verb, place] = args.action === 'insert' ? ['-I', args.rule_num || undefined] : ['-A'];
  const counters = args.set_counters ? ['-c', args.set_counters.trim().split(/[\s,]+/)] : [];
  return [...creation, change([verb, chain, place, rule, counters], '', shown)];
}
