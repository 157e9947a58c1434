import { arg, defineModule, fail, inspectFile, option, requireProgram, sh } from 'playbook-runner';
import type { ArgsOf, Reader, Script, Word } from 'playbook-runner';
import { changeSetting, plannedValues, queryTool } from './setting.ts';
import { undoFiles } from './undo/files.ts';

const DEFAULT_PRIORITY = 50;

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
  readonly words: readonly [verb: string, ...Word[]];
  readonly before: object;
  readonly after: object;
}

export default defineModule({
  name: 'alternatives',
  manages: 'alternatives',
  touches: (name, given) => [`alternatives:${name}`, `/etc/alternatives/${name}`, given('link') ?? []].flat(),
  summary: 'Install, choose or remove an alternative with update-alternatives.',
  args: specs,
  oneOf: [['path', 'family']],
  returns: { msg: 'What was done.' },
  notes: ["The RHEL family's program, and so family, has been tested only against a stand-in."],
  example: `- community.general.alternatives:
    name: editor
    path: /usr/bin/vim.basic`,
  async read({ name, path }, host) {
    const [{ stdout }, file] = await Promise.all([
      queryTool(host, sh`${requireProgram('update-alternatives')}; update-alternatives --display ${name}`, {
        ok: [0, 2],
        // Packages install alternatives of their own.
        reads: ['package:*', `file:/var/lib/dpkg/alternatives/${name}`],
      }),
      path === undefined ? undefined : inspectFile(host, path, { follow: true }),
    ]);
    return { group: plannedGroup(host, name, parseGroup(stdout)), hasPath: file?.exists ?? false };
  },
  plan(args, { group, hasPath }) {
    const runs = [planInstallation(args, group, hasPath) ?? [], planChoice(args, group) ?? []].flat();
    const names = { subject: `alternatives for ${args.name}`, resource: `alternatives:${args.name}` };
    const { name, path, link, priority, family, subcommands = [] } = args;
    const links = [link, ...group.links.values(), ...subcommands.map((one) => one.link)];
    const touches = [
      ...links,
      ...[name, ...subcommands.map((one) => one.name)].map((one) => `/etc/alternatives/${one}`),
    ];
    const isPlain = family === undefined && subcommands.length === 0;
    return {
      changes: runs.map(({ words, before, after }) =>
        changeSetting.plan({
          ...names,
          before,
          after,
          script: sh`update-alternatives ${words}`,
          leaves: { name, verb: words[0], path, link, priority, isPlain },
          touches,
          undo: [undoFiles({ name: names.subject, paths: filesOf(name, group, touches) })],
        }),
      ),
      result: { msg: runs.map(({ msg }) => msg).join(' ') },
    };
  },
});

/** Prints the group's record and its links. On the RHEL family, only the record says where those are. */
function filesOf(name: string, { alternatives }: Group, touched: readonly (string | undefined)[]): Script {
  const followers = [...alternatives.values()].flatMap((one) => [...one.followers.keys()]);
  const records = [`/var/lib/dpkg/alternatives/${name}`, `/var/lib/alternatives/${name}`];
  return sh`printf '%s\n' ${[...new Set([...records, ...touched, ...followers.map((one) => `/etc/alternatives/${one}`)])]}
grep -s ^/ ${records[1]} | while IFS= read -r path; do
  case $(readlink "$path") in /etc/alternatives/*) printf '%s\n' "$path" ;; esac
done`;
}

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
  const priority = args.priority ?? present?.priority ?? DEFAULT_PRIORITY;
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

/** The group after what earlier tasks would do to it. Followers and families are not foreseen. */
function plannedGroup(host: Reader, name: string, group: Group): Group {
  const resource = `alternatives:${name}`;
  const [links, alternatives] = [new Map(group.links), new Map(group.alternatives)];
  let { isManual, current } = group;
  for (const { verb, link, priority, isPlain, ...planned } of plannedValues(host, resource)) {
    if (planned.name !== name) continue;
    if (!isPlain) host.forecast?.dependOn([resource]);
    const path = String(planned.path);
    if (verb === '--install') {
      const rank = Number(priority ?? alternatives.get(path)?.priority ?? DEFAULT_PRIORITY);
      alternatives.set(path, { priority: rank, family: undefined, followers: new Map() });
      if (link) links.set(name, String(link));
    } else if (verb === '--remove') alternatives.delete(path);
    if (verb === '--set') [isManual, current] = [true, path];
    else if (verb === '--auto' || !alternatives.has(current ?? '')) isManual = false;
    // In automatic mode the highest priority wins, and the present choice a tie.
    const rankOf = (one: string | undefined): number => alternatives.get(one ?? '')?.priority ?? -Infinity;
    if (!isManual)
      current = [...alternatives.keys()].reduce<string | undefined>(
        (best, one) => (rankOf(one) > rankOf(best) ? one : best),
        alternatives.has(current ?? '') ? current : undefined,
      );
  }
  return { isManual, current, links, alternatives };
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

function installation(
  { name, path, link, family, subcommands = [] }: Args,
  { links }: Group,
  priority: number,
): Invocation['words'] {
  const master = link ?? links.get(name) ?? fail('Needed to install the alternative, which is new. Give its link');
  const followers = subcommands.map((one) => ['--slave', one.link, one.name, one.path]);
  return ['--install', master, name, path, priority, option('--family', family), followers];
}
