import { sh, withAdminPath, type Inverse } from 'playbook-runner';
import { DEFINE_BAR, printState, SUM } from '../../system/undo/shell.ts';

/**
 * The kernel gets back the rules that it listed, which need not be those of any file. SELinux lets auditctl write to no
 * file of ours, and read only from /etc/audit.
 */
export function undoLoad(auditctl: string): Inverse {
  return {
    subject: "the kernel's audit",
    state: withAdminPath(sh`listed=$(${auditctl} -l) && status=$(${auditctl} -s) || exit
printf '%s\n' "$listed" >listed && printf '%s\n' "$status" >status || exit
${printState('rules', sh`"$(${SUM} <listed)"`)}
awk '$1 ~ /^(enabled|failure|rate_limit|backlog_limit|backlog_wait_time)$/ { print "setting " $1 "\t" $2 }' status`),
    keep: sh`{ echo -D; sed '/^No rules$/d' listed; } >rules`,
    obstacles: sh`${DEFINE_BAR}; ! grep -qx 'enabled 2' status || bar 'the kernel is locked until the next boot'`,
    restore: withAdminPath(sh`while read -r kind name before _; do
  case $kind:$name in
    rules:*) cat rules ;;
    *:enabled) echo "-e $before" ;;
    *:failure) echo "-f $before" ;;
    *:rate_limit) echo "-r $before" ;;
    *:backlog_limit) echo "-b $before" ;;
    *) echo "--$name $before" ;;
  esac
done >commands && file=$(mktemp /etc/audit/.runner-undo.XXXXXX) || exit
cat commands >"$file" && ${auditctl} -R "$file"; status=$?; rm -f "$file"; exit $status`),
  };
}
