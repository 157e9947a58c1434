import {
  arg,
  defineModule,
  fail,
  option,
  planCommand,
  queryProgram,
  requireProgram,
  sh,
  succeeds,
} from 'playbook-runner';
import type { ArgsOf, Word } from 'playbook-runner';

const follower = {
  name: arg.string({ required: true, doc: "The follower's name." }),
  path: arg.path({ required: true, doc: 'What it leads to.' }),
  link: arg.path({ required: true, doc: 'Its link.' }),
};

const specs = {
  name: arg.string({ required: true, doc: 'The name of the group, such as editor.' }),
  path: arg.path({ doc: 'The program that the link should lead to.' }),
  family: arg.string({ doc: 'The family of the alternative, on the RHEL family only.' }),
  link: arg.path({ doc: 'The link. It is needed for a new group, and to install anything on the RHEL family.' }),
  priority: arg.int({ doc: 'Its priority. A new alternative gets 50.' }),
  state: arg.choice(['present', 'selected', 'auto', 'absent'], {
    default: 'selected',
    doc: 'All but absent install it. selected also chooses it, and auto lets the priorities choose.',
  }),
  subcommands: arg.list(arg.object(follower), {
    aliases: ['slaves'],
    doc: 'Links that follow this one, each with name, link and path.',
  }),
};

type Args = ArgsOf<typeof specs>;

interface Alternative {
  readonly priority: number;
  readonly family: string | undefined;
  /** Paths by name. */
  readonly followers: Map<string, string>;
}

interface Group {
  readonly isManual: boolean;
  readonly current: string | undefined;
  /** By name, for the group and its followers. Only Debian's program tells. */
  readonly links: ReadonlyMap<string, string>;
  readonly alternatives: ReadonlyMap<string, Alternative>;
}

/** One run of update-alternatives. */
interface Invocation {
  readonly msg: string;
  readonly words: Word;
  readonly before: object;
  readonly after: object;
}

export default defineModule({
  name: 'alternatives',
  summary: 'Install, choose or remove an alternative with update-alternatives.',
  args: specs,
  oneOf: [['path', 'family']],
  returns: { msg: 'What was done.' },
  notes: ["The RHEL family's program, and so family, has been tested only against a stand-in."],
  example: `- community.general.alternatives:
    name: editor
    path: /usr/bin/vim.basic`,
  async read({ name, path }, host) {
    const [{ stdout }, hasPath] = await Promise.all([
      queryProgram(host, sh`${requireProgram('update-alternatives')}; update-alternatives --display ${name}`, {
        ok: [0, 2],
      }),
      path !== undefined && succeeds(host, sh`[ -e ${path} ]`),
    ]);
    return { group: parseGroup(stdout), hasPath };
  },
  plan(args, { group, hasPath }) {
    const runs = [planInstallation(args, group, hasPath) ?? [], planChoice(args, group) ?? []].flat();
    const names = { subject: `alternatives for ${args.name}`, resource: `alternatives:${args.name}` };
    return {
      changes: runs.map(({ words, before, after }) =>
        planCommand({ ...names, before, after, script: sh`update-alternatives ${words}` }),
      ),
      result: { msg: runs.map(({ msg }) => msg).join(' ') },
    };
  },
});

function planInstallation(args: Args, group: Group, hasPath: boolean): Invocation | undefined {
  const { name, path } = args;
  if (path === undefined) return undefined;
  const present = group.alternatives.get(path);
  if (args.state === 'absent') {
    const msg = `Remove alternative '${path}' from '${name}'.`;
    return present && { msg, words: ['--remove', name, path], before: { path }, after: {} };
  }
  if (isInstalled(args, present, group)) return undefined;
  if (!hasPath) fail(`Specified path ${path} does not exist`);
  const priority = args.priority ?? present?.priority ?? 50;
  return {
    msg: `Install alternative '${path}' for '${name}'.`,
    words: installation(args, group, priority),
    before: present ? { path, priority: present.priority, subcommands: Object.fromEntries(present.followers) } : {},
    after: {
      path,
      priority,
      subcommands: Object.fromEntries(args.subcommands?.map((one) => [one.name, one.path]) ?? []),
    },
  };
}

function planChoice(
  { name, path, family, state }: Args,
  { current, alternatives, isManual }: Group,
): Invocation | undefined {
  if (state === 'auto' && isManual) {
    const msg = `Set alternative to auto for '${name}'.`;
    return { msg, words: ['--auto', name], before: { mode: 'manual' }, after: { mode: 'auto' } };
  }
  const isChosen =
    (path !== undefined && current === path) ||
    (family !== undefined && alternatives.get(current ?? '')?.family === family);
  if (state !== 'selected' || isChosen) return undefined;
  const choice = path ?? family;
  const msg = `Set alternative '${choice}' for '${name}'.`;
  return { msg, words: ['--set', name, choice], before: { selected: current }, after: { selected: choice } };
}

function parseGroup(display: string): Group {
  const alternatives = new Map<string, Alternative>();
  let followers = new Map<string, string>();
  for (const line of display.split('\n')) {
    const [, path, family, priority] = /^(\/.*) - (?:family (\S+) )?priority (-?\d+)/.exec(line) ?? [];
    if (path) alternatives.set(path, { priority: Number(priority), family, followers: (followers = new Map()) });
    const [, name, target] = /^\s+(?:slave|follower) (\S+): (\/.*)/.exec(line) ?? [];
    if (name && target) followers.set(name, target);
  }
  return {
    isManual: /^\S+ - (status is )?manual/.test(display),
    current: /^\s*link currently points to (.*)/m.exec(display)?.[1],
    links: new Map(
      Array.from(display.matchAll(/^\s+(?:link|slave) (\S+) is (\/.*)/gm), ([, name, link]) => [name!, link!]),
    ),
    alternatives,
  };
}

function isInstalled({ priority, subcommands }: Args, present: Alternative | undefined, { links }: Group): boolean {
  if (!present || (priority ?? present.priority) !== present.priority) return false;
  if (!subcommands) return true;
  const follows = subcommands.every(
    ({ name, path, link }) => present.followers.get(name) === path && (links.get(name) ?? link) === link,
  );
  return follows && subcommands.length === present.followers.size;
}

function installation({ name, path, link, family, subcommands = [] }: Args, { links }: Group, priority: number): Word {
  const master =
    link ??
    links.get(name) ??
    fail('Needed to install the alternative, but unable to do so as we are missing the link');
  const followers = subcommands.map((one) => ['--slave', one.link, one.name, one.path]);
  return ['--install', master, name, path, priority, option('--family', family), followers];
}
