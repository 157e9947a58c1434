import { Data, defineModule, defineStage, fail, sh } from 'playbook-runner';
import type { Change, Inverse, Task } from 'playbook-runner';
import { changeSetting } from '../../system/setting.ts';
import { undoFiles } from '../../system/undo/files.ts';
import { stacked } from '../../system/undo/stacked.ts';
import { ufwArgs, type UfwArgs } from './arguments.ts';
import { readFirewall, readStatus, readWanted, RESOURCE, ufw, type Direction, type Firewall } from './firewall.ts';
import { describeRule, matchesAlike, positionOf, ruleWords, withoutRules, withRules, type Rule } from './rules.ts';

/** One run of ufw. */
interface Command {
  readonly words: readonly string[];
  readonly before: string;
  readonly after: string;
  readonly leaves: Partial<Firewall>;
}

export default defineModule({
  name: 'ufw',
  summary: 'Manage the rules, policies and state of the ufw firewall.',
  args: ufwArgs,
  oneOf: [['state', 'default', 'rule', 'logging']],
  exclusive: [
    ['name', 'proto', 'logging'],
    ['direction', 'interface_in'],
    ['direction', 'interface_out'],
  ],
  returns: { msg: 'What ufw status verbose prints afterwards.', commands: 'The commands that change the firewall.' },
  notes: [
    'One task does state, default, rule and logging in that order. It needs ufw 0.35 or later.',
    'A comment is taken as it is. Ansible expands $NAME in it.',
    'An inactive firewall is judged by its files. For one, Ansible reports no change of policy and always one of logging, and puts a rule with insert_relative_to last.',
  ],
  example: `- community.general.ufw:
    rule: limit
    port: 22
    proto: tcp
- community.general.ufw:
    state: enabled
    policy: deny`,
  async read(args, host) {
    checkArguments(args);
    const [found, wanted] = await Promise.all([readFirewall(host, args), args.rule ? readWanted(host, args) : []]);
    return { ...found, wanted, plannedBy: host.forecast?.changedBy(RESOURCE) };
  },
  plan(args, { firewall: start, status, wanted, plannedBy }, task) {
    const planRule = (args: UfwArgs, firewall: Firewall): Command | undefined =>
      ruleCommand(args, firewall, wanted, task);
    const [changes, commands]: [Change[], string[]] = [[], []];
    let firewall = start;
    for (const planner of [stateCommand, policyCommand, planRule, loggingCommand]) {
      const command = planner(args, firewall);
      if (!command) continue;
      const { words, before, after, leaves } = command;
      const undo = [undoFirewall(firewall, leaves)];
      firewall = { ...firewall, ...leaves };
      const planned = {
        leaves: { firewall: JSON.stringify(firewall) },
        touches: firewall.files.filter((path) => isWritten(words, path)),
      };
      changes.push(
        changeSetting.plan({ subject: 'ufw', resource: RESOURCE, before, after, script: ufw(words), undo, ...planned }),
      );
      commands.push(['ufw', ...words].join(' '));
    }
    const result = { commands, msg: plannedBy === undefined ? status : Data.unknown(plannedBy) };
    const report = defineStage<string | Data>({
      read: (host) => (host.forecast ? Data.unknown(host.forecast.task) : readStatus(host)),
      plan: (msg) => ({ changes: [], result: { msg } }),
    });
    return changes.length > 0 ? { changes, result, next: report, preview: {} } : { changes, result };
  },
});

function checkArguments(args: UfwArgs): void {
  const isForRule = args.direction === 'in' || args.direction === 'out';
  if (args.default && isForRule) fail('For default, direction must be incoming, outgoing or routed.');
  if (args.rule && args.direction && !isForRule) fail('For a rule, direction must be in or out.');
  if (args.interface && !args.direction) fail("missing parameter(s) required by 'interface': direction");
  if (args.rule && !args.route && args.interface_in && args.interface_out)
    fail('Only route rules can combine interface_in and interface_out');
  if (args.comment?.includes("'")) fail('ufw does not take a comment with an apostrophe.');
}

/** Administrators edit these files too, so a plan should not lose track of them without need. */
function isWritten(words: readonly string[], path: string): boolean {
  const [resets, setsPolicy] = [words[1] === 'reset', words[0] === 'default'];
  if (path === '/etc/default/ufw') return setsPolicy;
  if (path.includes('/before')) return resets;
  return !path.includes('/after') || resets || setsPolicy;
}

function stateCommand({ state }: UfwArgs, { isActive, startsAtBoot, rules, policies }: Firewall): Command | undefined {
  if (!state) return undefined;
  const shown = (now: boolean, later: boolean): string =>
    `${now ? '' : 'in'}active, ${later ? 'en' : 'dis'}abled at boot\n`;
  const before = shown(isActive, startsAtBoot);
  const switched = (isOn: boolean): Partial<Firewall> => ({
    isActive: isOn,
    startsAtBoot: isOn,
    runningPolicies: policies,
  });
  if (state === 'reloaded')
    return { words: ['reload'], before, after: `${before}reloaded\n`, leaves: startsAtBoot ? switched(true) : {} };
  if (state === 'reset') {
    const leaves = { ...(startsAtBoot && switched(false)), rules: [] };
    const after = shown(isActive && !startsAtBoot, false);
    return { words: ['--force', 'reset'], before: before + rules.map(describeRule).join(''), after, leaves };
  }
  const isOn = state === 'enabled';
  if (isActive === isOn && startsAtBoot === isOn) return undefined;
  return { words: ['--force', isOn ? 'enable' : 'disable'], before, after: shown(isOn, isOn), leaves: switched(isOn) };
}

function policyCommand(args: UfwArgs, firewall: Firewall): Command | undefined {
  const { default: policy } = args;
  const direction = (args.direction ?? 'incoming') as Direction;
  const { startsAtBoot } = firewall;
  // Setting a policy restarts the firewall, which also puts into force one that was only written to its file.
  const running = startsAtBoot ? firewall.runningPolicies[direction] : undefined;
  const present = firewall.policies[direction] === policy ? (running ?? policy) : firewall.policies[direction];
  if (!policy || present === policy) return undefined;
  const policies = { ...firewall.policies, [direction]: policy };
  return {
    words: ['default', policy, direction],
    before: `default ${present} ${direction}\n`,
    after: `default ${policy} ${direction}\n`,
    leaves: { policies, ...(startsAtBoot && { isActive: true, runningPolicies: policies }) },
  };
}

function ruleCommand(args: UfwArgs, { rules }: Firewall, wanted: readonly Rule[], task: Task): Command | undefined {
  if (!args.rule) return undefined;
  if (wanted.length === 0) fail('ufw takes these arguments for no rule.');
  const position = args.delete ? undefined : positionOf(args, rules);
  // The dry run prints the list again for each port of a profile.
  const own = wanted.filter((rule, index) => wanted.findIndex((other) => matchesAlike(rule, other)) === index);
  const left = args.delete ? withoutRules(rules, own) : withRules(rules, own, position);
  const rival = args.delete
    ? undefined
    : left.find((rule) => own.some((one) => matchesAlike(one, rule) && one.action !== rule.action));
  if (rival)
    task.warn(`ufw does not insert the rule, since it has one for the same packets: ${describeRule(rival).trim()}`);
  const [old, next] = [rules.map(describeRule), left.map(describeRule)];
  if (old.join('') === next.join('')) return undefined;
  const how = args.delete ? ['delete'] : position === undefined ? [] : ['insert', String(position)];
  return {
    words: [...(args.route ? ['route'] : []), ...how, args.rule, ...ruleWords(args)],
    before: old.filter((line) => !next.includes(line)).join(''),
    after: next.filter((line) => !old.includes(line)).join(''),
    leaves: { rules: left },
  };
}

function loggingCommand({ logging }: UfwArgs, { logging: present }: Firewall): Command | undefined {
  const level = logging === 'on' ? (present === 'off' ? 'low' : present) : logging;
  if (!level || level === present) return undefined;
  return {
    words: ['logging', level],
    before: `logging ${present}\n`,
    after: `logging ${level}\n`,
    leaves: { logging: level },
  };
}

/** The files go back together, and the firewall is then loaded from them. */
function undoFirewall({ isActive, startsAtBoot, files }: Firewall, leaves: Partial<Firewall>): Inverse {
  if (isActive !== startsAtBoot)
    return {
      subject: 'ufw',
      irreversible: 'the firewall was not running as its files said, so they cannot bring it back',
    };
  const notify = isActive ? ufw('reload') : leaves.isActive ? ufw('disable') : sh`:`;
  return stacked(undoFiles({ name: 'ufw', paths: files, notify }));
}
