# Undoes the entries of one file. An entry is a call of replace, folder, attributes, members or scripted.
# `$phase` is check and then preview, restore and then finish, or discard. Each entry first compares what it finds
# with what the run left, so it destroys nothing that came later, and may be repeated.
# shellcheck shell=sh disable=SC2154

changed='it has changed since the run'
cut_off='the run was cut off while changing it, so its own part is not known'

if stat -c %a / >/dev/null 2>&1; then
  identify() { stat -c '%d:%i %a %u %g' "$@"; }
  list_tree() { find . -exec stat -c '%f %u %g %N' {} +; }
else
  identify() { stat -f '%d:%i %Mp%Lp %u %g' "$@" | sed 's/ 0*\([0-7]\)/ \1/'; }
  list_tree() { find . -exec stat -f '%p %u %g %N %Y' {} +; }
fi
if command -v sha1sum >/dev/null; then sha1=sha1sum; else sha1=shasum; fi

# permissions PATH: prints mode, uid and gid. In a check, they are those that newer entries will have set by now.
permissions() {
  found=$(identify "$1") || return
  [ "${phase-}" != check ] || [ ! -s "$run/assumed/${found%% *}" ] || read -r found <"$run/assumed/${found%% *}"
  echo "${found#* }"
}

# assume INODE MODE UID GID
assume() {
  { echo "$*" >"$run/assumed/$1"; } 2>/dev/null
}

# report ACTION OUTCOME [DETAIL]: one record about `$subject`.
report() {
  [ "$phase" != discard ] || return 0
  [ "$phase:$2" != check:ready ] || printf '%s\n' "$subject" 2>/dev/null >>"$planned"
  case $phase in check | restore) [ -e "$run/back.$phase" ] || note_outcome "$2" ;; esac
  if [ -n "$records" ]; then
    printf '%s\0' "$host" "$subject" "$hidden" "$1" "$2" "${3-}"
  elif [ "$2" != same ] && [ "$2" != holds ]; then
    printf '%s %s: %s\n' "$1" "$subject" "$2${3:+: $3}"
  fi
}

# note_outcome OUTCOME: for `is_all_left`. What a check calls ready may depend on a file that it holds, or on a newer entry.
note_outcome() {
  case $1 in
    holds) is_held=yes && return ;;
    left) printf '%s\n' "$subject" 2>/dev/null >>"$run/obstacles" ;;
    ready) [ -n "${is_held-}" ] || grep -Fxqs -e "$subject" "$run/obstacles" || true 2>/dev/null >"$run/back.$phase" ;;
    *) true 2>/dev/null >"$run/back.$phase" ;;
  esac
  is_held=
}

# settle N ACTION OUTCOME: the entry needs no more work, and its old content goes.
settle() {
  report "$2" "$3"
  [ "$phase" != check ] && true >"$run/$1.done" || return 0
  if [ -e "$run/$1.old" ] || [ -L "$run/$1.old" ]; then remove_tree "$run/$1.old"; fi
}

leave() {
  report "$1" left "$2"
  [ "$phase" != restore ] || printf '%s\n' "$subject" >>"$run/left"
}

# attempt N ACTION COMMAND...
attempt() {
  number=$1 action=$2
  shift 2
  [ "$phase" = restore ] || { report "$action" ready && return; }
  true >"$run/unfinished"
  if said=$("$@" 2>&1); then settle "$number" "$action" 'done'; else report "$action" failed "$said"; fi
}

# has_gone N TEMPORARY: the entry is about something in a temporary path that is no longer there, and no link led out of it.
has_gone() {
  [ ! -e "$2" ] && { [ ! -e "$run/$1.path" ] || grep -Fq -e "/${2##*/}" "$run/$1.path"; }
}

# open_entry N PATH ACTION: sets `$path` and `$subject`, and fails if there is nothing more to do.
open_entry() {
  [ "$phase" != finish ] && [ "$phase" != preview ] || return
  path=$2
  [ ! -e "$run/$1.path" ] || { path=$(cat "$run/$1.path" && echo .) && path=${path%.}; }
  subject=$path
  [ ! -e "$run/$1.done" ] || { report "$3" same && return 1; }
  # A link on the way would let the owner of a folder send the change anywhere.
  if cd -P "${path%/*}/" 2>/dev/null && [ "${PWD%/}" != "${path%/*}" ]; then
    leave "$3" 'a folder above it has become a link'
    cd / && return 1
  fi
  cd /
  [ "$phase" != restore ] || [ "${swept-}" = "${path%/*}/" ] || { swept=${path%/*}/ && sweep "$swept"; }
}

# sweep FOLDER/: removes the temporary file and the lock that a write leaves if its shell is killed.
sweep() {
  for stale in "$1".runner-????????-[0-9]*-*; do
    if is_stale "$stale"; then remove_tree "$stale"; fi
  done
  [ ! -d "$1.runner-lock" ] || rmdir "$1.runner-lock" 2>/dev/null
  true
}

# is_stale PATH: its name has a digest of this host's name, and the number of a process that has ended.
is_stale() {
  [ -e "$1" ] || [ -L "$1" ] || return
  set -- "${1##*/}" ".runner-$(printf %s "$host" | "$sha1" | cut -c 1-8)-"
  pid=${1#"$2"}
  [ "$pid" != "$1" ] && { grep -qs ') Z ' "/proc/${pid%%-*}/stat" || ! kill -0 "${pid%%-*}" 2>/dev/null; }
}

# describe PATH: text that differs if the kind, content, mode or owner does.
describe() {
  if [ -L "$1" ]; then
    printf 'link %s.' "$(readlink -n "$1" && echo /)"
  elif [ -f "$1" ]; then
    sum=$("$sha1" 2>/dev/null <"$1")
    echo "file $(permissions "$1") ${sum%% *}"
  elif [ -d "$1" ]; then
    echo directory
  elif [ -e "$1" ]; then
    echo other
  else
    echo absent
  fi
}

manifest() {
  (cd "$1" && list_tree && find . -type f -exec "$sha1" {} +) 2>&1 | sort
}

# replace N PATH OWNER LEFT [OF]: OWNER is that of the old file. LEFT is a pattern for `describe`, or else `link`, `hard`
# or `copy`, with what it is one of.
replace() {
  old=$run/$1.old action=remove
  if [ -e "$old" ] || [ -L "$old" ]; then action=restore; fi
  open_entry "$1" "$2" "$action" || return 0
  draft=${path%/*}/.runner-undo-$1
  if [ "$phase" = restore ] && { [ -e "$draft" ] || [ -L "$draft" ]; }; then remove_tree "$draft"; fi
  now=$(describe "$path") is_ours=
  # shellcheck disable=SC2254,SC3013
  case $4 in
    link) [ "$now" != "link $5/." ] || is_ours=1 ;;
    hard) [ ! "$path" -ef "$5" ] || [ "$path" -ef "$old" ] || is_ours=1 ;;
    copy) [ "$now" != "$(describe "$run/$5.old")" ] || is_ours=1 ;;
    *) case $now in $4) is_ours=1 ;; esac ;;
  esac
  # A folder and a file cannot swap places in one step, so a run or an undo may have been killed in between.
  if [ "$now" = absent ] && { [ -e "$run/$1.begun" ] || { [ -d "$old" ] && [ ! -L "$old" ] && [ -z "$(ls -A "$old")" ]; }; }; then
    is_ours=1
  fi
  if [ -z "$is_ours" ] && [ "$now" = "$(describe "$old")" ]; then
    [ "$now" = directory ] || { settle "$1" "$action" same && return; }
    manifest "$old" >"$run/manifest"
    [ "$(manifest "$path")" != "$(cat "$run/manifest")" ] || { settle "$1" "$action" same && return; }
    # A removal that was cut short leaves a part of the tree, and nothing else.
    [ -n "$(manifest "$path" | comm -23 - "$run/manifest")" ] || is_ours=1
  fi
  if [ -n "$is_ours" ]; then
    if [ "$action" = remove ]; then attempt "$1" remove rm -f "$path"; else attempt "$1" restore put_back "$3"; fi
  elif [ "$phase" = check ] && [ "$4" = hard ] && [ "${now%% *}" = file ]; then
    # Its other name may be one file with it again by its turn.
    resolve "$5"
    report restore holds "$real"
    report "$action" ready "$changed"
  elif [ "$action" = remove ]; then
    leave remove "$changed"
  else
    leave restore "$changed; what it replaced is kept as $old"
  fi
}

# put_back OWNER: a link needs no room, so this works on a full disk too.
put_back() {
  link_or_copy "$old" "$draft" || { remove_tree "$draft" && return 1; }
  if [ -d "$path" ] || { [ -d "$old" ] && [ ! -L "$old" ]; }; then
    true 2>/dev/null >"${old%.old}.begun"
    remove_tree "$path" || return
  fi
  # A file that is a mount point can only be written in place.
  mv -f "$draft" "$path" 2>/dev/null || { remove_tree "$draft" && [ -f "$path" ] && cat "$old" >"$path"; } || return
  # shellcheck disable=SC2254
  case $(permissions "$path") in *\ $1) ;; *) echo 'its content is back, but only root can give it its old owner' && false ;; esac
}

# folder N PATH
folder() {
  open_entry "$1" "$2" remove || return 0
  if [ ! -e "$path" ] && [ ! -L "$path" ]; then
    settle "$1" remove same
  elif [ -L "$path" ] || [ ! -d "$path" ]; then
    leave remove "$changed"
  elif [ "$phase" = check ]; then
    report_holds "$path"
    report remove ready
  elif [ -n "$(ls -A "$path" 2>/dev/null)" ]; then
    leave remove 'it holds other data'
  else
    attempt "$1" remove rmdir "$path"
  fi
}

# report_holds PATH: whether a folder's members will be gone by its turn follows from the other records.
report_holds() {
  [ ! -L "$1" ] || return 0
  for member in "$1"/* "$1"/.[!.]* "$1"/..?*; do
    case ${member##*/} in
      .runner-lock | .runner-undo-[0-9]*) continue ;;
      .runner-*) ! is_stale "$member" || continue ;;
    esac
    if [ -e "$member" ] || [ -L "$member" ]; then report remove holds "$member"; fi
  done
}

# members N SUBJECT
members() {
  with_members undo_members "$@"
}

# attributes N PATH KIND MODE UID GID, then the patterns of the three that the run left, with `-` for one that it did not change.
attributes() {
  open_entry "$1" "$2" restore || return 0
  if [ -L "$path" ]; then now='link'; elif [ -d "$path" ]; then now=directory; elif [ -e "$path" ]; then now='file'; else now=; fi
  if [ "$now" != "$3" ] || { [ "$phase" = restore ] && [ -s "$run/left" ] && grep -Fxq -e "$path" "$run/left"; }; then
    leave restore "$changed"
    return
  fi
  # shellcheck disable=SC2046
  set -- "$@" $(permissions "$path")
  if ! { needs "$4" "$7" "${10}" && mode=$wanted && needs "$5" "$8" "${11}" && uid=$wanted && needs "$6" "$9" "${12}"; }; then
    leave restore 'its mode or owner has changed since the run'
  elif [ -z "$mode$uid$wanted" ]; then
    settle "$1" restore same
  elif [ "$phase" = check ]; then
    inode=$(identify "$path")
    assume "${inode%% *}" "${mode:-${10}}" "${uid:-${11}}" "${wanted:-${12}}"
    report restore ready attributes
  else
    attempt "$1" restore set_attributes "$mode" "$uid${wanted:+:$wanted}"
  fi
}

# needs BEFORE AFTER NOW: sets `$wanted` if the value is to be put back, and fails if somebody else has set it.
needs() {
  wanted=
  [ "$2" != - ] && [ "$3" != "$1" ] || return 0
  # shellcheck disable=SC2254
  case $3 in $2) wanted=$1 ;; *) false ;; esac
}

set_attributes() {
  # With fewer than five digits, GNU's chmod keeps a folder's setgid bit.
  { [ -z "$2" ] || chown -h "$2" "$path"; } && { [ -z "$1" ] || chmod "$(printf %05d "$1")" "$path"; }
}

# scripted N SUBJECT [attributes]
scripted() {
  subject=$2 own=$run/$1
  if [ "$phase" = finish ] || [ "$phase" = preview ]; then
    finish "$1"
    report_remains "$1"
  elif [ -e "$run/$1.done" ]; then
    :
  elif [ -e "$own/state" ] && [ -e "$own/afterwards" ] && [ ! -e "$own/restore" ]; then
    [ "$phase" = discard ] || call "$1" state >"$own/now" 2>/dev/null
    [ "$phase" != restore ] || true >"$run/$1.done"
  elif [ -e "$own/state" ]; then
    restore_state "$@"
  elif [ -e "$own/restore" ] && [ "$phase" != discard ]; then
    attempt "$1" run run_restore "$1"
  fi
}

# Its output goes to a file, since a daemon that it starts would hold a pipe open.
run_restore() {
  call "$1" restore >/dev/null 2>"$own/said" || { tail -n 3 "$own/said" && false; }
}

# compare N: for each name whose value the run changed, prints ready, same or left, the name, and the values before and after.
compare() {
  call "$1" state >"$own/now" || return
  awk -F "$tab" -v OFS="$tab" '
    { value[FILENAME, $1] = $2 "" }
    FILENAME != ARGV[3] { names[$1] }
    function of(file, name) { return ((ARGV[file], name) in value) ? value[ARGV[file], name] "" : "-" }
    END {
      for (name in names) {
        before = of(1, name); after = of(2, name); now = of(3, name)
        if (before != after) print (now == before ? "same" : now == after ? "ready" : "left"), name, before, after
      }
    }' "$own/before" "$own/after" "$own/now" | sort -t "$tab" -k 2
}

restore_state() {
  if [ ! -e "$own/after" ]; then
    if [ "$(call "$1" state)" = "$(cat "$own/before")" ]; then
      settle "$1" restore same
    else
      leave restore "$cut_off"
    fi
    return
  fi
  compare "$1" >"$own/compared" 2>"$own/said" || { report restore failed "$(tail -n 3 "$own/said")" && return; }
  sed -n "s/^ready$tab//p" "$own/compared" >"$own/ready"
  : >"$own/reasons"
  if [ -s "$own/ready" ] && [ -e "$own/obstacles" ]; then
    call "$1" obstacles <"$own/ready" >"$own/reasons" 2>"$own/said" ||
      { report restore failed "$(tail -n 3 "$own/said")" && return; }
  fi
  : >"$own/awaited"
  if [ "$phase" = check ]; then
    # Whether a file will still be in the way follows from the other records.
    grep "$tab.*$tab" "$own/reasons" >"$own/awaited"
    grep -v "$tab.*$tab" "$own/reasons" >"$own/sure"
    mv -f "$own/sure" "$own/reasons"
  fi
  awk -F "$tab" 'FILENAME == ARGV[1] { barred[$1]; next } !($1 in barred)' "$own/reasons" "$own/ready" >"$own/chosen"
  of=$2 awk '{ print ENVIRON["of"] "\t" $0 }' "$own/chosen" >>"$expected"
  if [ "$phase:${3-}" = check:attributes ]; then
    while IFS=$tab read -r name before _; do
      inode=$(identify "$name") && assume "${inode%% *}" "$before"
    done <"$own/chosen"
  fi
  outcome=ready said=
  if [ "$phase" = restore ] && [ -s "$own/chosen" ]; then
    true >"$run/unfinished"
    call "$1" restore <"$own/chosen" >/dev/null 2>"$own/said"
    outcome=failed said=$(tail -n 3 "$own/said")
    compare "$1" >"$own/compared"
  fi
  awk -F "$tab" -v OFS="$tab" -v outcome="$outcome" -v changed="$changed" '
    FILENAME == ARGV[1] { reason[$1] = $2; next }
    FILENAME == ARGV[2] { chosen[$1]; next }
    FILENAME == ARGV[3] { path[$1, ++paths[$1]] = $3; unless[$1] = $2; next }
    {
      action = $3 == "-" ? "remove" : "restore"
      if ($1 == "same") print action, ($2 in chosen) ? "done" : "same", $2
      else if ($2 in reason) print action, "left", $2, reason[$2]
      else if ($2 in chosen) {
        for (at = 1; at <= paths[$2]; at++) print "restore", "holds", $2, path[$2, at]
        print action, outcome, $2, unless[$2]
      } else print action, "left", $2, changed
    }' "$own/reasons" "$own/chosen" "$own/awaited" "$own/compared" |
    while IFS=$tab read -r action outcome name reason; do
      subject=${2:+$2 }$name
      [ "$outcome" != failed ] || reason=${said:-it did not come back}
      [ "$outcome" != ready ] || reason=${reason:-${3-}}
      report "$action" "$outcome" "$reason"
    done
  if [ "$phase" != check ] && ! grep -qv '^same' "$own/compared"; then true >"$run/$1.done"; fi
}

# finish N: the same script of several entries runs once.
finish() {
  [ -e "$own/afterwards" ] && [ ! -e "$own/finished" ] || return 0
  if [ "$phase" = preview ]; then
    [ ! -e "$own/preview" ] || call "$1" preview >"$own/verb" 2>/dev/null
    report_verb ready
    return
  fi
  sum=$("$sha1" <"$own/afterwards")
  once=$run/shared/finished.${sum%% *}
  if [ -e "$once" ]; then
    [ ! -e "$once.well" ] || true >"$own/finished"
    return
  fi
  true >"$once"
  if ! call "$1" afterwards >"$own/verb" 2>"$own/said"; then
    report afterwards failed "$(tail -n 3 "$own/said")"
  elif report_verb 'done' && [ -z "$all_left" ]; then
    touch "$once.well" "$own/finished"
  fi
}

# report_remains N: names what no further undo will take back.
report_remains() {
  [ -e "$own/remains" ] || return 0
  [ ! -e "$run/$1.done" ] || true 2>/dev/null >"$own/undone"
  call "$1" remains 2>/dev/null | while IFS=$tab read -r subject reason; do report afterwards stays "$reason"; done
}

# report_verb OUTCOME: passes on what `preview` or `afterwards` has printed, and fails if that says why it is left.
report_verb() {
  verb=refresh reason=
  [ ! -e "$own/preview" ] || IFS=$tab read -r verb reason <"$own/verb"
  [ -z "$reason" ] || { report afterwards left "$reason" && return 1; }
  [ -z "$verb" ] || report afterwards "$1" "$verb"
}
