import { sh, withAdminPath, type Inverse, type Script } from 'playbook-runner';

type Scripted = Extract<Inverse, { state?: Script | undefined }>;

/**
 * For a thing that one run may change several times. A check leaves the newer changes in place, so there the state is
 * printed as their undo will have left it.
 */
export function stacked(inverse: Inverse): Inverse {
  const { subject, state } = inverse as Scripted;
  const overlaid = sh`(${state}) >real || exit
[ -n "$checking" ] || exec cat real
of=${subject} awk -F '\t' -v OFS='\t' '
  FILENAME == "real" { value[$1] = $2; next }
  $1 == ENVIRON["of"] { value[$2] = $3 }
  END { for (name in value) if (value[name] != "-") print name, value[name] }' real "$expected"`;
  return { ...inverse, state: withAdminPath(overlaid) };
}

/** For `restore`: runs the script for each `$name`, with its value from `$before`. */
export function forEachName(script: Script): Script {
  return withAdminPath(sh`while IFS=$(printf '\t') read -r name before _; do { ${script}; } </dev/null; done`);
}
