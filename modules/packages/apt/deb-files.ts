// The `deb` argument.
import { randomUUID } from 'node:crypto';
import { defineStage, fail, sh, type Plan, type ReadOnlyHost, type Stage } from 'playbook-runner';
import { assumed, type Simulation } from '../manager/command.ts';
import { simulate } from '../manager/simulate.ts';
import { aptSyntax, named } from '../manager/entries.ts';
import type { Delta } from '../manager/deltas.ts';
import { planTransaction } from '../manager/transaction.ts';
import { consultPackages, namesInField } from '../planned/model.ts';
import { plannedPath } from '../planned/workspace.ts';
import { installFlags } from './arguments.ts';
import { aptGet, report, type Job } from './transact.ts';

interface DebFile extends Delta {
  readonly path: string;
  readonly after: string;
  readonly replaces: readonly string[];
}

export function installDebFiles(job: Job, deb: string): Stage {
  if (job.args.state !== 'present') fail('deb only supports state=present');
  return defineStage({
    slow: true,
    read: (host) =>
      Promise.all((deb.includes('://') ? [deb] : deb.split(',')).map((source) => readDeb(job, source, host))),
    plan(found) {
      const files = found.filter((file) => file !== undefined);
      if (files.length < found.length) return planUnseen(job);
      const wanted = files.filter(({ before, after }) => !before || aptSyntax.compare(before, after) !== 0);
      return wanted.length > 0
        ? { changes: [], next: install(job, wanted) }
        : { changes: [], result: { stdout: '', stderr: '' } };
    },
  });
}

/** For a plan that cannot read the file: any package may come. */
function planUnseen({ args, survey }: Job): Plan {
  return planTransaction(aptGet(args, ['install']), survey, { ...assumed([]), isGuess: true }, () => ({ changes: [] }));
}

/** apt-get tells a file from a name only by a path that ends in .deb, so each gets one. Undefined if a plan cannot read it. */
async function readDeb({ survey, downloads }: Job, source: string, host: ReadOnlyHost): Promise<DebFile | undefined> {
  const local = source.includes('://') ? source : await plannedPath(host, source);
  if (local === undefined) return undefined;
  const path = `${downloads ?? (await host.account()).scratch}/${randomUUID()}.deb`;
  const fetch = source.includes('://')
    ? sh`/usr/lib/apt/apt-helper -o APT::Sandbox::User="$(id -un)" download-file ${source} ${path} >/dev/null`
    : sh`source=$(realpath -e -- ${local}) && ln -s -- "$source" ${path}`;
  const { rc, stdout, stderr } = await host.query(
    sh`${fetch} &&
      dpkg-deb -W --showformat '\${Package}\t\${Architecture}\t\${Version}\t\${Replaces}' ${path}`,
    { ok: 'any', reads: [] },
  );
  // In a plan, the way to the file may be among the changes that are not made.
  if (rc !== 0) host.forecast?.dependOn();
  if (rc !== 0 && host.forecast?.isDoubted) return undefined;
  if (rc !== 0) fail(`Unable to install package: ${stderr.trim().replaceAll(path, source)}`);
  const [name = '', arch = '', version = '', replaces = ''] = stdout.split('\t');
  if (host.forecast) consultPackages(host.forecast, [name]);
  const before = named(aptSyntax, { text: name, name, arch }, survey)[0]?.version ?? null;
  return { path, name, arch, before, after: version, replaces: namesInField(replaces) };
}

function install(job: Job, files: readonly DebFile[]): Stage {
  const { args, survey } = job;
  const isOlder = ({ before, after }: DebFile): boolean => aptSyntax.compare(before ?? after, after) > 0;
  if (!args.force && !args.allow_downgrade && files.some(isOlder)) fail('A later version is already installed');
  const flags = installFlags({ ...args, install_recommends: args.install_recommends ?? false });
  const command = aptGet(args, ['install', ...flags, ...files.map(({ path }) => path)]);
  const plan = (simulation: Simulation): Plan => {
    if (simulation.rc !== 0 && args.force) return forceInstall(job, files);
    // apt-get would remove whatever is in the way; dpkg removes only what the file says that it replaces.
    const conflict = simulation.deltas.find(
      ({ name, after }) => !after && !files.some(({ replaces }) => replaces.includes(name)),
    );
    if (conflict && !args.force && !args.autoremove) fail(`Conflicts with the installed package '${conflict.name}'`);
    return planTransaction(command, survey, simulation, (done) => report(command.words, done));
  };
  return defineStage({ read: (host) => simulate(host, command, survey), plan });
}

/** dpkg installs exactly these files, whatever they depend on. */
function forceInstall({ args, survey }: Job, files: readonly DebFile[]): Plan {
  const words = ['--force-all', '-i'];
  const command = { ...aptGet(args, [...words, ...files.map(({ path }) => path)]), program: 'dpkg' } as const;
  const deltas = files.map(({ name, arch, before, after }) => ({ name, arch, before, after }));
  return planTransaction(command, survey, assumed(deltas), (done) => report(words, done, {}, 'dpkg'));
}
