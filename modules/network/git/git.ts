import { defineModule, defineStage, fail, inspectFile, inspectOutput, option, planFile, sh } from 'playbook-runner';
import type { Inverse, Plan, Reader, Stage, Task } from 'playbook-runner';
import { resourcesBelow } from '../../files/shared/paths.ts';
import { isSince } from '../../shared/release.ts';
import { gitArgs, type GitArgs } from './arguments.ts';
import { moveSubmodulesBack, removeClone, uncheckout, unfetch } from './inverse.ts';
import { checkout, clone, fetch, keptRef, moveGitFolder, updateSubmodules, type Checkout } from './operations.ts';
import { gitScript, loginOf, repositoryOf, type Repository } from './repository.ts';
import {
  readClone,
  readLocalCommit,
  readOverwritten,
  readPatch,
  readSubmodules,
  readTarget,
  resolveTarget,
  verifySignature,
} from './state.ts';
import type { Clone, Target } from './state.ts';

interface State {
  readonly repository: Repository;
  readonly found: Clone | undefined;
  /** Undefined if there is a clone that is not to be updated. */
  readonly target: Target | undefined;
  /** Only in a plan: whether the step has read something unknown. */
  readonly isDoubted: boolean | undefined;
}

export default defineModule({
  name: 'git',
  summary: 'Keep a clone of a Git repository at a branch, tag or commit.',
  args: gitArgs,
  exclusive: [['reference', 'separate_git_dir']],
  returns: {
    before: 'The commit before, or null if there was no clone.',
    after: 'The commit now.',
    remote_url_changed: "Whether the remote's URL was changed.",
    submodules_changed: 'Set if a submodule moved.',
    git_dir_before: 'Where the repository was, if separate_git_dir moved it.',
    git_dir_now: 'Where it is now.',
  },
  notes: [
    'The host needs git 2.13 or later.',
    "A login in an http URL stays out of command lines. As in Ansible, it is stored in the clone's configuration.",
    'verify_commit checks the signature before anything is checked out; Ansible checks it afterwards.',
    'Check mode leaves the clone as it is: for --diff it fetches into a temporary one. It reports the changes that force would discard.',
    'Without force, commits that only the clone has leave the branch with a warning, and are kept under refs/runner/kept. Where `runner.ansible_version` is 2.22 and `version` names the branch, the task fails instead.',
    'A clone made with single_branch can be moved to another branch, and a shallow one keeps following its branch.',
    'separate_git_dir refuses to move a repository that has submodules, which Ansible leaves broken.',
  ],
  example: `- git:
    repo: https://git.example.com/shop.git
    dest: /srv/shop
    version: v1.4.0
    depth: 1`,
  slowRead: true,
  async read(args, host, task): Promise<State> {
    checkArguments(args);
    const { password } = loginOf(args.repo);
    if (password) task.secret(password);
    const repository = await repositoryOf(host, args);
    const found = args.dest === undefined ? undefined : await readClone(host, repository);
    const stays = found && (!args.update || (found.isModified && !args.force));
    const target = stays ? undefined : await readTarget(host, repository, found);
    return { repository, found, target, isDoubted: host.forecast?.isDoubted };
  },
  plan(args, state, task): Plan {
    const { repository, found, target } = state;
    if (found) return planUpdate(state, found, task);
    const wanted = { repository, target: target!, before: null, after: target!.commit };
    const predicted = planCheckout(wanted);
    if (!args.clone) return { ...predicted, changes: [], differences: checkout.diff(wanted) };
    return {
      changes: [clone.plan({ repository, target: target! })],
      next: checkoutStage(repository, undefined, target!, task),
      preview: predicted,
    };
  },
});

function checkArguments({ version, remote, umask, archive: path, archive_prefix, ...args }: GitArgs): void {
  if (version.startsWith('-') || remote.startsWith('-')) fail('version and remote cannot start with a dash');
  if (umask !== undefined && !/^[0-7]+$/.test(umask)) fail('umask must be an octal integer');
  if (archive_prefix !== undefined && path === undefined)
    fail("missing parameter(s) required by 'archive_prefix': archive");
  if (args.bare && args.separate_git_dir) fail('parameters are mutually exclusive: separate_git_dir|bare');
  if (args.accept_hostkey && args.accept_newhostkey)
    fail('parameters are mutually exclusive: accept_hostkey|accept_newhostkey');
}

function planUpdate({ repository, target, isDoubted }: State, found: Clone, task: Task): Plan {
  const { commit: before, isModified, gitFolder: from, mustMove } = found;
  const modified = `Local modifications exist in the destination: ${repository.dest}`;
  const to = repository.separate_git_dir!;
  const moves = mustMove ? [moveGitFolder.plan({ repository, from, to })] : [];
  const result = { before, after: before, ...(mustMove && { git_dir_before: from, git_dir_now: to }) };
  if (!repository.update) return { changes: moves, result, next: archiveStage(repository, before) };
  if (!target) fail(`${modified} (force=no).`, { before });

  const plain = (url: string): string => url.replace(/^file:\/\//, '').replace(/\/+$/, '');
  const remote_url_changed = plain(found.url) !== plain(repository.repo);
  const isAtTarget = target.kind === 'commit' ? before?.startsWith(target.commit) : before === target.commit;
  const after = isAtTarget ? before : target.commit;
  const isCurrent = isAtTarget && !isModified && !remote_url_changed;
  // A plan leaves out the fetch and the checkout that would move nothing.
  if (isCurrent && isDoubted === false)
    return {
      changes: moves,
      result: { ...result, remote_url_changed },
      next: afterCheckout(repository, found, before),
    };
  const fetching = fetch.plan({ repository, target, oldUrl: remote_url_changed ? found.url : undefined });
  return {
    changes: [...moves, { ...fetching, undo: unfetch(repository, found, target, remote_url_changed) }],
    // A fetch that moves no commit is no change.
    result: {
      ...result,
      remote_url_changed,
      msg: isModified ? modified : undefined,
      changed: mustMove || isModified || remote_url_changed,
    },
    next: checkoutStage(repository, found, target, task),
    preview: isCurrent
      ? (archiveStage(repository, before) ?? {})
      : defineStage({
          read: (host) => (task.diff && before && !isAtTarget ? readPatch(host, repository, found, target) : undefined),
          plan: (patch) => planCheckout({ repository, target, before, after, patch }),
        }),
  };
}

/** Brings the working tree to what was cloned or fetched. */
function checkoutStage(repository: Repository, found: Clone | undefined, target: Target, task: Task): Stage {
  const before = found?.commit ?? null;
  return defineStage({
    async read(host): Promise<{ wanted: Checkout; undo: Inverse[] }> {
      const [after] = await Promise.all([
        resolveTarget(host, repository, target),
        repository.verify_commit && verifySignature(host, repository, target),
      ]);
      const mayLose = found && !repository.force && !repository.bare;
      const keep = mayLose ? await guardLocalCommits(host, repository, target, task) : undefined;
      const hasPatch = task.diff && before && after && after !== before;
      const patch = hasPatch ? await readPatch(host, repository, found!, { ...target, commit: after }) : undefined;
      const isMoved = task.undoable && !repository.bare && before && after && after !== before;
      const overwritten = isMoved ? await readOverwritten(host, repository, after) : [];
      const undo = found
        ? uncheckout(repository, found, { ...target, commit: after ?? '' }, overwritten)
        : removeClone(repository);
      return { wanted: { repository, target, before, after, patch, keep }, undo };
    },
    plan: ({ wanted, undo }) => ({
      ...planCheckout(wanted, undo),
      next: afterCheckout(repository, found, wanted.after),
    }),
  });
}

/** Gives the newest commit that the checkout would take off its branch, if only the clone has it. */
async function guardLocalCommits(
  host: Reader,
  repository: Repository,
  target: Target,
  task: Task,
): Promise<string | undefined> {
  const commit = target.kind === 'branch' && (await readLocalCommit(host, repository, target.name));
  if (!commit) return undefined;
  const message = `Unable to advance to ${repository.remote}/${target.name} because local commits will be lost`;
  if (isSince(task, '2.22') && repository.version !== 'HEAD') fail(message, {}, 'Push them, or set "force: true".');
  task.warn(`the local commits of ${target.name} leave the branch, and are kept as ${keptRef(commit)}`);
  return commit;
}

function afterCheckout(repository: Repository, found: Clone | undefined, commit: string | null): Stage | undefined {
  const archive = archiveStage(repository, commit);
  if (!repository.recursive || repository.bare) return archive;
  return submoduleStage(repository, found ? moveSubmodulesBack(repository) : removeClone(repository), archive);
}

/** It checks out even the commit that is there, since the branch or the files may differ. */
function planCheckout(wanted: Checkout, undo?: Inverse[]): Plan {
  const { repository, before, after } = wanted;
  const differences = checkout.diff(wanted);
  return {
    ...(repository.bare ? { changes: [], differences } : { changes: [{ ...checkout.plan(wanted), undo }] }),
    result: { before, after, changed: after !== before },
    diff: (asked) => (asked && differences[0] ? { prepared: differences[0].note } : undefined),
  };
}

function submoduleStage(repository: Repository, undo: Inverse[], next: Stage | undefined): Stage {
  return defineStage({
    read: (host) => readSubmodules(host, repository),
    plan(found) {
      const mayMove = found !== '' && (repository.track_submodules || /^\S/m.test(found));
      return {
        changes: mayMove ? [{ ...updateSubmodules.plan({ repository, found }), undo }] : [],
        result: { changed: false },
        next,
      };
    },
  });
}

function archiveStage(repository: Repository, commit: string | null): Stage | undefined {
  const { archive: path, archive_prefix, bare, version } = repository;
  if (!path) return undefined;
  return defineStage({
    read(host) {
      const format =
        /\.(zip|tar|tgz|gz)$/.exec(path)?.[1] ??
        fail(`Unable to get file format from the name ${path}. End it in .zip, .tar, .tgz or .gz`);
      const options = ['--format', format === 'gz' ? 'tar.gz' : format, option('--prefix', archive_prefix)];
      const command = gitScript(repository, sh`git archive ${options} ${bare ? version : (commit ?? version)}`);
      return Promise.all([
        inspectFile(host, path, { checksum: true }),
        inspectOutput(host, sh`(${command})`, { checksum: true, reads: resourcesBelow(repository.dest) }),
      ]);
    },
    plan: ([before, content]) => ({ changes: planFile(before, { content, overwrite: true }) }),
  });
}
