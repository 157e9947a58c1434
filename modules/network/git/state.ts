// What the clone and the remote hold.
import { fail, inspectFile, option, sh, type Reader, type ReadOnlyHost } from 'playbook-runner';
import { resourcesBelow } from '../../files/shared/paths.ts';
import { queryGit, requireSuccess, type Repository } from './repository.ts';

export interface Clone {
  /** Null in a repository without commits. */
  readonly commit: string | null;
  readonly url: string;
  readonly isModified: boolean;
  /** The branch that is checked out, or else the remote's default as of the time of cloning. */
  readonly branch: string;
  /** It is on no branch. */
  readonly isDetached: boolean;
  readonly gitFolder: string;
  /** `separate_git_dir` names another folder than `gitFolder`. */
  readonly mustMove: boolean;
}

const NO_CLONE = 9;

export async function readClone(host: Reader, repository: Repository): Promise<Clone | undefined> {
  const { dest, bare, remote, separate_git_dir } = repository;
  const marker = `${dest}/${bare ? 'config' : '.git'}`;
  if (host.forecast && !(await inspectFile(host, marker, { follow: true, uses: ['kind'] })).exists) return undefined;
  const script = sh`[ -e ${marker} ] || exit ${NO_CLONE}
    folder=$(cd ${dest} && git rev-parse --absolute-git-dir) || exit
    printf '%s\n' "$folder"
    ${separate_git_dir ? sh`[ "$folder" -ef ${separate_git_dir} ] || printf elsewhere` : false}
    echo; cd ${dest} || exit
    git rev-parse -q --verify HEAD || echo
    git config --get ${`remote.${remote}.url`} || echo
    git symbolic-ref -q HEAD || git symbolic-ref -q ${`refs/remotes/${remote}/HEAD`} || echo
    ${bare ? ':' : sh`git status --porcelain --untracked-files=no`}`;
  const output = await queryGit(host, repository, script, true);
  if (output.rc === NO_CLONE) return undefined;
  const [gitFolder = '', elsewhere, commit, url = '', head = '', modified] = requireSuccess(output).split('\n');
  const branch = head.replace(`refs/remotes/${remote}/`, '').replace(/^refs\/heads\//, '');
  return {
    gitFolder,
    commit: commit || null,
    url,
    branch,
    isDetached: !head.startsWith('refs/heads/'),
    isModified: Boolean(modified),
    mustMove: Boolean(elsewhere),
  };
}

/** The branch or tag of the remote that `version` names. Any other `version` is taken for a commit. */
export interface Target {
  readonly kind: 'branch' | 'tag' | 'commit';
  readonly name: string;
  readonly commit: string;
}

export async function readTarget(host: Reader, repository: Repository, clone: Clone | undefined): Promise<Target> {
  const { version, url } = repository;
  // As in Ansible, HEAD means the branch that a clone is on.
  const name = (version === 'HEAD' && clone?.branch) || version;
  const patterns = name === 'HEAD' ? [name] : [`refs/heads/${name}`, `refs/tags/${name}`, `refs/tags/${name}^{}`];
  // A clone's own settings, such as a proxy or a key, count too.
  const reads = url.startsWith('file://') ? resourcesBelow(url.slice('file://'.length)) : [];
  const output = await queryGit(host, repository, sh`git ls-remote --symref -- ${url} ${patterns}`, !clone, reads);
  // In a plan, an earlier task may be meant to bring git or a key. A first clone is made whatever the remote holds.
  const earlier = output.rc === 0 ? undefined : host.forecast?.changedBy('*');
  if (earlier)
    host.forecast![clone ? 'doubt' : 'approximate'](`the remote cannot be asked before "${earlier}"`, earlier);
  const stdout = earlier ? '' : requireSuccess(output);
  const commits = new Map(Array.from(stdout.matchAll(/^(\w+)\t(.*)$/gm), ([, commit, ref]) => [ref, commit]));
  const head = /^ref: refs\/heads\/(.*)\tHEAD$/m.exec(stdout)?.[1];
  const branch = head === undefined ? commits.get(`refs/heads/${name}`) : commits.get('HEAD');
  if (branch) return { kind: 'branch', name: head ?? name, commit: branch };
  const tag = commits.get(`refs/tags/${name}^{}`) ?? commits.get(`refs/tags/${name}`);
  return tag
    ? { kind: 'tag', name, commit: tag }
    : { kind: 'commit', name: version, commit: commits.get('HEAD') ?? version };
}

/** The full name of the commit that will be checked out, once it has been fetched. Null if the clone lacks it. */
export async function resolveTarget(
  host: Reader,
  repository: Repository,
  { kind, name }: Target,
): Promise<string | null> {
  const tracking = `refs/remotes/${repository.remote}/${name}`;
  // Anything but a branch is sought in the order of `git checkout`.
  const names = repository.bare ? ['HEAD'] : kind === 'branch' ? [tracking] : [`refs/heads/${name}`, name, tracking];
  const script = sh`for name in ${names}; do git rev-parse -q --verify "$name^{commit}" && break; done`;
  return (await queryGit(host, repository, script)).stdout.trim() || null;
}

export async function verifySignature(host: Reader, repository: Repository, { kind, name }: Target): Promise<void> {
  const { gpg_allowlist, bare, remote, version } = repository;
  const object = kind === 'branch' && !bare ? `refs/remotes/${remote}/${name}` : name;
  const script = sh`if [ "$(git cat-file -t ${object})" = tag ]; then git verify-tag --raw ${object}; else git verify-commit --raw ${object}; fi`;
  const { rc, stdout, stderr } = await queryGit(host, repository, script);
  if (rc !== 0) fail(`Failed to verify GPG signature of commit/tag "${version}"`, { rc, stdout, stderr });
  // The last field is the primary key, which may have signed with a subkey.
  const signer = /^\[GNUPG:\] VALIDSIG .* (\w+)$/m.exec(stderr)?.[1];
  if (gpg_allowlist.length > 0 && !gpg_allowlist.some((allowed) => allowed.toUpperCase() === signer)) {
    fail(`The gpg_allowlist does not have "${signer}", the key that has signed the commit`, { rc, stdout, stderr });
  }
}

/** What `git diff` prints. A commit that the clone lacks is fetched into a temporary one, so that the clone stays as it is. */
export async function readPatch(
  host: ReadOnlyHost,
  repository: Repository,
  clone: Clone,
  target: Target,
): Promise<string> {
  const { url, refspec, depth } = repository;
  const [before, after] = [clone.commit, target.commit];
  const refs = {
    branch: [option('--depth', depth || undefined), '--', url, `refs/heads/${target.name}`],
    tag: [option('--depth', depth || undefined), '--', url, `refs/tags/${target.name}`],
    commit: ['--tags', '--', url, 'refs/heads/*:refs/preview/*', refspec || undefined],
  }[target.kind];
  const script = sh`if git cat-file -e ${`${after}^{commit}`} 2>/dev/null; then set --; else
      copy=${await host.temporaryPath()}; set -- --git-dir "$copy" -c ${`include.path=${clone.gitFolder}/config`} -c gc.auto=0
      git clone -q --bare --shared -- ${clone.gitFolder} "$copy" 2>/dev/null && git "$@" fetch -q --force --no-recurse-submodules ${refs} || exit
    fi
    git "$@" diff --no-ext-diff --no-color ${before ?? ''} ${after} --`;
  const { rc, stdout, stderr } = await queryGit(host, repository, script);
  if (rc !== 0) return `>> The diff between ${before} and ${after} could not be made:\n>> ${stderr}`;
  return stdout || `>> ${before} and ${after} have the same files`;
}

/** The files that git does not track, and that checking out `commit` would overwrite. */
export async function readOverwritten(host: Reader, repository: Repository, commit: string): Promise<string[]> {
  const script = sh`git diff --name-only --no-renames --diff-filter=A -z HEAD ${commit} -- |
    xargs -0 sh -c 'for name; do if [ -f "$name" ] || [ -L "$name" ]; then printf "%s\0" "$name"; fi; done' sh`;
  return (await queryGit(host, repository, script)).stdout.split('\0').filter(Boolean);
}

/** The newest commit of a local branch that no remote has, nor had before the last fetch. Empty if there is none. */
export async function readLocalCommit(host: Reader, repository: Repository, branch: string): Promise<string> {
  const earlier = `refs/remotes/${repository.remote}/${branch}@{1}`;
  const script = sh`git rev-list -1 ${`refs/heads/${branch}`} --not --remotes $(git rev-parse -q --verify ${earlier}) --`;
  return (await queryGit(host, repository, script)).stdout.trim();
}

export const SUBMODULE_STATUS = sh`[ ! -e .gitmodules ] || git submodule status --recursive`;

/** A line for each submodule. It starts with a space if that is at the recorded commit. */
export async function readSubmodules(host: Reader, repository: Repository): Promise<string> {
  return requireSuccess(await queryGit(host, repository, SUBMODULE_STATUS), 'Unable to determine hashes of submodules');
}
