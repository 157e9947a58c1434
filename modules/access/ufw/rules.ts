// ufw's rules as its files record them, and what a command does to the list.
import type { UfwArgs } from './arguments.ts';

export interface Rule {
  /** Such as `allow` or `deny_log`. */
  readonly action: string;
  readonly comment: string;
  /** The rest is what it matches. No two rules have the same. */
  readonly isRoute: boolean;
  readonly protocol: string;
  readonly port: string;
  readonly to: string;
  readonly sourcePort: string;
  readonly from: string;
  readonly app: string;
  readonly sourceApp: string;
  /** The direction with any interfaces, such as `in` or `in_eth0!out_eth1`. */
  readonly way: string;
}

export function parseRules(text: string): Rule[] {
  return Array.from(text.matchAll(/^### tuple ### (.*?)(?: comment=(\w*))?\s*$/gm), ([, tuple, comment = '']) => {
    const [action = '', protocol = '', port = '', to = '', sourcePort = '', from = '', ...rest] = tuple!.split(/\s+/);
    const [app = '', sourceApp = ''] =
      rest.length > 1 ? rest.map((name) => (name === '-' ? '' : name.replaceAll('%20', ' '))) : [];
    return {
      action: action.replace(/^route:/, ''),
      comment: Buffer.from(comment, 'hex').toString(),
      isRoute: action.startsWith('route:'),
      way: rest.length % 2 === 1 ? rest.at(-1)! : 'in',
      protocol,
      port,
      to,
      sourcePort,
      from,
      app,
      sourceApp,
    };
  });
}

export function describeRule(rule: Rule): string {
  const end = (address: string, port: string, app: string): (string | false)[] => [
    address,
    port !== 'any' && `port ${port}`,
    app && `(${app})`,
  ];
  const words = [
    [
      rule.isRoute && 'route',
      rule.action.replace('_', ' '),
      rule.way.replace(/(?<=^|!)(in|out)_/g, '$1 on ').replace('!', ' '),
    ],
    ['from', end(rule.from, rule.sourcePort, rule.sourceApp), 'to', end(rule.to, rule.port, rule.app)].flat(),
    [rule.protocol !== 'any' && `proto ${rule.protocol}`, rule.comment && `# ${rule.comment}`],
  ];
  return `${words.flat().filter(Boolean).join(' ')}\n`;
}

export function isIpv6({ to }: Rule): boolean {
  return to.includes(':');
}

/** What follows the action in ufw's command. */
export function ruleWords(args: UfwArgs): string[] {
  const clauses = {
    on: args.interface,
    'in on': args.interface_in,
    'out on': args.interface_out,
  };
  const given = (word: string, value: string | undefined): string[] => (value ? [...word.split(' '), value] : []);
  const plain = (word: string, value: string | undefined): string[] => given(word, value?.trim());
  return [
    ...(args.direction ? [args.direction] : []),
    ...Object.entries(clauses).flatMap(([word, value]) => plain(word, value)),
    ...(args.log ? ['log'] : []),
    ...plain('from', args.from_ip),
    ...plain('port', args.from_port),
    ...plain('to', args.to_ip),
    ...plain('port', args.to_port),
    ...plain('proto', args.proto),
    ...given('app', args.name),
    ...given('comment', args.comment),
  ];
}

/** The same for all the rules of one application profile, which ufw lists and numbers as one. */
function entryOf(rule: Rule): string {
  const { isRoute, protocol, port, to, sourcePort, from, app, sourceApp, way } = rule;
  return JSON.stringify([
    isRoute,
    !app && !sourceApp && protocol,
    app.toLowerCase() || port,
    to,
    sourceApp || sourcePort,
    from,
    way,
  ]);
}

export function matchesAlike(one: Rule, other: Rule): boolean {
  return entryOf(one) === entryOf(other) && one.protocol === other.protocol && one.port === other.port;
}

/** A rule that differs only in its action or comment is replaced, unless a position is given: then ufw leaves it. */
export function withRules(rules: readonly Rule[], added: readonly Rule[], position: number | undefined): Rule[] {
  const kept = rules.map((rule) => (position === undefined && added.find((one) => matchesAlike(one, rule))) || rule);
  const fresh = added.filter((one) => !rules.some((rule) => matchesAlike(one, rule)));
  const next = position === undefined ? undefined : numbered(rules)[position - 1];
  const all = kept.toSpliced(next ? rules.indexOf(next) : rules.length, 0, ...fresh);
  return [...all.filter((rule) => !isIpv6(rule)), ...all.filter(isIpv6)];
}

/** A comment counts only if one is given, and never for a profile. */
export function withoutRules(rules: readonly Rule[], removed: readonly Rule[]): Rule[] {
  const isRemoved = (rule: Rule): boolean =>
    removed.some(
      (one) =>
        entryOf(one) === entryOf(rule) &&
        one.action === rule.action &&
        (one.app || ['', rule.comment].includes(one.comment)),
    );
  return rules.filter((rule) => !isRemoved(rule));
}

function numbered(rules: readonly Rule[]): Rule[] {
  const seen = new Set<string>();
  return rules.filter((rule) => !seen.has(entryOf(rule)) && seen.add(entryOf(rule)));
}

/** The number for ufw's `insert`, or undefined for the end of the list. */
export function positionOf({ insert, insert_relative_to }: UfwArgs, rules: readonly Rule[]): number | undefined {
  if (insert === undefined || insert_relative_to === 'zero') return insert;
  const all = numbered(rules);
  const ipv4 = all.filter((rule) => !isIpv6(rule)).length;
  const starts = {
    'first-ipv4': 1,
    'last-ipv4': Math.max(ipv4, 1),
    'first-ipv6': ipv4 + 1,
    'last-ipv6': all.length > ipv4 ? all.length : all.length + 1,
  };
  const position = starts[insert_relative_to] + insert;
  return position > all.length ? undefined : position;
}
