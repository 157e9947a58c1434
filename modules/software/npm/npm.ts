import { posix } from 'node:path';
import { arg, defineModule, defineStage, fail, inspectFile, planFolder, sh, Unsupported } from 'playbook-runner';
import type { ArgsOf, Inverse, Reader, Script } from 'playbook-runner';
import { describeDeltas, type Delta } from '../../packages/manager/deltas.ts';
import { SOME_VERSION } from '../../packages/manager/program.ts';
import { undoAdditions } from '../../packages/undo/additions.ts';
import { isOutdated, npmScript, plannedListing, readListing, type Listing, type Npm } from './listing.ts';
import { runNpm } from './operation.ts';

const specs = {
  name: arg.string({ requiredIf: { state: 'absent' }, doc: 'The package. Without it, those of package.json.' }),
  version: arg.string({ doc: 'Its version, a range or a tag.' }),
  state: arg.choice(['present', 'absent', 'latest'], { default: 'present', doc: 'What it should be.' }),
  global: arg.bool({ default: false, doc: 'Install for the whole host.' }),
  path: arg.path({ doc: "The project's folder, which is made if it is missing. It is needed unless global is set." }),
  ci: arg.bool({ default: false, doc: 'Run npm ci, which is always a change.' }),
  production: arg.bool({ default: false, doc: 'Leave out devDependencies.' }),
  registry: arg.string({ doc: "The registry's URL." }),
  executable: arg.path({ doc: 'The npm program.' }),
  ignore_scripts: arg.bool({ default: false, doc: "Do not run the packages' scripts." }),
  unsafe_perm: arg.bool({ default: false, doc: "npm's --unsafe-perm." }),
  no_optional: arg.bool({ default: false, doc: 'Leave out optionalDependencies.' }),
  no_bin_links: arg.bool({ default: false, doc: "Make no links to the packages' programs." }),
  force: arg.bool({ default: false, doc: "npm's --force." }),
};

type Args = ArgsOf<typeof specs>;

interface Request {
  /** As npm is given it. */
  readonly spec: string | undefined;
  /** Unless the spec is a path or URL: the package, and the version, range or tag. */
  readonly name: string | undefined;
  readonly version: string | undefined;
}

interface Work {
  readonly verbs: readonly string[];
  readonly deltas: readonly Delta[];
  /** Only npm can tell whether a range or tag is met, so the listing afterwards says whether anything has changed. */
  readonly isOpen?: boolean;
}

const EXACT = /^\d+\.\d+\.\d+([-+][\w.+-]+)?$/;

export default defineModule({
  name: 'npm',
  summary: 'Install, update or remove Node.js packages.',
  args: specs,
  notes: [
    'A range or tag, a missing devDependency under production, and a newer version that package.json does not allow are no change by themselves. In Ansible they always are.',
    'Undo only removes global packages that were new.',
  ],
  example: `- community.general.npm:
    name: pm2
    version: 5.4.2
    global: true`,
  slowRead: true,
  async read(args, host) {
    const { state, path } = args;
    if (!args.global && !path) fail('global is False but all of the following are missing: path');
    const request = requestOf(args);
    if (state === 'latest' && request.spec !== request.name)
      throw new Unsupported('state latest with a version, path or URL');
    const npm: Npm = {
      program: (args.executable || 'npm').split(' ').filter(Boolean),
      folder: path ? posix.resolve((await host.account()).cwd, path) : undefined,
      isGlobal: args.global,
      env: args.registry ? { npm_config_registry: args.registry } : {},
    };
    const [real, folder, setting] = await Promise.all([
      readListing(host, npm, args.production && state !== 'absent'),
      npm.folder === undefined ? undefined : inspectFile(host, npm.folder, { follow: true, uses: ['kind'] }),
      host.query(sh`printf %s "$PATH"`, { reads: [] }),
    ]);
    if (folder?.exists && !folder.isFolder) fail(`path ${path} is not a directory`);
    const listing = await plannedListing(host, npm, real, request.name);
    const mayUpdate =
      state === 'latest' && !args.ci && (request.name ? real.installed.has(request.name) : real.installed.size > 0);
    if (mayUpdate) host.forecast?.dependOn([`npm:${real.root}`]);
    const work = workFor(args, request, listing, mayUpdate && (await isOutdated(host, npm, request.name)));
    if (work.verbs.length > 0) hedge(host, work);
    return { npm, request, listing, folder, work, searchPath: setting.stdout };
  },
  plan(args, { npm, request, listing, folder, work, searchPath }) {
    const { verbs, deltas, isOpen } = work;
    if (verbs.length === 0) return { changes: [] };
    const { root } = listing;
    const operation = runNpm.plan({
      script: sh.all(
        verbs.map(
          (verb) =>
            sh`(${npmScript(npm, [verb, flagsOf(args, verb), verb !== 'ci' && request.spec && ['--', request.spec]])})`,
        ),
      ),
      env: npm.env,
      root,
      touches: npm.isGlobal ? [`${posix.dirname(root)}/bin/`] : [`${root}/package.json`, `${root}/package-lock.json`],
      deltas,
      undo: [undoNpm(npm, root, deltas, searchPath)],
    });
    const changes = [...(folder && !folder.exists ? planFolder(folder) : []), operation];
    if (!isOpen) return { changes };
    const next = defineStage({
      read: async (host) =>
        host.forecast ? [] : deltasBetween(listing, await readListing(host, npm, args.production)),
      plan: (done) => ({ changes: [], result: { changed: done.length > 0 }, differences: describeDeltas(done) }),
    });
    return { changes, result: { changed: false }, next, preview: { result: { changed: true } } };
  },
});

function requestOf({ name: given, version: separate, state }: Args): Request {
  if (!given) return { spec: undefined, name: undefined, version: undefined };
  const spec = separate && state !== 'absent' ? `${given}@${separate}` : given;
  const [, name, version] = /^((?:@[\w.-]+\/)?\w[\w.-]*)(?:@([^:/]+))?$/.exec(spec) ?? [];
  return /\.t(ar|gz|ar\.gz)$/.test(spec) ? { spec, name: undefined, version: undefined } : { spec, name, version };
}

function workFor(
  { state, ci }: Args,
  { spec, name, version }: Request,
  { installed, missing }: Listing,
  isOld: boolean,
): Work {
  const delta = (one: string, after: string | null): Delta => ({
    name: one,
    arch: '',
    before: installed.get(one) || null,
    after,
  });
  if (ci) return { verbs: ['ci'], deltas: [] };
  if (state === 'absent')
    return installed.has(spec!) ? { verbs: ['uninstall'], deltas: [delta(spec!, null)] } : { verbs: [], deltas: [] };
  const isExact = EXACT.test(version ?? '');
  const isDue = name !== undefined && (!installed.has(name) || (isExact && installed.get(name) !== version));
  const deltas = [
    ...(isDue ? [delta(name, isExact ? version! : SOME_VERSION)] : []),
    ...missing.filter((one) => !isDue || one !== name).map((one) => delta(one, SOME_VERSION)),
  ];
  // What a path or URL holds may differ at the same version, and a project without dependencies may have scripts to run.
  const isSure = deltas.length > 0 || (name === undefined && (spec !== undefined || installed.size === 0));
  const isOpen = !isSure && version !== undefined && !isExact;
  const updates = isOld ? (name ? [delta(name, SOME_VERSION)] : []) : [];
  return {
    verbs: [...(isSure || isOpen ? ['install'] : []), ...(isOld ? ['update'] : [])],
    deltas: [...deltas, ...updates],
    isOpen,
  };
}

function hedge({ forecast }: Reader, { isOpen }: Work): void {
  if (isOpen) forecast?.doubt('only npm can tell whether the range or tag is met');
  else forecast?.approximate('only npm can tell which packages and versions it takes');
}

function flagsOf(args: Args, verb: string): string[] {
  const flags = {
    '--production': args.production && verb !== 'uninstall',
    '--ignore-scripts': args.ignore_scripts,
    '--unsafe-perm': args.unsafe_perm,
    '--no-optional': args.no_optional,
    '--no-bin-links': args.no_bin_links,
    '--force': args.force,
  };
  return Object.entries(flags).flatMap(([flag, isSet]) => (isSet ? flag : []));
}

function deltasBetween(before: Listing, after: Listing): Delta[] {
  return [...new Set([...before.installed.keys(), ...after.installed.keys()])]
    .map((name) => ({
      name,
      arch: '',
      before: before.installed.get(name) ?? null,
      after: after.installed.get(name) ?? null,
    }))
    .filter((delta) => delta.before !== delta.after);
}

/** An inverse runs without the task's environment, which may be what finds npm and chooses its prefix. */
function undoNpm(npm: Npm, root: string, deltas: readonly Delta[], searchPath: string): Inverse {
  if (!npm.isGlobal)
    return { subject: `${root}/node_modules`, irreversible: 'what npm does to a project is not recorded' };
  const own = sh`PATH=${searchPath} npm_config_update_notifier=false ${npm.program} --global --prefix ${posix.dirname(root)}`;
  const manifest = (name: Script): Script => sh`${root}/node_modules/${name}/package.json`;
  const list = sh`for file in ${manifest(sh`*`)} ${manifest(sh`@*/*`)}; do
  name=\${file#${root}/node_modules/}
  [ ! -e "$file" ] || printf '%s\t%s\n' "\${name%/*}" "$(cksum <"$file")"
done`;
  const hasScripts = sh`grep -E '"(pre|post)?install" *:' ${manifest(sh`"$name"`)}`;
  return undoAdditions(
    { subject: 'npm package', list, tryRemoving: sh`:`, remove: sh`${own} uninstall -- "$@"`, hasScripts },
    deltas,
  );
}
