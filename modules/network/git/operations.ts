// The operations that change a clone.
import { posix } from 'node:path';
import {
  applyChanges,
  defineOperation,
  foreseeFiles,
  inspectFile,
  option,
  planFile,
  sh,
  withoutLogin,
} from 'playbook-runner';
import type { Host } from 'playbook-runner';
import { removeClone } from './inverse.ts';
import { queryGit, requireSuccess, runGit, type Repository } from './repository.ts';
import { SUBMODULE_STATUS, type Target } from './state.ts';

interface GitChange {
  readonly repository: Repository;
}

interface TargetChange extends GitChange {
  readonly target: Target;
}

function resources({ repository }: GitChange): string[] {
  return [`git:${repository.dest}`];
}

/** The `git.checkout` that follows it has the diff. */
export const clone = defineOperation<TargetChange, void>({
  name: 'git.clone',
  resources,
  diff: () => [],
  async foresee({ repository: { dest, bare, separate_git_dir } }, context) {
    const own = !bare && !separate_git_dir ? [{ path: `${dest}/.git`, kind: 'directory' } as const] : [];
    const mayMake = separate_git_dir ? [dest, separate_git_dir] : [dest];
    await foreseeFiles(context, { mayMake, brings: [{ path: dest, kind: 'directory' }, ...own] });
  },
  inverse: ({ repository }) => [{ subject: repository.dest, members: [] }, ...removeClone(repository)],
  async apply({ repository, target }, host, context) {
    const { url, dest, remote, refspec, bare, single_branch, version } = repository;
    const isNamed = target.kind !== 'commit';
    const depth = repository.depth && (isNamed || refspec || version === 'HEAD') ? repository.depth : undefined;
    if (repository.depth && !depth)
      context.warn('Ignoring depth argument. Shallow cloning of a single commit needs a refspec.');
    const options = [
      bare ? '--bare' : ['--origin', remote],
      option('--depth', depth),
      single_branch && '--single-branch',
      isNamed && version !== 'HEAD' && (single_branch || depth !== undefined) && ['--branch', version],
      option('--reference', repository.reference || undefined),
      option('--separate-git-dir', repository.separate_git_dir || undefined),
      // Nothing that is unverified may reach the working tree.
      repository.verify_commit && '--no-checkout',
    ];
    const commands = [
      sh`mkdir -p ${posix.dirname(dest)}`,
      sh`git clone ${options} -- ${url} ${dest}`,
      sh`cd ${dest}`,
      ...(bare && remote !== 'origin' ? [sh`git remote add -- ${remote} ${url}`] : []),
      ...(refspec ? [sh`git fetch ${option('--depth', depth)} -- ${remote} ${refspec}`] : []),
    ];
    requireSuccess(await runGit(host, repository, sh.all(commands), true));
    await storeLogin(host, repository);
  },
});

/** With `oldUrl`, it first points the remote away from that. */
export const fetch = defineOperation<TargetChange & { readonly oldUrl?: string | undefined }, void>({
  name: 'git.fetch',
  resources,
  diff({ repository: { dest, remote, url }, oldUrl }) {
    const subject = `${dest} (remote ${remote})`;
    return oldUrl === undefined
      ? []
      : [{ subject, before: `${withoutLogin(oldUrl)}\n`, after: `${withoutLogin(url)}\n` }];
  },
  foresee: ({ repository: { dest, bare } }, context) =>
    foreseeFiles(context, { mayEdit: [bare ? `${dest}/` : `${dest}/.git/`] }),
  async apply({ repository, target: { kind, name }, oldUrl }, host) {
    const { url, remote, refspec, depth, bare, force } = repository;
    if (oldUrl !== undefined) {
      const output = await runGit(host, repository, sh`git remote set-url -- ${remote} ${url}`);
      requireSuccess(output, `Failed to set a new url ${url} for ${remote}`);
      await storeLogin(host, repository);
    }
    const own = {
      branch: `+refs/heads/${name}:refs/${bare ? 'heads' : `remotes/${remote}`}/${name}`,
      tag: `+refs/tags/${name}:refs/tags/${name}`,
      commit: undefined,
    }[kind];
    const narrow = depth ? refspec || own : undefined;
    const everything = [bare && ['+refs/heads/*:refs/heads/*', '+refs/tags/*:refs/tags/*'], refspec || undefined];
    const git = sh`git fetch ${force && '--force'}`;
    const commands = narrow
      ? [sh`${git} --depth ${depth} -- ${remote} ${narrow}`]
      : [sh`${git} ${!bare && '--tags'} -- ${remote} ${everything}`];
    // A clone of one branch fetches no other until it is told to.
    if (kind === 'branch' && !bare) {
      const isFetched = sh`git config --get-all ${`remote.${remote}.fetch`} | grep -qF -e 'refs/heads/*:' -e ${`refs/heads/${name}:`}`;
      commands.unshift(sh`${isFetched} || git remote set-branches ${!depth && '--add'} -- ${remote} ${name}`);
      if (refspec) commands.push(sh`${git} ${option('--depth', depth || undefined)} -- ${remote} ${own}`);
    }
    requireSuccess(await runGit(host, repository, sh.all(commands)), 'Failed to download remote objects and refs');
  },
});

export interface Checkout extends TargetChange {
  /** The commit that was checked out, if any, and the one that will be. */
  readonly before: string | null;
  readonly after: string | null;
  /** The code that differs between them. It is read only under `--diff`. */
  readonly patch?: string | undefined;
  /** A commit that only the clone has, and that would be on no branch afterwards. */
  readonly keep?: string | undefined;
}

export function keptRef(commit: string): string {
  return `refs/runner/kept/${commit.slice(0, 12)}`;
}

/** It discards changes to tracked files. */
export const checkout = defineOperation<Checkout, void>({
  name: 'git.checkout',
  resources,
  diff({ repository, before, after, patch = `>> ${before} becomes ${after}` }) {
    const note = before === null ? `>> Newly checked out ${after}` : patch;
    return before === after ? [] : [{ subject: repository.dest, note }];
  },
  async foresee({ repository: { dest }, before }, context) {
    if (before !== null) await foreseeFiles(context, { mayEdit: [`${dest}/`] });
  },
  async apply({ repository, target: { kind, name }, keep }, host) {
    const keeping = keep ? [sh`git update-ref ${keptRef(keep)} ${keep}`] : [];
    const upstream = `refs/remotes/${repository.remote}/${name}`;
    const command =
      kind === 'branch'
        ? sh`if git show-ref -q --verify ${`refs/heads/${name}`}
          then git checkout --force ${name} -- && git reset --hard ${upstream} --
          else git checkout --force --track -b ${name} ${upstream}; fi`
        : sh`git checkout --force ${name} --`;
    requireSuccess(await runGit(host, repository, sh.all([...keeping, command])), `Failed to checkout ${name}`);
  },
});

/** `found` is what `readSubmodules` gave. The output is whether any of them moved. */
export const updateSubmodules = defineOperation<GitChange & { readonly found: string }, boolean>({
  name: 'git.submodules',
  resources,
  diff: () => [],
  async foresee({ repository }, context) {
    context.forecast.doubt('only updating the submodules can tell whether they move');
    await foreseeFiles(context, { mayEdit: [`${repository.dest}/`] });
    return undefined;
  },
  async apply({ repository, found }, host) {
    const { track_submodules, force } = repository;
    const update = sh`git submodule -q update --init --recursive ${track_submodules && '--remote'} ${force && '--force'}`;
    const output = await runGit(host, repository, sh.all([sh`git submodule -q sync`, update, SUBMODULE_STATUS]));
    const commits = (listing: string): string => listing.replace(/ \(.*\)$/gm, '');
    return commits(found) !== commits(requireSuccess(output, 'Failed to init/update submodules'));
  },
  fields: (moved) => (moved ? { changed: true, submodules_changed: true } : {}),
});

export const moveGitFolder = defineOperation<GitChange & { readonly from: string; readonly to: string }, void>({
  name: 'git.move',
  resources,
  diff: ({ repository, from, to }) => [{ subject: `${repository.dest}/.git`, before: `${from}\n`, after: `${to}\n` }],
  inverse: ({ to }) => [
    { subject: to, irreversible: 'a repository that separate_git_dir has moved is not moved back' },
  ],
  async apply({ repository, from, to }, host) {
    const command = sh`if [ -e ${to} ]; then echo 'it already exists' >&2; false
      elif [ -d ${`${from}/modules`} ]; then echo 'its submodules would lose their repositories' >&2; false
      else git init -q --separate-git-dir ${to} ${repository.dest}; fi`;
    requireSuccess(await runGit(host, repository, command, true), `Unable to move git dir to ${to}`);
  },
});

/** Puts the login into the remote's URL, where Ansible leaves it and where a later `git pull` looks for it. */
async function storeLogin(host: Host, repository: Repository): Promise<void> {
  const { url, repo, dest } = repository;
  if (url === repo) return;
  const path = requireSuccess(await queryGit(host, repository, sh`git rev-parse --git-path config`)).trimEnd();
  const before = await inspectFile(host, path.startsWith('/') ? path : `${dest}/${path}`, { content: true });
  const line = (text: string): string => `\turl = ${/[#;"\\]/.test(text) ? JSON.stringify(text) : text}\n`;
  const content = String(before.content).replaceAll(line(url), () => line(repo));
  await applyChanges(planFile(before, { content, overwrite: true }), host);
}
