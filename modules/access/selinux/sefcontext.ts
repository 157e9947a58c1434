import { arg, defineModule, fail, option, requireProgram, sh, Unsupported } from 'playbook-runner';
import type { ArgsOf, Change, Reader, Script, Word } from 'playbook-runner';
import { changeSetting, dependOnFiles, plannedValue } from '../../system/setting.ts';
import { forEachName, stacked } from '../../system/undo/stacked.ts';
import { requireSelinux } from './status.ts';

const RESOURCE = 'selinux-contexts';
const NONE = '<<none>>';
/** How the files of contexts write each type of file. */
const FILE_TYPES = { a: '', b: '-b', c: '-c', d: '-d', f: '--', l: '-l', p: '-p', s: '-s' };

const specs = {
  target: arg.string({ required: true, aliases: ['path'], doc: 'A regular expression of paths.' }),
  setype: arg.string({ doc: 'Their type.' }),
  seuser: arg.string({ doc: 'Their user. A new mapping gets system_u.' }),
  selevel: arg.string({ aliases: ['serange'], doc: 'Their range. A new mapping gets s0.' }),
  ftype: arg.choice(['a', 'b', 'c', 'd', 'f', 'l', 'p', 's'], {
    default: 'a',
    doc: 'The type of file, such as d for folders and f for regular files. a is for all.',
  }),
  substitute: arg.string({ aliases: ['equal'], doc: 'In place of setype, a path that target is labelled like.' }),
  state: arg.choice(['absent', 'present'], { default: 'present', doc: 'Whether the mapping should be there.' }),
  reload: arg.bool({ default: true, doc: 'Reload the policy afterwards.' }),
  ignore_selinux_state: arg.bool({ default: false, doc: 'Do not fail if SELinux is disabled.' }),
};

type Args = ArgsOf<typeof specs>;

/** What the administrator has set for the target, and what the policy has. Each is empty if there is none. */
interface Mapping {
  readonly local: string;
  readonly builtIn: string;
}

interface Found {
  readonly file: string;
  readonly context: Mapping;
  readonly equal: Mapping;
}

export default defineModule({
  name: 'sefcontext',
  summary: 'Map paths to an SELinux context with semanage. Files keep their labels until restorecon is run.',
  args: specs,
  exclusive: [
    ['setype', 'substitute'],
    ['substitute', 'seuser'],
    ['substitute', 'selevel'],
  ],
  returns: {
    seuser: "The mapping's user.",
    serange: 'Its range.',
    target: 'The argument of that name, as are ftype, setype, substitute and state.',
  },
  example: `- community.general.sefcontext:
    target: /srv/shop(/.*)?
    setype: httpd_sys_content_t`,
  async read(args, host): Promise<Found> {
    const { target, setype, substitute, ftype, state } = args;
    if (state === 'present' && !setype && !substitute)
      fail('state is present but any of the following are missing: setype, substitute');
    if (substitute && ftype !== 'a') fail('parameters are mutually exclusive: substitute|ftype');
    if (!/^\S+$/.test(target) || /\s/.test(substitute ?? ''))
      fail('A path cannot be empty or have spaces.', {}, 'Write \\s for a space.');
    const { policy } = await requireSelinux(host, args.ignore_selinux_state);
    const file = `/etc/selinux/${policy}/contexts/files/file_contexts`;
    const [context, equal] = await Promise.all([
      readMapping(host, target, ftype, [`${file}.local`, file, `${file}.homedirs`]),
      readMapping(host, target, 'equal', [`${file}.subs`, `${file}.subs_dist`]),
    ]);
    // semanage would remove the substitution in place of the context.
    if (state === 'absent' && setype && context.local && equal.local)
      throw new Unsupported('removing only the context of a path that has a substitute too');
    return { file, context, equal };
  },
  plan(args, found) {
    const { target, ftype, setype, substitute, state } = args;
    const result = { target, ftype, setype: setype ?? null, substitute: substitute ?? null, state };
    if (state === 'absent') return { changes: planRemovals(args, found), result };
    if (substitute)
      return { changes: planSubstitute(args, found, substitute), result: { ...result, seuser: null, serange: null } };
    const present = found.context.local || found.context.builtIn;
    const [, user = 'system_u', role = 'object_r', level] = /^([^:]+):([^:]+):[^:]+(?::(.*))?$/.exec(present) ?? [];
    const [seuser, serange] = [args.seuser ?? user, args.selevel ?? level ?? 's0'];
    // A policy without levels writes none.
    const hasLevels = level !== undefined || !present.includes(':');
    const wanted = setype === NONE ? NONE : [seuser, role, setype, hasLevels ? serange : []].flat().join(':');
    const words = [present ? '-m' : '-a', '-f', ftype, option('-t', setype), '-s', seuser, '-r', serange];
    const changes = wanted === present ? [] : [planMapping(args, found, ftype, wanted, [words])];
    return { changes, result: { ...result, seuser, serange } };
  },
});

type Kind = Args['ftype'] | 'equal';

/** Prints what the files have for the target. The last line counts. */
function lookUp(target: string, kind: Kind, files: readonly string[]): Script {
  return sh`cat ${files} 2>/dev/null | target=${target} type=${kind === 'equal' ? '' : FILE_TYPES[kind]} awk '
  $1 == ENVIRON["target"] && (NF == 3 ? $2 : "") == ENVIRON["type"] { found = $NF } END { printf "%s", found }'`;
}

async function readMapping(host: Reader, target: string, kind: Kind, [own, ...others]: string[]): Promise<Mapping> {
  dependOnFiles(host, RESOURCE, [own!, ...others]);
  const ask = (files: string[]): Promise<{ stdout: string }> => host.query(lookUp(target, kind, files), { reads: [] });
  const [local, builtIn] = await Promise.all([ask([own!]), ask(others)]);
  return { local: String(plannedValue(host, RESOURCE, `${kind} ${target}`) ?? local.stdout), builtIn: builtIn.stdout };
}

function planSubstitute(args: Args, found: Found, substitute: string): Change[] {
  const { local, builtIn } = found.equal;
  if ((local || builtIn) === substitute) return [];
  if (builtIn && !local) fail(`The policy itself has ${args.target} labelled like ${builtIn}, which cannot be changed`);
  // Some releases of semanage cannot modify a substitution.
  return [
    planMapping(args, found, 'equal', substitute, [...(local ? [['-d', '-e', local]] : []), ['-a', '-e', substitute]]),
  ];
}

function planRemovals(args: Args, found: Found): Change[] {
  const { target, ftype, setype, substitute } = args;
  const remove = (kind: Kind, { local, builtIn }: Mapping, words: Word): Change[] => {
    if (builtIn && !local) fail(`File context for ${target} is defined in policy, cannot be deleted`);
    return local ? [planMapping(args, found, kind, '', [['-d', words]])] : [];
  };
  const equal = found.equal.local || found.equal.builtIn;
  return [
    ...(!setype && (substitute ?? equal) === equal ? remove('equal', found.equal, ['-e', equal]) : []),
    ...(substitute ? [] : remove(ftype, found.context, ['-f', ftype])),
  ];
}

function planMapping({ target, reload }: Args, found: Found, kind: Kind, wanted: string, runs: Word[]): Change {
  const isEqual = kind === 'equal';
  const { local, builtIn } = isEqual ? found.equal : found.context;
  const file = `${found.file}.${isEqual ? 'subs' : 'local'}`;
  const semanage = (words: Word): Script => sh`semanage fcontext ${!reload && '-N'} ${words} -- ${target}`;
  const shown = (value: string): string =>
    value && `${[target, isEqual ? '=' : FILE_TYPES[kind], value].filter(Boolean).join(' ')}\n`;
  const restore = isEqual
    ? sh`[ -z "$now" ] || ${semanage(sh`-d -e "$now"`)}; [ "$before" = - ] || ${semanage(sh`-a -e "$before"`)}`
    : sh`[ -z "$now" ] || ${semanage(['-d', '-f', kind])}
[ "$before" = - ] || echo "$before" | { IFS=: read -r user _ type level
  ${semanage(sh`${builtIn ? '-m' : '-a'} -f ${kind} -s "$user" -t "\${type:-$user}" -r "$level"`)}; }`;
  const present = sh`now=$(${lookUp(target, kind, [file])})`;
  const undo = stacked({
    subject: isEqual ? 'SELinux substitute for' : `SELinux context${kind === 'a' ? '' : ` (${kind})`} of`,
    state: sh`${present}; [ -z "$now" ] || printf '%s\t%s\n' ${target} "$now"`,
    restore: forEachName(sh`${present}; ${restore}`),
  });
  return changeSetting.plan({
    subject: 'SELinux file contexts',
    resource: RESOURCE,
    before: shown(local || builtIn),
    after: shown(wanted || builtIn),
    script: sh`${requireProgram('semanage')}; ${sh.all(runs.map(semanage))}`,
    leaves: { [`${kind} ${target}`]: wanted },
    touches: [file],
    undo: [undo],
  });
}
