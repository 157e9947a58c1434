import {
  applyChanges,
  defineModule,
  fail,
  sh,
  type Difference,
  type Fields,
  type Outcome,
  type Task,
} from 'playbook-runner';
import { withoutEmpty } from '../empty-arguments.ts';
import { gitArgs, type GitArgs } from './arguments.ts';
import { loginOf, Repository } from './repository.ts';
import { readClone, readTarget, sameUrl, type Clone, type Target } from './state.ts';
import { checkOut, clone, fetch, planArchive, setUrl, updateSubmodules, verify } from './steps.ts';

interface Result extends Fields {
  readonly changed: boolean;
  readonly before: string | null;
  readonly after: string | null;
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
    'Check mode fetches nothing, so its diff names the two commits. It reports the changes that force would discard.',
    'A clone made with single_branch can be moved to another branch, and a shallow one keeps following its branch.',
    'separate_git_dir refuses to move a repository that has submodules, which Ansible leaves broken.',
  ],
  example: `- git:
    repo: https://git.example.com/shop.git
    dest: /srv/shop
    version: v1.4.0
    depth: 1`,
  // An action, because what a fetch brings decides the steps after it.
  runsInCheckMode: true,
  async run(given, host, task): Promise<Outcome> {
    checkArguments(given);
    const args = withoutEmpty(given, ['executable', 'key_file', 'reference', 'refspec', 'separate_git_dir']);
    const { password } = loginOf(args.repo);
    if (password) task.secret(password);
    const repository = await Repository.open(host, args);
    const found = await readClone(repository);
    const moved = found && (await relocate(repository, found, task));
    const result = found ? await update(repository, found, task) : await create(repository, task);
    const archived = (found || args.clone) && (await archive(repository, result, task));
    return {
      result: { ...result, ...moved, changed: result.changed || archived || moved !== undefined },
      differences: task.diff ? await differences(repository, result, task) : [],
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

async function create(repository: Repository, task: Task): Promise<Result> {
  const target = await readTarget(repository, undefined);
  if (task.check || !repository.args.clone) return { changed: true, before: null, after: target.commit };
  await clone(repository, target, task);
  return { ...(await settle(repository, target)), changed: true, before: null };
}

async function update(repository: Repository, found: Clone, task: Task): Promise<Result> {
  const { args, dest } = repository;
  const { commit: before, isModified } = found;
  if (!args.update) return { changed: false, before, after: before };
  const modified = `Local modifications exist in the destination: ${dest}`;
  if (isModified && !args.force) fail(`${modified} (force=no).`, { before });
  const remote_url_changed = !sameUrl(found.url, repository.storedUrl);
  const known = { before, remote_url_changed, msg: isModified ? modified : undefined };
  const target = await readTarget(repository, found);
  if (task.check) {
    const isThere = target.kind === 'commit' ? before?.startsWith(target.commit) : before === target.commit;
    return { ...known, after: isThere ? before : target.commit, changed: !isThere || isModified || remote_url_changed };
  }
  if (remote_url_changed) await setUrl(repository);
  await fetch(repository, target);
  const settled = await settle(repository, target);
  const changed = settled.after !== before || isModified || remote_url_changed || settled.submodules_changed === true;
  return { ...known, ...settled, changed };
}

/** Brings the working tree to what was fetched. */
async function settle(
  repository: Repository,
  target: Target,
): Promise<{ after: string; submodules_changed: true | undefined }> {
  const { bare, recursive, verify_commit } = repository.args;
  if (verify_commit) await verify(repository, target);
  if (!bare) await checkOut(repository, target);
  const moved = !bare && recursive && (await updateSubmodules(repository));
  return { after: await repository.read(['rev-parse', 'HEAD']), submodules_changed: moved || undefined };
}

async function relocate(repository: Repository, { gitFolder }: Clone, task: Task): Promise<Fields | undefined> {
  const wanted = repository.args.separate_git_dir;
  if (wanted === undefined) return undefined;
  const { rc } = await repository.ask(sh`[ ${gitFolder} -ef ${wanted} ]`, true);
  if (rc === 0) return undefined;
  if (!task.check) {
    const command = sh`if [ -e ${wanted} ]; then echo 'it already exists' >&2; false
      elif [ -d ${`${gitFolder}/modules`} ]; then echo 'its submodules would lose their repositories' >&2; false
      else git init -q --separate-git-dir ${wanted} ${repository.dest}; fi`;
    await repository.change(command, `Unable to move git dir to ${wanted}`, true);
  }
  return { git_dir_before: gitFolder, git_dir_now: wanted };
}

async function archive(repository: Repository, { changed, after }: Result, task: Task): Promise<boolean> {
  const { archive: path, bare, version } = repository.args;
  if (!path || (task.check && changed)) return false;
  const changes = await planArchive(repository, path, bare ? version : (after ?? version));
  if (!task.check) await applyChanges(changes, repository.host);
  return changes.length > 0;
}

async function differences(repository: Repository, { before, after }: Result, task: Task): Promise<Difference[]> {
  const subject = repository.dest;
  if (before === after) return [];
  if (before === null) return [{ subject, note: `>> Newly checked out ${after}` }];
  const patch = task.check
    ? undefined
    : await repository.ask(sh`git diff --no-ext-diff ${before} ${after ?? 'HEAD'} --`);
  return [patch?.stdout ? { subject, note: patch.stdout } : { subject, before: `${before}\n`, after: `${after}\n` }];
}
