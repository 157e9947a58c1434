#!/bin/sh
# Undoes what one run of runner changed on this machine. It needs nothing but the folder that it is in.
#   sh undo.sh check      says what it would do
#   sh undo.sh restore    does it
# Root's also undoes what the run did as other users, each part as that user. runner itself sets `records` for output
# that it can read, `only` to the lines of the hosts that it means, and `from` to the first entry.
# shellcheck source-path=SCRIPTDIR

run=$(cd -P "$(dirname "$0")" && pwd) || exit
records=${records-} only=${only-} from=${from:-0} all_left=${all_left-}
. "$run/record.sh"
. "$run/entries.sh"
umask 077
cd / || exit

# undo_file NAME: a file that lacks its last line was not written whole, so its change was never made.
undo_file() {
  [ "$(tail -n 1 "$run/$1")" = '# end' ] || return 0
  case $phase in check | preview) checking=yes ;; esac
  if [ -n "$checking" ] && [ -e "$run/planned" ]; then planned=$run/planned expected=$run/expected; fi
  entry_file=$1
  # shellcheck source=/dev/null
  (. "$run/$1")
}

# start_of STAT: prints when the process of that line of /proc began, unless it has ended.
start_of() {
  # shellcheck disable=SC2086
  set -- ${1##*) }
  [ "${1-Z}" = Z ] || echo "${20}"
}

# await_change N: a change outlives a controller that is killed. It fails if that is still going after five minutes.
await_change() {
  case $phase in check | restore) read -r busy 2>/dev/null <"$run/$1.busy" || return 0 ;; *) return 0 ;; esac
  waited=0
  while read -r line 2>/dev/null <"/proc/${busy%% *}/stat" && [ "$(start_of "$line")" = "$(start_of "$busy")" ]; do
    [ ! -e "$run/$1.overdue" ] || return
    [ "$waited" -lt 300 ] || { true 2>/dev/null >"$run/$1.overdue"; return 1; }
    waited=$((waited + 1))
    sleep 1
  done
}

# for_host NAME LABEL: the first line of a file. LABEL stands for its subjects if they must not be shown.
for_host() {
  host=$1 hidden=$2
  [ -z "$only" ] || printf '%s\n' "$only" | grep -Fxq -e "$1" || exit 0
  await_change "${entry_file%.entry}" && return
  subject="what process ${busy%% *} changes"
  report restore left 'the run started it, and it has not ended'
  exit 0
}

# Prints the run's folders that this user can act for.
folders() {
  printf '%s\n' "$run"
  [ "$(id -u)" = 0 ] || return 0
  # shellcheck disable=SC2154
  for folder in "$others"/runner-undo-[1-9]*/"${run##*/}"; do
    store=${folder%/*}
    if [ ! -d "$folder" ] || [ -L "$store" ] || [ -L "$folder" ]; then continue; fi
    case $(permissions "$store") in "700 ${store##*-} "*) printf '%s\n' "$folder" ;; esac
  done
}

# as_owner FOLDER ARGUMENT...: that user could have written anything into the folder, so root never runs it.
as_owner() {
  folder=$1
  shift
  [ "$folder" != "$run" ] || { "$@" && return 0; } || return 0
  # shellcheck disable=SC2046
  set -- $(permissions "$folder") "$@"
  uid=$2 gid=$3 name=$(id -nu "$2" 2>/dev/null)
  shift 3
  # shellcheck disable=SC2016
  set -- env phase="$phase" records="$records" only="$only" all_left="$all_left" sh "$folder/undo.sh" "$@"
  if setpriv --reuid "$uid" --regid "$gid" --clear-groups true 2>/dev/null; then
    if [ -n "$name" ]; then groups=--init-groups; else groups=--clear-groups; fi
    setpriv --reuid "$uid" --regid "$gid" "$groups" "$@"
  else
    # shellcheck disable=SC2016
    su -s /bin/sh -c 'exec "$@"' -- "$name" sh "$@"
  fi || {
    host='' hidden='' subject="the changes made as user ${name:-$uid}"
    report restore failed 'that user could not undo them'
  }
}

# each_file SORT_OPTION
each_file() {
  folders | while IFS= read -r folder; do
    for file in "$folder"/*.entry; do [ ! -f "$file" ] || printf '%s\n' "${file##*/} $folder"; done
  done | sort "$1" | while read -r name folder; do
    case $name in *[!0-9]*.entry) continue ;; esac
    [ "${name%.entry}" -lt "$from" ] || as_owner "$folder" undo_file "$name" </dev/null
    if [ "$phase" = check ] && [ "$folder" != "$run" ]; then as_owner "$folder" newly_planned </dev/null >>"$run/planned"; fi
  done
}

in_each_folder() {
  folders | while IFS= read -r folder; do as_owner "$folder" "$@" </dev/null; done
}

start_check() {
  rm -rf "$run/assumed" "$run/obstacles" "$run/back.check"
  mkdir "$run/assumed" 2>/dev/null
  for list in expected planned planned.told; do true 2>/dev/null >"$run/$list" || true; done
}

# Tells root what the check of this user's entries has added.
newly_planned() {
  tail -n "+$(($(wc -l <"$run/planned.told") + 1))" "$run/planned" | tee -a "$run/planned.told" || true
}

start_pass() {
  rm -f "$run/left" "$run/obstacles" "$run/back.check" "$run"/shared/finished.*
}

# Services that an earlier undo has restarted must see what this one has restored.
reopen() {
  rm -f "$run"/*/finished "$run/unfinished"
}

# Holds if this pass has met only things that it must leave, and no earlier one has put anything back.
is_all_left() {
  # Only root can see what comes back for other users.
  [ "$(id -u)" = 0 ] || for store in "$others"/runner-undo-[1-9]*; do [ ! -d "$store" ] || [ "${store##*-}" = "$(id -u)" ] || return; done
  [ "$(folders | while IFS= read -r folder; do
    if [ -e "$folder/back.check" ] || [ -e "$folder/back.restore" ]; then echo back; elif [ -s "$folder/obstacles" ]; then echo left; fi
  done | sort -u)" = left ]
}

# Waits for another undo of the same run, such as one whose controller was killed. A check uses the same working files.
take_lock() {
  until ln -s "$$" "$run/lock" 2>/dev/null; do
    # Without room for a lock, it is better to undo than to wait.
    holder=$(readlink "$run/lock") || return 0
    if [ -d /proc/self ]; then grep -qs 'undo\.sh' "/proc/$holder/cmdline"; else kill -0 "$holder" 2>/dev/null; fi ||
      { rm -f "$run/lock" && continue; }
    sleep 1
  done
  trap 'rm -f "$run/lock"' EXIT
}

check() {
  take_lock
  in_each_folder start_check
  each_file -rn
  ! is_all_left || all_left=yes
  phase=preview
  each_file -n
}

restore() {
  take_lock
  in_each_folder start_pass
  each_file -rn
  if folders | while IFS= read -r folder; do [ ! -e "$folder/unfinished" ] || echo yes; done | grep -q .; then
    in_each_folder reopen
  fi
  ! is_all_left || all_left=yes
  phase=finish
  each_file -n
}

# Removes the run's folders, with all old content.
forget() {
  take_lock
  folders | while IFS= read -r folder; do
    remove_tree "$folder"
    rmdir "${folder%/*}" 2>/dev/null
  done
  true
}

case ${1-} in
  check) phase=check && check ;;
  restore) phase=restore && restore ;;
  discard) phase=discard && undo_file "$2" ;;
  forget) forget ;;
  probe) ;;
  undo_file | start_check | newly_planned | start_pass | reopen) "$@" ;;
  *) sed -n '2,4s/^# //p' "$run/undo.sh" >&2 && exit 2 ;;
esac
