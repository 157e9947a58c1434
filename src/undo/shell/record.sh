# Records inverses in the run's folder `$run`, just before their changes are made. It is sourced in a subshell.
# src/undo/store.ts describes the folder.
# shellcheck shell=sh disable=SC2154

# shellcheck source=/dev/null
. "$run/settings"
# shellcheck disable=SC2034
tab='	'
# A check sets these, for what newer entries will have undone by an entry's turn.
checking='' planned=/dev/null expected=/dev/null

# The `cp -a` of uutils 0.0.30 applies the umask, and with -l even to the original.
cp() (umask 0 && exec cp "$@")

# begin: fails once an undo has started, since it would miss what follows.
begin() {
  umask 077
  command -v shasum >/dev/null || need sha1sum || return
  [ ! -e "$run/expired" ] || { echo 'the host has rolled this run back' >&2 && return 1; }
}

# need PROGRAM...: an undo that lacked one would take its silence for an answer.
need() {
  for program; do
    command -v "$program" >/dev/null || { echo "undoing this change needs $program, which the host lacks" >&2 && return 1; }
  done
}

# prune DAYS: removes the other runs that are so old. It starts the same few programs however many there are.
prune() {
  oldest=$(($(date +%s) - $1 * 86400))
  if stat -c %Y / >/dev/null 2>&1; then set -- -c '%Y %n'; else set -- -f '%m %N'; fi
  stat "$@" "${run%/*}"/* 2>/dev/null | while read -r time other; do
    if [ "${other%/*}" = "${run%/*}" ] && [ "$time" -le "$oldest" ]; then
      [ "$other" = "$run" ] || [ -e "$other/armed" ] || remove_tree "$other"
    fi
  done
}

# make_room KB: removes the oldest other runs until so much more fits within the limit.
make_room() {
  for other in "${run%/*}"/*; do
    # No run makes way for what would not fit by itself.
    [ "$1" -le "$most_kb" ] || break
    used=$(du -sk "${run%/*}")
    [ $((${used%%[!0-9]*} + $1)) -gt "$most_kb" ] || return 0
    [ "$other" = "$run" ] || [ -e "$other/armed" ] || rm -rf "$other"
  done
  used=$(du -sk "${run%/*}")
  [ $((${used%%[!0-9]*} + $1)) -le "$most_kb" ] && return
  echo "it would take more than the $((most_kb / 1024)) MB that undo_megabytes allows" >&2
  return 1
}

# resolve PATH: sets `$real` to where the links above it lead.
resolve() {
  folder=${1%/*} below=
  while [ -n "$folder" ] && ! cd -P "$folder" 2>/dev/null; do
    below=/${folder##*/}$below folder=${folder%/*}
  done
  real=${folder:+${PWD%/}}$below/${1##*/}
}

# locate N PATH: notes where the path really is, if a link leads there. The link may lead elsewhere by the time of an undo.
locate() {
  resolve "$2"
  [ "$real" = "$2" ] || printf %s "$real" >"$run/$1.path"
}

# keep N PATH [link]: saves what is there. With `link` its files stay one with their other names, as those of a tree do.
keep() {
  locate "$1" "$2" || return
  [ -e "$2" ] || [ -L "$2" ] || return 0
  if [ -d "$2" ] && [ ! -L "$2" ]; then
    need find && size=$(du -sk "$2") && make_room "${size%%[!0-9]*}" && link_or_copy "$2" "$run/$1.old"
  elif [ -n "${3-}" ]; then
    link_or_copy "$2" "$run/$1.old"
  else
    cp -a "$2" "$run/$1.old"
  fi
}

# link_or_copy FROM TO: links cannot lead to another file system.
link_or_copy() {
  cp -al "$1" "$2" 2>/dev/null || { remove_tree "$2" && cp -a "$1" "$2"; }
}

# expect_absent N PATH: a folder that is there already is none of the run's.
expect_absent() {
  locate "$1" "$2" || return
  if [ -e "$2" ] || [ -L "$2" ]; then : >"$run/$1.done"; fi
}

# with_members FUNCTION ARGUMENT...: few changes need members.sh, so it is read only then.
with_members() {
  # shellcheck source=/dev/null
  (. "$run/members.sh" && "$@")
}

# call N SCRIPT: runs one of an inverse's scripts in its folder, always with the same environment.
call() {
  (
    cd "$run/$1" && umask 022 &&
      exec env -i PATH="$PATH" HOME="$HOME" USER="$USER" LOGNAME="$USER" LC_ALL=C shared="$run/shared" \
        checking="$checking" planned="$planned" expected="$expected" most_kb="$most_kb" all_left="${all_left-}" sh "./$2"
  )
}

# observe N: notes the state before the change, and saves what it takes to bring that back.
observe() {
  [ ! -e "$run/$1/state" ] || call "$1" state >"$run/$1/before" || return
  [ ! -e "$run/$1/keep" ] || call "$1" keep >/dev/null
}

# count_kept N...: measuring the whole store for each small entry would take longer with every change.
count_kept() {
  sizes=$(cd "$run" && exec du -sk "$@") || return
  # shellcheck disable=SC2086
  set -- $sizes
  while [ $# -gt 0 ]; do
    [ "$1" -lt 256 ] || { make_room 0; return; }
    shift 2
  done
}

# seal N...: notes the state that the change has left so far.
seal() {
  for number; do
    [ ! -e "$run/$number/paths" ] || with_members seal_members "$number"
    [ -e "$run/$number/state" ] || continue
    call "$number" state >"$run/$number/after.new" && mv -f "$run/$number/after.new" "$run/$number/after"
    [ ! -e "$run/$number/note" ] || call "$number" note
  done
}

# seal_content N PATH: for a file whose new content was not known beforehand.
seal_content() {
  sum=$({ sha1sum || shasum; } <"$2") && echo "${sum%% *}" >"$run/$1.sum"
}

# complete N...: the change has been made.
complete() {
  for number; do
    [ -e "$run/$number/after" ] || seal "$number"
    : >"$run/$number/applied"
  done
}

# abandon FILE FIRST LAST: removes what could not be recorded whole.
abandon() {
  rm -f "$run/$1"
  number=$2
  while [ "$number" -le "$3" ]; do
    if [ -e "$run/$number" ] || [ -e "$run/$number.old" ]; then remove_tree "$run/$number" "$run/$number.old"; fi
    number=$((number + 1))
  done
}

# remove_tree PATH...: a copy may hold folders that its owner cannot write to.
remove_tree() {
  rm -rf "$@" 2>/dev/null && return
  find "$@" -type d -exec chmod u+rwx {} \; 2>/dev/null
  rm -rf "$@"
}
