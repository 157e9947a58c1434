// SELinux labels: what the policy has for a path, and giving that to new files.
import { posix } from 'node:path';
import type { Account, Reader } from '../host.ts';
import { sh, type Script } from '../script.ts';
import { word } from './names.ts';
import { usePlainPath } from './tools.ts';

export interface LabelRules {
  /** The context that the policy has for the path, if it has one. */
  readonly policy: string | undefined;
  /** The path is on a file system such as NFS or vfat, whose files all have the label of the mount. */
  readonly isFixed: boolean;
}

/** Ansible asks libselinux about the path as it is written, so a link above it is not followed. */
function policyOf(paths: readonly string[], { cwd }: Account): Script {
  return sh`matchpathcon -n ${paths.map((path) => word(posix.resolve(cwd, path)))}`;
}

export async function readLabelRules(host: Reader, account: Account, paths: readonly string[]): Promise<LabelRules[]> {
  const { stdout } = await host.query(
    sh`${usePlainPath(account)}; set --
for p in ${paths.map((path) => word(posix.resolve(account.cwd, path)))}; do
  until [ -e "$p" ]; do p=\${p%/*}; p=\${p:-/}; done
  set -- "$@" "$p"
done
df --output=fstype "$@"; printf '\0'; ${policyOf(paths, account)}`,
    // A container may see that SELinux is on, and have no policy.
    { ok: 'any', reads: [] },
  );
  const [types = [], policies = []] = stdout.split('\0').map((part) => part.split('\n').slice(0, -1));
  const [ownTypes, ownPolicies] = [types.slice(1), policies].map((lines) =>
    lines.length === paths.length ? lines : [],
  );
  return paths.map((_, index) => {
    const policy = ownPolicies![index];
    return {
      policy: policy?.includes(':') ? policy : undefined,
      isFixed: account.specialFilesystems.some((type) => ownTypes![index]?.includes(type)),
    };
  });
}

/**
 * Gives each of `files` the label that the policy has for the path where it is to go. A path for which the policy has
 * none, or whose file system takes none, is no failure. One `chcon` serves each row of files with the same label.
 */
export function labelAsNew(files: readonly Script[], paths: readonly string[], account: Account): Script {
  return sh`(set -- ${files}; labels=$(${policyOf(paths, account)}) || exit; i=0 last= row=
for label in $labels end; do
  [ "$label" = "$last" ] || { case $last in *:*) eval "chcon -h \"\$last\" $row"; esac; last=$label row=; }
  row="$row \"\$""{$((i += 1))}\""
done) 2>/dev/null || :`;
}

/** Gives new files the label of those that they replace or are copies of, where the file system takes labels. */
export function keepLabel(context: string, files: Script | readonly Script[]): Script {
  return sh`chcon -h ${context} ${files} 2>/dev/null || :`;
}
