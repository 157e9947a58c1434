// The steps that change a clone.
import { posix } from 'node:path';
import { fail, inspectFile, inspectOutput, option, planFile, sh, type Change, type Task } from 'playbook-runner';
import { accepted, type Repository } from './repository.ts';
import type { Target } from './state.ts';

export async function clone(repository: Repository, target: Target, task: Task): Promise<void> {
  const { args, url, dest } = repository;
  const { remote, refspec, bare, single_branch, version } = args;
  const isNamed = target.kind !== 'commit';
  const depth = args.depth && (isNamed || refspec || version === 'HEAD') ? args.depth : undefined;
  if (args.depth && !depth)
    task.warn(
      'Ignoring depth argument. Shallow clones are only available for HEAD, branches, tags or in combination with refspec.',
    );
  const options = [
    bare ? '--bare' : ['--origin', remote],
    option('--depth', depth),
    single_branch && '--single-branch',
    isNamed && version !== 'HEAD' && (single_branch || depth !== undefined) && ['--branch', version],
    option('--reference', args.reference),
    option('--separate-git-dir', args.separate_git_dir),
    // Nothing that is unverified may reach the working tree.
    args.verify_commit && '--no-checkout',
  ];
  const steps = [
    sh`mkdir -p ${posix.dirname(dest)}`,
    sh`git clone ${options} -- ${url} ${dest}`,
    sh`cd ${dest}`,
    ...(bare && remote !== 'origin' ? [sh`git remote add -- ${remote} ${url}`] : []),
    ...(refspec ? [sh`git fetch ${option('--depth', depth)} -- ${remote} ${refspec}`] : []),
  ];
  await repository.change(sh.all(steps), '', true);
  await repository.storeLogin();
}

export async function setUrl(repository: Repository): Promise<void> {
  const { url, args } = repository;
  await repository.change(
    sh`git remote set-url -- ${args.remote} ${url}`,
    `Failed to set a new url ${url} for ${args.remote}`,
  );
  await repository.storeLogin();
}

export async function fetch(repository: Repository, { kind, name }: Target): Promise<void> {
  const { remote, refspec, depth, bare, force } = repository.args;
  const tracking = `refs/${bare ? 'heads' : `remotes/${remote}`}/${name}`;
  const own = {
    branch: `+refs/heads/${name}:${tracking}`,
    tag: `+refs/tags/${name}:refs/tags/${name}`,
    commit: undefined,
  }[kind];
  const narrow = depth ? refspec || own : undefined;
  const everything = [bare && ['+refs/heads/*:refs/heads/*', '+refs/tags/*:refs/tags/*'], refspec];
  const git = sh`git fetch ${force && '--force'}`;
  const steps = narrow
    ? [sh`${git} --depth ${depth} -- ${remote} ${narrow}`]
    : [sh`${git} ${!bare && '--tags'} -- ${remote} ${everything}`];
  // A clone of one branch fetches no other until it is told to.
  if (kind === 'branch' && !bare) {
    const isFetched = sh`git config --get-all ${`remote.${remote}.fetch`} | grep -qF -e 'refs/heads/*:' -e ${`refs/heads/${name}:`}`;
    steps.unshift(sh`${isFetched} || git remote set-branches ${!depth && '--add'} -- ${remote} ${name}`);
    if (refspec) steps.push(sh`${git} ${option('--depth', depth || undefined)} -- ${remote} ${own}`);
  }
  await repository.change(sh.all(steps), 'Failed to download remote objects and refs');
}

export async function checkOut(repository: Repository, { kind, name }: Target): Promise<void> {
  const upstream = `refs/remotes/${repository.args.remote}/${name}`;
  const command =
    kind === 'branch'
      ? sh`if git show-ref -q --verify ${`refs/heads/${name}`}
        then git checkout --force ${name} -- && git reset --hard ${upstream} --
        else git checkout --force --track -b ${name} ${upstream}; fi`
      : sh`git checkout --force ${name} --`;
  await repository.change(command, `Failed to checkout ${name}`);
}

export async function verify(repository: Repository, { kind, name }: Target): Promise<void> {
  const { gpg_allowlist, bare, remote, version } = repository.args;
  const object = kind === 'branch' && !bare ? `refs/remotes/${remote}/${name}` : name;
  const { rc, stdout, stderr } = await repository.ask(
    sh`if [ "$(git cat-file -t ${object})" = tag ]; then git verify-tag --raw ${object}; else git verify-commit --raw ${object}; fi`,
  );
  if (rc !== 0) fail(`Failed to verify GPG signature of commit/tag "${version}"`, { rc, stdout, stderr });
  // The last field is the primary key, which may have signed with a subkey.
  const signer = /^\[GNUPG:\] VALIDSIG .* (\w+)$/m.exec(stderr)?.[1];
  if (gpg_allowlist.length > 0 && !gpg_allowlist.some((allowed) => allowed.toUpperCase() === signer)) {
    fail(`The gpg_allowlist does not include the public key "${signer}" for this commit`, { rc, stdout, stderr });
  }
}

/** Whether any of them moved. */
export async function updateSubmodules(repository: Repository): Promise<boolean> {
  const { track_submodules, force } = repository.args;
  const status = sh`[ ! -e .gitmodules ] || git submodule status --recursive`;
  const { stdout: before } = accepted(await repository.ask(status), 'Unable to determine hashes of submodules');
  if (!before || (!track_submodules && !/^\S/m.test(before))) return false;
  const update = sh`git submodule -q update --init --recursive ${track_submodules && '--remote'} ${force && '--force'}`;
  const { stdout: after } = await repository.change(
    sh.all([sh`git submodule -q sync`, update, status]),
    'Failed to init/update submodules',
  );
  const commits = (listing: string): string => listing.replace(/ \(.*\)$/gm, '');
  return commits(before) !== commits(after);
}

export async function planArchive(repository: Repository, path: string, version: string): Promise<Change[]> {
  const { host, args } = repository;
  const format =
    /\.(zip|tar|tgz|gz)$/.exec(path)?.[1] ?? fail(`Unable to get file extension from archive file name : ${path}`);
  const options = ['--format', format === 'gz' ? 'tar.gz' : format, option('--prefix', args.archive_prefix)];
  const command = sh`(${repository.script(sh`git archive ${options} ${version}`)})`;
  const [before, content] = await Promise.all([
    inspectFile(host, path, { checksum: true }),
    inspectOutput(host, command, { checksum: true }),
  ]);
  return planFile(before, { content, overwrite: true });
}
