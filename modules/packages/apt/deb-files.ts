// The `deb` argument.
import { randomUUID } from 'node:crypto';
import { fail, sh, type Outcome } from 'playbook-runner';
import { dpkgFlags, runUnattended, simulateAptGet } from '../manager/apt-get.ts';
import { aptSyntax, named } from '../manager/entries.ts';
import { describeMoves } from '../manager/moves.ts';
import { installFlags } from './arguments.ts';
import { aptOptions, report, transact, type Job } from './transact.ts';

interface DebFile {
  readonly path: string;
  readonly name: string;
  readonly arch: string;
  readonly version: string;
  readonly replaces: readonly string[];
  /** The version on the host. */
  readonly installed: string | undefined;
}

export async function installDebFiles(job: Job, deb: string): Promise<Outcome> {
  if (job.args.state !== 'present') fail('deb only supports state=present');
  const folder = `${(await job.host.account()).scratch}/deb-${randomUUID()}`;
  const sources = deb.includes('://') ? [deb] : deb.split(',');
  try {
    const files = await Promise.all(sources.map((source, index) => stage(job, source, folder, `${index}.deb`)));
    const wanted = files.filter(({ installed, version }) => !installed || aptSyntax.compare(installed, version) !== 0);
    return wanted.length > 0 ? await install(job, wanted) : { result: { changed: false, stdout: '', stderr: '' } };
  } finally {
    if (deb.includes('://')) await job.host.run(sh`rm -rf -- ${folder}`);
  }
}

/** apt-get knows a file from a name only by a path that ends in .deb, so each gets one. */
async function stage({ host, survey }: Job, source: string, folder: string, file: string): Promise<DebFile> {
  const path = `${folder}/${file}`;
  const fetch = source.includes('://')
    ? sh`/usr/lib/apt/apt-helper -o APT::Sandbox::User="$(id -un)" download-file ${source} ${path} >/dev/null`
    : sh`source=$(realpath -e -- ${source}) && ln -s -- "$source" ${path}`;
  const { rc, stdout, stderr } = await host.run(
    sh`mkdir -p -- ${folder} && ${fetch} &&
      dpkg-deb -W --showformat '\${Package}\t\${Architecture}\t\${Version}\t\${Replaces}' ${path}`,
    { ok: 'any' },
  );
  if (rc !== 0) fail(`Unable to install package: ${stderr.trim().replaceAll(path, source)}`);
  const [name = '', arch = '', version = '', replaces = ''] = stdout.split('\t');
  const installed = named(aptSyntax, { text: name, name, arch }, survey)[0]?.version;
  return { path, name, arch, version, installed, replaces: replaces.match(/(?<=^|, )[^\s,]+/g) ?? [] };
}

async function install(job: Job, files: readonly DebFile[]): Promise<Outcome> {
  const { args, host } = job;
  const isOlder = ({ installed, version }: DebFile): boolean => aptSyntax.compare(installed ?? version, version) > 0;
  if (!args.force && !args.allow_downgrade && files.some(isOlder)) fail('A later version is already installed');
  const flags = installFlags({ ...args, install_recommends: args.install_recommends ?? false });
  const words = ['install', ...flags, ...files.map(({ path }) => path)];
  const { rc, moves } = await simulateAptGet(host, words);
  if (rc !== 0 && args.force) return forceInstall(job, files);
  // apt-get would remove whatever is in the way; dpkg removes only what the file says that it replaces.
  const conflict = moves.find(({ name, after }) => !after && !files.some(({ replaces }) => replaces.includes(name)));
  if (conflict && !args.force && !args.autoremove) fail(`Conflicts with the installed package '${conflict.name}'`);
  return transact(job, words);
}

async function forceInstall(job: Job, files: readonly DebFile[]): Promise<Outcome> {
  if (job.task.check) {
    const moves = files.map(({ name, arch, installed, version }) => ({
      name,
      arch,
      before: installed ?? null,
      after: version,
    }));
    return { result: { changed: true, stdout: '', stderr: '' }, differences: [describeMoves(moves)] };
  }
  const options = aptOptions(job);
  const command = sh`dpkg ${dpkgFlags(options)} --force-all -i ${files.map(({ path }) => path)}`;
  return report(job, 'dpkg --force-all -i', await runUnattended(job.host, () => command, options));
}
