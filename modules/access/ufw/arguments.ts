import { arg, type ArgsOf } from 'playbook-runner';

export const ufwArgs = {
  state: arg.choice(['enabled', 'disabled', 'reloaded', 'reset'], {
    doc: 'Start or stop the firewall, now and at boot. reset also drops its rules.',
  }),
  default: arg.choice(['allow', 'deny', 'reject'], { aliases: ['policy'], doc: 'The policy for direction.' }),
  logging: arg.choice(['full', 'high', 'low', 'medium', 'off', 'on'], { doc: 'How much is logged.' }),
  rule: arg.choice(['allow', 'deny', 'limit', 'reject'], { doc: 'Add a rule with this action.' }),
  direction: arg.choice(['in', 'incoming', 'out', 'outgoing', 'routed'], {
    doc: 'in or out for a rule, and one of the others for a policy.',
  }),
  delete: arg.bool({ default: false, doc: 'Remove the rule.' }),
  route: arg.bool({ default: false, doc: 'The rule is for forwarded packets.' }),
  insert: arg.int({ doc: 'The position of a new rule. By default it comes last.' }),
  insert_relative_to: arg.choice(['zero', 'first-ipv4', 'last-ipv4', 'first-ipv6', 'last-ipv6'], {
    default: 'zero',
    doc: 'The position that insert is added to.',
  }),
  interface: arg.string({ aliases: ['if'], doc: 'The interface for direction.' }),
  interface_in: arg.string({ aliases: ['if_in'], doc: 'The incoming interface.' }),
  interface_out: arg.string({ aliases: ['if_out'], doc: 'The outgoing interface.' }),
  from_ip: arg.string({ default: 'any', aliases: ['from', 'src'], doc: 'The source address or network.' }),
  from_port: arg.string({ doc: 'The source port.' }),
  to_ip: arg.string({ default: 'any', aliases: ['dest', 'to'], doc: 'The destination address or network.' }),
  to_port: arg.string({ aliases: ['port'], doc: 'The destination port, such as 22, 80,443 or 6000:6007.' }),
  proto: arg.choice(['ah', 'any', 'esp', 'ipv6', 'tcp', 'udp', 'gre', 'igmp', 'vrrp'], {
    aliases: ['protocol'],
    doc: 'The protocol.',
  }),
  name: arg.string({ aliases: ['app'], doc: 'An application profile, in place of port and protocol.' }),
  log: arg.bool({ default: false, doc: 'Log new connections that match.' }),
  comment: arg.string({ doc: "The rule's comment." }),
};

export type UfwArgs = ArgsOf<typeof ufwArgs>;
