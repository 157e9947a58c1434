// The arguments of the iptables module, and the rule that they spell.
import { arg, fail, type ArgsOf } from 'playbook-runner';

type OptionalText = ReturnType<typeof arg.string<{ doc: string }>>;

const text = (doc: string): OptionalText => arg.string({ doc });
const LOG_LEVEL_NAMES = ['emerg', 'alert', 'crit', 'error', 'warning', 'notice', 'info', 'debug'];
const LOG_LEVELS = [...LOG_LEVEL_NAMES.map((_, number) => String(number)), ...LOG_LEVEL_NAMES];

export const iptablesArgs = {
  table: arg.choice(['filter', 'nat', 'mangle', 'raw', 'security'], { default: 'filter', doc: 'The table.' }),
  chain: text('The chain. Only flush can do without it.'),
  state: arg.choice(['absent', 'present'], {
    default: 'present',
    doc: 'Whether the rule, or the chain, should be there.',
  }),
  action: arg.choice(['append', 'insert'], { default: 'append', doc: 'Where a new rule goes: last or first.' }),
  rule_num: text('With insert, the position of a new rule.'),
  ip_version: arg.choice(['ipv4', 'ipv6', 'both'], {
    default: 'ipv4',
    doc: 'Whether to use iptables, ip6tables or both.',
  }),
  flush: arg.bool({ default: false, doc: 'Remove every rule of the chain, or of the table.' }),
  policy: arg.choice(['ACCEPT', 'DROP', 'QUEUE', 'RETURN'], { doc: 'Set the policy of a built-in chain.' }),
  chain_management: arg.bool({
    default: false,
    doc: 'Create the chain if it is missing, or remove it if no rule is given.',
  }),
  numeric: arg.bool({ default: false, doc: 'Has no effect, since names are never looked up.' }),
  wait: text("How many seconds to wait for another program's lock."),
  protocol: text('The protocol. Here and in most other matches, a leading ! inverts the test.'),
  source: text('The source address or network.'),
  destination: text('The destination address or network.'),
  src_range: text('A range of source addresses.'),
  dst_range: text('A range of destination addresses.'),
  source_port: text('The source port, or first:last.'),
  destination_port: text('The destination port, or first:last.'),
  destination_ports: arg.list(arg.string(), { default: [], doc: 'Several destination ports or ranges.' }),
  in_interface: text('The interface that the packet came in by.'),
  out_interface: text('The interface that the packet leaves by.'),
  fragment: text('Match the later fragments of a packet, or with ! all others.'),
  match: arg.list(arg.string(), { default: [], doc: 'Extensions to load.' }),
  tcp_flags: arg.object(
    {
      flags: arg.list(arg.string(), { doc: 'The flags to examine.' }),
      flags_set: arg.list(arg.string(), { doc: 'Those of them that must be set.' }),
    },
    { doc: 'Match by TCP flags.' },
  ),
  syn: arg.choice(['ignore', 'match', 'negate'], {
    default: 'ignore',
    doc: 'Match packets that open a TCP connection.',
  }),
  ctstate: arg.list(arg.string(), { default: [], doc: 'The states of the connection, such as ESTABLISHED.' }),
  icmp_type: text('The ICMP type.'),
  match_set: text('The name of an ipset.'),
  match_set_flags: arg.choice(['src', 'dst', 'src,dst', 'dst,src', 'dst,dst', 'src,src'], {
    doc: 'What to look up in match_set.',
  }),
  limit: text('The highest average rate, such as 5/minute.'),
  limit_burst: text('How many packets may come before limit applies.'),
  uid_owner: text('The user who sent the packet.'),
  gid_owner: text('The group that sent the packet.'),
  comment: text('A comment, which is part of the rule.'),
  jump: text('The target, such as ACCEPT, or a chain.'),
  goto: text('A chain to go on in, without coming back.'),
  gateway: arg.string({ requiredIf: { jump: ['TEE', 'tee'] }, doc: 'Where TEE sends its copy.' }),
  log_prefix: text('The prefix of log lines. It implies the target LOG.'),
  log_level: arg.choice(LOG_LEVELS, { doc: 'The level of log lines. It implies the target LOG.' }),
  reject_with: text('The error to answer with. It implies the target REJECT.'),
  to_destination: text('The new destination, for DNAT.'),
  to_source: text('The new source, for SNAT.'),
  to_ports: text('The new ports, for REDIRECT and MASQUERADE.'),
  set_dscp_mark: text('The DSCP value. It implies the target DSCP.'),
  set_dscp_mark_class: text('The DSCP class. It implies the target DSCP.'),
  set_counters: text('The packets and bytes that a new rule starts with.'),
};

export type IptablesArgs = ArgsOf<typeof iptablesArgs>;

function flag(name: string, value: string | undefined): string[] {
  if (!value) return [];
  return value.startsWith('!') ? ['!', name, value.slice(1).trim()] : [name, value];
}

function targetOf({ jump, log_prefix, log_level }: IptablesArgs): string | undefined {
  if (!log_prefix && !log_level) return jump;
  if (jump && jump !== 'LOG') fail('Logging options can only go with jump: LOG');
  return 'LOG';
}

/** iptables compares extensions in order, so they come in the order of the rules that Ansible has left on hosts. */
export function ruleOf(args: IptablesArgs, version: 'ipv4' | 'ipv6'): string[] {
  const { match, tcp_flags, syn, fragment } = args;
  const jump = targetOf(args);
  const extension = (name: string, words: string[], loaded: readonly string[] = []): string[] =>
    words.length === 0 || loaded.includes(name) ? words : ['-m', name, ...words];
  const implying = (target: string, words: string[]): string[] =>
    words.length === 0 || jump ? words : ['-j', target, ...words];
  if (tcp_flags && !(tcp_flags.flags && tcp_flags.flags_set)) fail('tcp_flags needs both flags and flags_set');
  if (!args.match_set !== !args.match_set_flags) fail('match_set and match_set_flags must be given together');
  const states = args.ctstate.join(',');
  return [
    flag('-p', args.protocol),
    flag('-s', args.source),
    flag('-d', args.destination),
    match.flatMap((name) => flag('-m', name)),
    tcp_flags ? ['--tcp-flags', tcp_flags.flags!.join(','), tcp_flags.flags_set!.join(',')] : [],
    flag('-j', jump),
    jump?.toUpperCase() === 'TEE' ? flag('--gateway', args.gateway) : [],
    args.log_prefix ? ['--log-prefix', args.log_prefix] : [],
    flag('--log-level', args.log_level),
    flag('--to-destination', args.to_destination),
    extension('multiport', flag('--dports', args.destination_ports.join(','))),
    flag('--to-source', args.to_source),
    flag('-g', args.goto),
    flag('-i', args.in_interface),
    flag('-o', args.out_interface),
    fragment ? [...(/^(!|false$)/i.test(fragment) ? ['!'] : []), '-f'] : [],
    flag('--source-port', args.source_port),
    flag('--destination-port', args.destination_port),
    flag('--to-ports', args.to_ports),
    implying('DSCP', [
      ...flag('--set-dscp', args.set_dscp_mark),
      ...flag('--set-dscp-class', args.set_dscp_mark_class),
    ]),
    { ignore: [], match: ['--syn'], negate: ['!', '--syn'] }[syn],
    match.includes('state') && !match.includes('conntrack')
      ? flag('--state', states)
      : extension('conntrack', flag('--ctstate', states), match),
    extension('iprange', [...flag('--src-range', args.src_range), ...flag('--dst-range', args.dst_range)], match),
    extension('set', args.match_set ? [...flag('--match-set', args.match_set), args.match_set_flags!] : [], match),
    extension('limit', [...flag('--limit', args.limit), ...flag('--limit-burst', args.limit_burst)]),
    extension('owner', flag('--uid-owner', args.uid_owner)),
    extension('owner', flag('--gid-owner', args.gid_owner)),
    implying('REJECT', flag('--reject-with', args.reject_with)),
    version === 'ipv4' ? flag('--icmp-type', args.icmp_type) : flag('--icmpv6-type', args.icmp_type),
    extension('comment', args.comment ? ['--comment', args.comment] : []),
  ].flat();
}
