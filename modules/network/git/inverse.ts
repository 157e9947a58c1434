// How the changes of a clone are taken back. Git itself says whether anybody has worked there since.
import { sh, type Inverse, type Script } from 'playbook-runner';
import { gitScript, type Repository } from './repository.ts';
import type { Clone, Target } from './state.ts';

/**
 * Starts a script with `$own` as the inverse's folder and `$place` as the clone, or ends it if there is none. The
 * place is noted when it is first seen, since a link may lead elsewhere by the time of an undo.
 */
function inClone(repository: Repository, commands: Script): Script {
  const script = sh`own=$PWD; export GIT_OPTIONAL_LOCKS=0
[ -s place ] || (cd -P ${repository.dest} && pwd) >place 2>/dev/null
IFS= read -r place <place && cd -P "$place" 2>/dev/null && [ "$PWD" = "$place" ] || exit 0
${commands}`;
  return gitScript(repository, script, true);
}

const IS_CLONE = sh`[ -e .git ] || [ -e HEAD ]`;
const WORKED_IN = 'it has changes that are not committed';

/** Turns the entries of `git status -z` into obstacles for `$clone`, which stay only if undo does not put the file back. */
const AS_OBSTACLES = sh`tr '\n\0' '?\n' | while IFS= read -r line; do
  path=\${line#???}; printf '%s\t%s\t%s\n' "$clone" ${WORKED_IN} "$PWD/\${path%/}"
done`;

function unlessOddlyNamed({ dest }: Repository, inverses: Inverse[]): Inverse[] {
  return /[\t\n]/.test(dest) ? [{ subject: dest, irreversible: 'its name has a tab or a line break' }] : inverses;
}

/** A new clone takes several operations. Each has this inverse, so the latest that was made removes it. */
export function removeClone(repository: Repository): Inverse[] {
  const { bare, separate_git_dir } = repository;
  const history = sh`git rev-parse -q --verify HEAD; git symbolic-ref -q HEAD; git worktree list --porcelain
git for-each-ref | grep -v refs/remotes/; git config --local --list; ls "$(git rev-parse --git-path hooks)"`;
  const inEach = (commands: Script): Script =>
    sh`${commands}${sh.raw('\n')}[ ! -e .gitmodules ] || git submodule -q foreach --recursive ${`${commands.text}\n:`}`;
  // A file that is missing loses nothing. A submodule is looked at by itself.
  const status = sh`git status --porcelain -z --ignored --untracked-files=normal --ignore-submodules=all | tr '\n\0' '?\n' |
  grep -Ev '^( D|D ) ' | tr '\n' '\0' | ${AS_OBSTACLES}`;
  const empty = sh`find . -mindepth 1 -maxdepth 1 -exec rm -rf {} +`;
  return unlessOddlyNamed(repository, [
    {
      subject: '',
      keep: sh`: >begun`,
      state: sh`[ -e begun ] || exit 0; ${inClone(
        repository,
        sh`if [ -e "$own/removing" ]; then [ -z "$(ls -A)" ] || cat "$own/after"
elif ${IS_CLONE}; then git rev-parse --git-dir >/dev/null && printf '%s\t%s\n' "$place" "$({ ${inEach(history)}; } 2>/dev/null | cksum)"; fi`,
      )}`,
      obstacles: inClone(
        repository,
        sh`export clone="$place"
if [ -e "$own/removing" ]; then [ -z "$(find . ! -type d -newer "$own/removing")" ] || printf '%s\t%s\n' "$place" 'it holds other data'
else ${bare ? sh`:` : sh`git status --porcelain >/dev/null || exit; ${inEach(status)}`}; fi`,
      ),
      restore: inClone(
        repository,
        sh`[ -e "$own/removing" ] || git rev-parse --absolute-git-dir >"$own/removing" || exit
${separate_git_dir ? sh`(IFS= read -r folder <"$own/removing" && cd -P "$folder" && [ "$PWD" = "$folder" ] && rm -rf "$folder")` : false}
${empty}`,
      ),
    },
  ]);
}

function isOnTarget({ isDetached, branch }: Clone, { kind, name }: Target): boolean {
  return kind === 'branch' ? !isDetached && branch === name : isDetached;
}

/** What was fetched may stay. The settings change for another URL, and in a clone of one branch for another branch. */
export function unfetch(repository: Repository, found: Clone, target: Target, isUrlNew: boolean): Inverse[] {
  const inverses: Inverse[] = [];
  if (isUrlNew || (target.kind === 'branch' && !isOnTarget(found, target)))
    inverses.push({ subject: found.gitFolder, members: ['config'] });
  if (repository.bare && found.commit !== target.commit && target.kind === 'branch' && found.branch === target.name)
    inverses.push({ subject: repository.dest, irreversible: 'the branches of a bare repository are not moved back' });
  return inverses;
}

/** `overwritten` are the files that git does not track and replaces all the same. */
export function uncheckout(
  repository: Repository,
  found: Clone,
  target: Target,
  overwritten: readonly string[],
): Inverse[] {
  const { dest } = repository;
  const lost = overwritten.map((name) => ({
    subject: `${dest}/${name}`,
    irreversible: 'git did not track it, and overwrote it',
  }));
  if (found.isModified) lost.push({ subject: dest, irreversible: 'force discarded its local changes' });
  if (found.commit === target.commit && isOnTarget(found, target)) return lost;
  if (found.commit === null) return [{ subject: dest, irreversible: 'it had no commit to go back to' }];
  return [...lost, ...moveBack(repository, target.kind === 'branch' ? target.name : undefined)];
}

/** `branch` is the one that is checked out and moved, if the target is a branch. */
function moveBack(repository: Repository, branch: string | undefined): Inverse[] {
  const ref = branch === undefined ? undefined : `refs/heads/${branch}`;
  const tip = ref === undefined ? sh`echo -` : sh`git rev-parse -q --verify ${ref} || echo -`;
  return unlessOddlyNamed(repository, [
    {
      subject: '',
      state: inClone(
        repository,
        sh`${IS_CLONE} || exit 0
commit=$(git rev-parse --verify HEAD) || exit
printf '%s\t%s %s %s %s\n' "$place" "$commit" "$(git symbolic-ref -q HEAD || echo -)" "$(${tip})" "$(git for-each-ref refs/heads | cksum)"`,
      ),
      obstacles: inClone(repository, sh`clone=$place; ${MODIFIED}`),
      restore: inClone(
        repository,
        sh`IFS=${'\t'} read -r _ before _ && set -- $before || exit
if [ "$2" = - ]; then ${CHECK_OUT} --detach "$1" --; else ${CHECK_OUT} -B "\${2#refs/heads/}" "$1" --; fi || exit
${ref !== undefined && sh`if [ "$3" = - ]; then git branch -q -D -- ${branch}; else git update-ref ${ref} "$3"; fi`}`,
      ),
    },
  ]);
}

/** Without --force, git refuses to overwrite a file that it does not track. */
const CHECK_OUT = sh`git checkout -q --no-overwrite-ignore`;
const MODIFIED = sh`git status --porcelain -z --untracked-files=no --ignore-submodules=all | ${AS_OBSTACLES}`;

export function moveSubmodulesBack(repository: Repository): Inverse[] {
  const each = (commands: Script): Script => sh`while IFS=${'\t'} read -r name before _; do ${commands}; done`;
  return unlessOddlyNamed(repository, [
    {
      subject: '',
      state: inClone(
        repository,
        sh`[ ! -e .gitmodules ] || git submodule -q foreach --recursive ${String.raw`printf '%s\t%s\n' "$(pwd -P)" "$(git rev-parse HEAD)"`}`,
      ),
      obstacles: inClone(
        repository,
        each(sh`if [ "$before" = - ]; then printf '%s\t%s\n' "$name" 'a new submodule is not removed'
else clone=$name; cd "$name" && ${MODIFIED}; fi`),
      ),
      restore: inClone(repository, each(sh`cd "$name" && ${CHECK_OUT} --detach "$before" -- </dev/null`)),
    },
  ]);
}
