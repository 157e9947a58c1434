// What the clone and the remote hold.
import { sh } from 'playbook-runner';
import { accepted, type Repository } from './repository.ts';

export interface Clone {
  /** Null in a repository without commits. */
  readonly commit: string | null;
  readonly url: string;
  readonly isModified: boolean;
  /** The branch that is checked out, or else the remote's default as of the time of cloning. */
  readonly branch: string;
  readonly gitFolder: string;
}

const NO_CLONE = 9;

export async function readClone(repository: Repository): Promise<Clone | undefined> {
  const { dest, args } = repository;
  if (args.dest === undefined) return undefined;
  const output = await repository.ask(
    sh`[ -e ${`${dest}/${args.bare ? 'config' : '.git'}`} ] || exit ${NO_CLONE}
    cd ${dest} && git rev-parse --absolute-git-dir || exit
    git rev-parse -q --verify HEAD || echo
    git config --get ${`remote.${args.remote}.url`} || echo
    git symbolic-ref -q HEAD || git symbolic-ref -q ${`refs/remotes/${args.remote}/HEAD`} || echo
    ${args.bare ? ':' : sh`git status --porcelain --untracked-files=no`}`,
    true,
  );
  if (output.rc === NO_CLONE) return undefined;
  const [gitFolder = '', commit, url = '', head = '', modified] = accepted(output, '').stdout.split('\n');
  const branch = head.replace(`refs/remotes/${args.remote}/`, '').replace(/^refs\/heads\//, '');
  return { gitFolder, commit: commit || null, url, branch, isModified: Boolean(modified) };
}

/** What `version` means to the remote. What it does not know is taken for a commit. */
export interface Target {
  readonly kind: 'branch' | 'tag' | 'commit';
  readonly name: string;
  readonly commit: string;
}

export async function readTarget(repository: Repository, clone: Clone | undefined): Promise<Target> {
  const { version } = repository.args;
  // As in Ansible, HEAD means the branch that a clone is on.
  const name = (version === 'HEAD' && clone?.branch) || version;
  const patterns = name === 'HEAD' ? [name] : [`refs/heads/${name}`, `refs/tags/${name}`, `refs/tags/${name}^{}`];
  // A clone's own settings, such as a proxy or a key, count too.
  const { stdout } = accepted(
    await repository.ask(sh`git ls-remote --symref -- ${repository.url} ${patterns}`, !clone),
    '',
  );
  const commits = new Map(Array.from(stdout.matchAll(/^(\w+)\t(.*)$/gm), ([, commit, ref]) => [ref, commit]));
  const head = /^ref: refs\/heads\/(.*)\tHEAD$/m.exec(stdout)?.[1];
  const branch = head === undefined ? commits.get(`refs/heads/${name}`) : commits.get('HEAD');
  if (branch) return { kind: 'branch', name: head ?? name, commit: branch };
  const tag = commits.get(`refs/tags/${name}^{}`) ?? commits.get(`refs/tags/${name}`);
  return tag
    ? { kind: 'tag', name, commit: tag }
    : { kind: 'commit', name: version, commit: commits.get('HEAD') ?? version };
}

export function sameUrl(one: string, other: string): boolean {
  const plain = (url: string): string => url.replace(/^file:\/\//, '').replace(/\/+$/, '');
  return plain(one) === plain(other);
}
