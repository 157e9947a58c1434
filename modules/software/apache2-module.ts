import { arg, defineModule, defineStage, fail, inspectFile, requireProgram, sh } from 'playbook-runner';
import type { ArgsOf, Output, Reader, Task } from 'playbook-runner';
import { changeSetting, dependOnFiles, plannedValue, queryTool } from '../system/setting.ts';
import { undoFiles } from '../system/undo/files.ts';
import { stacked } from '../system/undo/stacked.ts';

const AVAILABLE = '/etc/apache2/mods-available';
const ENABLED = '/etc/apache2/mods-enabled';
/** Where SUSE's a2enmod keeps its list. */
const SYSCONFIG = '/etc/sysconfig/apache2';
const RESOURCE = 'apache-modules';

const specs = {
  name: arg.string({ required: true, doc: 'The module as a2enmod names it, such as rewrite.' }),
  state: arg.choice(['absent', 'present'], { default: 'present', doc: 'Whether it should be enabled.' }),
  identifier: arg.string({ doc: 'Its name in apache2ctl -M, if that is not NAME_module.' }),
  force: arg.bool({ default: false, doc: 'Disable it even if it is essential, along with those that need it.' }),
  ignore_configcheck: arg.bool({ default: false, doc: "Only warn if Apache's configuration is invalid." }),
  warn_mpm_absent: arg.bool({ default: true, doc: 'With that, warn when no MPM is left.' }),
};

type Args = ArgsOf<typeof specs>;

interface Status {
  readonly isEnabled: boolean;
  /** Why Apache could not list its modules. */
  readonly complaint: string | undefined;
  /** By name, from Debian's folders. */
  readonly modules: ReadonlyMap<string, Available>;
}

interface Available {
  readonly needs: readonly string[];
  readonly isLinked: boolean;
  readonly hasSettings: boolean;
}

const CONTROL = sh`control=apache2ctl; command -v $control >/dev/null || control=apachectl
command -v $control >/dev/null || { echo 'Neither apache2ctl nor apachectl was found.' >&2; exit 127; }`;

export default defineModule({
  name: 'apache2_module',
  summary: 'Enable or disable a module of Apache with a2enmod or a2dismod.',
  args: specs,
  returns: { result: 'The module and its state.' },
  notes: [
    'While the configuration is invalid, ignore_configcheck goes by the links in mods-enabled. Ansible takes each module to be disabled.',
    "SUSE's a2enmod has not been tested.",
  ],
  example: `- community.general.apache2_module:
    name: rewrite`,
  async read(args, host) {
    const { name, state } = args;
    // a2enmod would take anything else for an option or a pattern.
    if (!/^\w[\w.+-]*$/.test(name)) fail(`"${name}" cannot be the name of a module`);
    const [status, threaded, file] = await Promise.all([
      readStatus(host, args),
      name === 'cgi' && state === 'present'
        ? queryTool(host, sh`${CONTROL}; $control -V || :`, { reads: [RESOURCE] })
        : undefined,
      inspectFile(host, `${AVAILABLE}/${name}.load`, { uses: ['kind'] }),
    ]);
    if (/threaded: *yes/.test(threaded?.stdout ?? ''))
      fail('The cgi module cannot be enabled with a threaded MPM.', {}, 'Enable cgid.');
    return { ...asPlanned(host, name, status), isOffered: file.exists || status.modules.size === 0 };
  },
  plan(args, { isOffered, ...status }, task) {
    const { name, force } = args;
    const isWanted = args.state === 'present';
    const word = isWanted ? 'enabled' : 'disabled';
    const result = { result: `Module ${name} ${word}` };
    warnOfComplaint(args, status, task);
    if (status.isEnabled === isWanted) return { changes: [], result };
    const names = affected(name, isWanted, status.modules);
    const files = names.flatMap((one) => [
      `${one}.load`,
      ...(status.modules.get(one)?.hasSettings ? [`${one}.conf`] : []),
    ]);
    const links = files.map((file) => ({
      path: `${ENABLED}/${file}`,
      kind: 'link' as const,
      target: `../mods-available/${file}`,
    }));
    const paths = links.map(({ path }) => path);
    const effects =
      status.modules.size === 0 ? { touches: [SYSCONFIG] } : isWanted ? { writes: links } : { removes: paths };
    const marks = ['enabled_by_admin', 'enabled_by_maint', 'disabled_by_admin', 'disabled_by_maint'].flatMap((mark) =>
      names.map((one) => `/var/lib/apache2/module/${mark}/${one}`),
    );
    const program = isWanted ? 'a2enmod' : 'a2dismod';
    const listed = names.map((one) => `${one}\n`).join('');
    const change = changeSetting.plan({
      subject: 'Apache modules',
      resource: RESOURCE,
      before: isWanted ? '' : listed,
      after: isWanted ? listed : '',
      script: sh`${requireProgram(program)}; ${program} ${force && !isWanted && '-f'} ${name} </dev/null`,
      ok: 'any',
      leaves: Object.fromEntries(names.map((one) => [one, isWanted])),
      ...effects,
      undo: [stacked(undoFiles({ name: `Apache module ${name}`, paths: [...paths, ...marks, SYSCONFIG] }))],
    });
    const verify = defineStage({
      async read(host, outputOf): Promise<[Status, Output] | undefined> {
        const output = outputOf(change);
        return output && !host.forecast ? [await readStatus(host, args), output] : undefined;
      },
      plan(found) {
        if (found) judge(args, ...found, task);
        return { changes: [] };
      },
    });
    const refusal = !isOffered
      ? 'it does not exist'
      : !isWanted && !force && names.length > 1 && `these depend on it: ${names.slice(1).join(', ')}`;
    const problem = refusal ? { message: `Failed to set module ${name} to ${word}: ${refusal}` } : undefined;
    return { changes: [change], result, problem, next: verify };
  },
});

function judge(args: Args, status: Status, { rc, stdout, stderr }: Output, task: Task): void {
  const isWanted = args.state === 'present';
  warnOfComplaint(args, status, task);
  if (status.isEnabled === isWanted) return;
  const hint = rc === 0 ? `Apache may not list it as ${identifierOf(args)}. Set "identifier".` : undefined;
  const message = `Failed to set module ${args.name} to ${isWanted ? 'enabled' : 'disabled'}:\n${stdout}${stderr}`;
  fail(message, { rc, stdout, stderr }, hint);
}

function identifierOf({ name, identifier }: Args): string {
  if (identifier) return identifier;
  if (name.includes('shib')) return 'mod_shib';
  if (name.includes('evasive')) return 'evasive20_module';
  // The module of PHP 8 has no number in its name, and older ones have their first.
  const [, major] = /^php(\d)(?:\.|$)/.exec(name) ?? [];
  return major ? `php${Number(major) < 8 ? major : ''}_module` : `${name}_module`;
}

async function readStatus(host: Reader, args: Args): Promise<Status> {
  const [listing, folders] = await Promise.all([
    queryTool(host, sh`${CONTROL}; $control -M || exit 1`, { ok: [0, 1] }),
    host.query(
      sh`printf '%s\n' ${AVAILABLE}/* ${ENABLED}/*.load; grep -s '^# Depends:' ${AVAILABLE}/*.load /dev/null`,
      {
        ok: 'any',
        reads: ['package:apache2*', 'package:libapache2*', `file:${AVAILABLE}/${args.name}.load`],
      },
    ),
  ]);
  const namesIn = (folder: string): string[] =>
    Array.from(folders.stdout.matchAll(new RegExp(`^${folder}/([^*\n]+)\\.load$`, 'gm')), ([, name]) => name!);
  const linked = new Set(namesIn(ENABLED));
  const depends = folders.stdout.matchAll(/([^/]+)\.load:# Depends:(.*)/g);
  const needs = new Map(Array.from(depends, ([, name, list]) => [name, list!.match(/\S+/g) ?? []]));
  const modules = new Map(
    namesIn(AVAILABLE).map((name) => [
      name,
      {
        needs: needs.get(name) ?? [],
        isLinked: linked.has(name),
        hasSettings: folders.stdout.includes(`${AVAILABLE}/${name}.conf\n`),
      },
    ]),
  );
  if (listing.rc === 0)
    return { isEnabled: listing.stdout.includes(` ${identifierOf(args)}`), complaint: undefined, modules };
  const complaint = `Apache cannot list its modules: ${listing.stderr.trim()}`;
  if (args.ignore_configcheck) return { isEnabled: linked.has(args.name), complaint, modules };
  host.forecast?.dependOn();
  return fail(complaint);
}

function asPlanned(host: Reader, name: string, status: Status): Status {
  if (!host.forecast) return status;
  dependOnFiles(host, RESOURCE, [`${ENABLED}/${name}.load`, SYSCONFIG]);
  const planned = (one: string): boolean | undefined => plannedValue(host, RESOURCE, one) as boolean | undefined;
  const modules = new Map(
    Array.from(status.modules, ([one, module]) => [one, { ...module, isLinked: planned(one) ?? module.isLinked }]),
  );
  return { ...status, isEnabled: planned(name) ?? status.isEnabled, modules };
}

function warnOfComplaint({ name, warn_mpm_absent }: Args, { complaint }: Status, task: Task): void {
  if (complaint === undefined) return;
  if (!complaint.includes('AH00534') || !name.includes('mpm_')) task.warn(complaint);
  else if (warn_mpm_absent) task.warn('No MPM module is loaded. Apache cannot start or reload until one is.');
}

/** The module, and then those that it needs or, if it is disabled, those that need it. */
function affected(name: string, isWanted: boolean, modules: Status['modules']): string[] {
  const names = new Set([name]);
  for (const one of names)
    for (const [other, { needs, isLinked }] of modules)
      if (isLinked !== isWanted && (isWanted ? modules.get(one)?.needs.includes(other) : needs.includes(one)))
        names.add(other);
  return [...names];
}
