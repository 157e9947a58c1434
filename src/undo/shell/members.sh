# Records and undoes a change of many files whose outcome is not known beforehand, such as unpacking an archive.
# It works on lists with a path on each line, and starts programs for each folder at most, never for each file.
# A survey has a line for each path that is there: kind, mode, uid:gid, content and path, with tabs between them.
# shellcheck shell=sh disable=SC2154,SC2016,SC2030,SC2031

if command -v sha1sum >/dev/null; then sha1=sha1sum; else sha1=shasum; fi

# Starts an awk program whose lines end in a path, which may hold tabs itself.
fields='
  function rest(count,  text) { text = $0; while (count--) text = substr(text, index(text, "\t") + 1); return text }
  function above(path) { sub("/[^/]*$", "", path); return path == "" ? "/" : path }
  BEGIN { FS = OFS = "\t" }'

# each_line COMMAND...: the lines are its further arguments.
each_line() {
  tr '\n' '\0' | xargs -0 -r "$@"
}

# grouped FUNCTION: reads pairs of lines, and calls the function with each first one and many of its second ones.
grouped() {
  awk -v name="$1" -v q="'" '
    function quoted(text) { gsub(q, q "\"" q "\"" q, text); return " " q text q }
    function flush(key) { print name quoted(key) words[key] " || result=1"; words[key] = "" }
    NR % 2 { key = $0; next }
    { words[key] = words[key] quoted($0); if (length(words[key]) > 30000) flush(key) }
    END { for (key in words) if (words[key] != "") flush(key) }' >"$own/calls" || return
  result=0
  # shellcheck source=/dev/null
  . "$own/calls"
  return "$result"
}

# Passes on paths as pairs of folder and name.
by_folder() {
  awk "$fields"'{ print above($0); sub(".*/", ""); print "./" $0 }'
}

# enter FOLDER: a link on the way would let the owner of a folder send the change anywhere.
enter() {
  cd -P "$1" && [ "$PWD" = "$1" ]
}

# Makes `paths`: the members, where links lead them now, and all folders above. The first of `names` holds the rest.
list_paths() {
  {
    IFS= read -r top
    if cd -P "$top" 2>/dev/null; then real=$PWD; else resolve "$top"; fi
    top=${real%/} seen=
    printf '%s\0' "$real"
    while IFS= read -r name; do
      path=$top/$name
      [ "${path%/*}/" = "$seen" ] || { resolve "$path" && seen=${path%/*}/; }
      printf '%s\0' "$path" "${real%/*}/${path##*/}"
    done
  } <"$own/names" | tr '\n\0' '\0\n' >"$own/listed" || return
  [ $(($(tr -cd '\0' <"$own/listed" | wc -c))) = 0 ] || { echo 'a link leads to a name with a line break' >&2 && return 1; }
  awk "$fields"'{ for (path = $0; !(path in seen); path = above(path)) { seen[path]; print path } }' "$own/listed" |
    sort >"$own/paths"
}

# Makes `present`: kind, mode, owner, number of names, inode, size and path. What lies behind a link counts as absent.
look() {
  if stat -c %a / >/dev/null 2>&1; then
    set -- -c "%f$tab%a$tab%u:%g$tab%h$tab%d:%i$tab%s$tab%n" && link_format='-c//%d:%i %N'
  else
    set -- -f '%Xp%t%Mp%Lp%t%u:%g%t%l%t%d:%i%t%z%t%N' && link_format='-f//%d:%i %Y'
  fi
  # Most failures only mean that a path is absent, but a stat that was killed must not pass for that.
  { each_line stat "$@" <"$own/paths" 2>/dev/null; [ $? -le 123 ] && echo end; } | awk "$fields"'
    $0 == "end" { is_whole = "/" in folders; next }
    { path = rest(6); kind = substr($1, 1, 1) }
    path == "/" || above(path) in folders {
      if (kind == "4") folders[path]
      $0 = $1 "\t" ($2 + 0) "\t" rest(2)
      print (kind == "4" ? "folder" : kind == "8" ? "file" : kind == "a" ? "link" : "other"), rest(1)
    }
    END { exit !is_whole }' >"$own/present"
}

# present_as KIND
present_as() {
  awk -v kind="$1" "$fields"'$1 == kind { print rest(6) }' "$own/present"
}

# survey NAME: makes that file from `present`. A + after the content says that the file still has its other names.
survey() {
  {
    present_as file | each_line "$sha1"
    present_as link | each_line stat "$link_format"
  } 2>/dev/null | awk "$fields"'
    function unescaped(text,  done, at, letter) {
      for (done = ""; (at = index(text, "\\")); text = substr(text, at + 2)) {
        letter = substr(text, at + 1, 1)
        done = done substr(text, 1, at - 1) (letter == "r" ? "\r" : letter)
      }
      return done text
    }
    FILENAME == ARGV[1] { linked[$0]; next }
    FILENAME == ARGV[3] {
      path = rest(6)
      content = $1 == "link" ? target[$5] : $1 != "file" ? "" : path in sum ? sum[path] : $6 " unread bytes"
      print $1, $2, $3, content (($5 "\t" path) in linked ? "+" : ""), path
      next
    }
    substr($0, 1, 2) == "//" { at = index($0, " "); inode = substr($0, 3, at - 3); $0 = substr($0, at) }
    inode != "" { gsub("\t", "\\\\t"); target[inode] = target[inode] $0 "/"; next }
    substr($0, 1, 1) == "\\" { $0 = unescaped(substr($0, 2)) }
    { sum[substr($0, 43)] = substr($0, 1, 40) }' "$own/linked" - "$own/present" >"$own/$1.new" &&
    mv -f "$own/$1.new" "$own/$1"
}

# keep_members N [attributes]: with `attributes` only setuid files are saved, since a new owner could edit them.
keep_members() {
  own=$run/$1 old=$run/$1.old
  IFS= read -r top <"$own/names" && locate "$1" "$top" && list_paths && look || return
  awk -v only="${2-}" "$fields"'$1 != "folder" && (only == "" || $2 + 0 >= 2000)' "$own/present" >"$own/kept" || return
  : >"$own/linked"
  # A folder is made anew, where a file is copied back with all that it had.
  [ -n "${2-}" ] || keep_acls || return
  if [ -s "$own/kept" ]; then
    make_room "$(awk "$fields"'{ kb += int($6 / 4096 + 1) * 4 } END { printf "%.0f", kb }' "$own/kept")" || return
    awk "$fields"'!seen[above(rest(6))]++ { print "copies" above(rest(6)) }' "$own/kept" |
      (mkdir -p "$old/links" && cd "$old" && each_line mkdir -p) || return
    awk "$fields"'{ print rest(6) }' "$own/kept" | by_folder | grouped copy_out || return
    awk "$fields"'$1 == "file" && $4 > 1 { print $5, rest(6) }' "$own/kept" | while IFS= read -r line; do
      link=$old/links/${line%%"$tab"*}
      if [ -e "$link" ] || ln "${line#*"$tab"}" "$link" 2>/dev/null; then printf '%s\n' "$line"; fi
    done >"$own/linked"
  fi
  survey before
}

# Without getfacl, the change is refused if a folder that it could remove has an access list, which `ls` marks with a plus.
keep_acls() {
  if command -v getfacl >/dev/null; then
    present_as folder | each_line getfacl -nps >"$own/acls" 2>/dev/null || :
  elif present_as folder | top=$(cd -P "$top" 2>/dev/null && pwd) awk 'ENVIRON["top"] != "" && index($0, ENVIRON["top"] "/") == 1' |
    each_line ls -ldn 2>/dev/null | grep -q '^d.........+'; then
    need getfacl
  fi
}

copy_out() {
  enter "$1" && shift && cp -a "$@" "$old/copies$PWD/"
}

# seal_members N
seal_members() {
  own=$run/$1
  look && survey after
}

# Gives `present` the modes and owners that newer entries will have set.
look_ahead() {
  find "$run/assumed" -type f -exec cat {} + 2>/dev/null | awk "$fields"'
    FILENAME != ARGV[2] { split($0, word, " "); assumed[word[1]] = word[2] "\t" word[3] ":" word[4]; next }
    { print $1, ($5 in assumed ? assumed[$5] : $2 "\t" $3), rest(3) }' - "$own/present" >"$own/ahead" &&
    mv -f "$own/ahead" "$own/present"
}

assume_attributes() {
  awk "$fields"'
    FILENAME == ARGV[1] { inode[rest(6)] = $5; next }
    $1 == "ready" && $3 == "a" { split($5, id, ":"); print inode[rest(5)], $4, id[1], id[2] }' \
    "$own/present" "$own/verdicts" | while read -r inode mode uid gid; do assume "$inode" "$mode" "$uid" "$gid"; done
}

# Makes `verdicts`, with folders after what they hold: same, ready or left, the action, the steps, the old mode and
# owner, and the path. The steps are r to remove, m to make a folder, c to copy back, a to set attributes, and for a
# file with other names l to link it again or w to write it in place.
judge() {
  if [ -e "$own/after" ]; then set -- "$own/after"; else set -- /dev/null; fi
  [ -e "$own/settled" ] || : >"$own/settled"
  look && { [ "$phase" != check ] || look_ahead; } && survey now && awk -v is_begun="$is_begun" "$fields"'
    FILENAME == ARGV[1] { settled[$0]; next }
    FILENAME != ARGV[5] { state[FILENAME, rest(4)] = $1 "\t" $2 "\t" $3 "\t" $4; next }
    {
      was = state[ARGV[2], $0]; left = state[ARGV[3], $0]; is = state[ARGV[4], $0]
      if (ARGV[3] == "/dev/null" ? was == is : was == left) next
      split(was, before); split(left, after); split(is, now)
      if (was == "" && after[1] == "folder") is_ours = now[1] == "folder"
      else is_ours = now[1] == after[1] && now[4] "" == after[4] "" &&
        (now[2] == after[2] || is_begun && now[2] == before[2]) && (now[3] == after[3] || is_begun && now[3] == before[3])
      # An undo that was killed may have stopped between the steps for one path.
      if (is_begun && (before[1] == "folder") != (after[1] == "folder") && (is == "" || now[1] == "folder")) is_ours = 1
      if (ARGV[3] == "/dev/null") is_ours = 0
      if (was != "" && state[ARGV[4], above($0)] !~ /^folder/ && !(above($0) in coming) || above($0) in barred) is_ours = 0
      if (was == "") steps = "r"
      else if (before[1] == "folder") steps = now[1] == "folder" ? "a" : is == "" ? "ma" : "rma"
      else if (now[1] == "folder") steps = "rc"
      else steps = now[1] == before[1] && now[4] "" == before[4] "" && before[2] + 0 < 2000 ? "a" : "c"
      outcome = $0 in settled || is == was ? "same" : is_ours ? "ready" : "left"
      if (before[1] == "folder" && after[1] != "folder") { if (outcome == "left") barred[$0]; else if (outcome == "ready") coming[$0] }
      if (steps == "c" && before[4] ~ /[+]$/) steps = now[4] ~ /[+]$/ ? "w" : "l"
      lines[++count] = outcome "\t" (was == "" ? "remove" : "restore") "\t" steps "\t" (was == "" ? "-\t-" : before[2] "\t" before[3]) "\t" $0
    }
    END { while (count) print lines[count--] }' "$own/settled" "$own/before" "$1" "$own/now" "$own/paths" >"$own/verdicts"
}

# ready_for LETTERS: the paths that need one of those steps.
ready_for() {
  awk -v step="[$1]" "$fields"'$1 == "ready" && $3 ~ step { print rest(5) }' "$own/verdicts"
}

put_members_back() {
  true >"$own/begun" || return
  # Only root can empty a read-only folder as it is.
  ready_for r | while IFS= read -r path; do
    [ ! -d "$path" ] || [ -L "$path" ] || [ -w "$path" ] || printf '%s\n' "$path"
  done >>"$own/opened"
  each_line chmod u+w <"$own/opened" 2>/dev/null
  removals '! -d' | each_line rm -f
  # A folder that holds other data stays, and is named afterwards.
  removals -d | each_line rmdir 2>/dev/null
  each_line chmod u-w <"$own/opened" 2>/dev/null
  ready_for m | sort | each_line mkdir || return
  # A file comes back by a rename, so that it is never half there.
  ready_for cl | awk -v draft="$draft" "$fields"'!seen[above($0)]++ { print above($0) "/" draft }' >"$own/drafts" &&
    each_line mkdir <"$own/drafts" || return
  ready_for c | by_folder | grouped copy_back
  ready_for lw | while IFS= read -r path; do link_back; done
  awk "$fields"'$1 == "ready" && $3 ~ /[aw]/ { print $4 " " $5; print rest(5) }' "$own/verdicts" | grouped give_attributes
  [ ! -s "$own/acls" ] || ready_for m | while IFS= read -r path; do give_acl; done
}

# getfacl doubles a backslash in a name.
give_acl() {
  entries=$(name=$(printf '%s\n' "$path" | sed 's/\\/&&/g') awk '/^# file: / { is_own = substr($0, 9) == ENVIRON["name"] } is_own' "$own/acls")
  [ -z "$entries" ] || (enter "$path" && printf '%s\n' "$entries" | setfacl --set-file=- .)
}

# removals -d, or '! -d'
removals() {
  ready_for r | while IFS= read -r path; do
    if [ -d "$path" ] && [ ! -L "$path" ]; then kind=-d; else kind='! -d'; fi
    [ "$kind" != "$1" ] || printf '%s\n' "$path"
  done
}

copy_back() {
  folder=$1
  shift
  enter "${folder%/}/$draft" && cd "$old/copies$folder" && cp -a "$@" "$folder/$draft/" &&
    enter "${folder%/}/$draft" && mv -f "$@" ../
}

# Makes `$path` one file with its other names again. If it still is, the change was made in place.
link_back() {
  inode=$(path=$path awk "$fields"'rest(1) == ENVIRON["path"] { print $1 }' "$own/linked")
  # shellcheck disable=SC3013
  if [ "$path" -ef "$old/links/$inode" ]; then
    cat "$old/copies$path" >"$old/links/$inode"
  else
    enter "${path%/*}/$draft" && ln "$old/links/$inode" "./${path##*/}" && mv -f "./${path##*/}" ../
  fi
}

# give_attributes 'MODE OWNER' PATH...
give_attributes() {
  mode=${1% *} owner=${1#* }
  shift
  chown -h "$owner" "$@"
  for path; do [ -L "$path" ] || printf '%s\n' "$path"; done | each_line chmod "$(printf %5s "$mode" | tr ' ' 0)"
}

remove_drafts() {
  [ ! -s "$own/drafts" ] || { each_line rm -rf <"$own/drafts" && : >"$own/drafts"; }
}

# undo_members N SUBJECT
undo_members() {
  subject=$2 own=$run/$1 old=$run/$1.old draft=.runner-undo-$1 is_begun=0 said=
  [ "$phase" != finish ] && [ "$phase" != preview ] || return 0
  [ ! -e "$run/$1.done" ] || { report restore same && return; }
  [ ! -e "$own/begun" ] || is_begun=1
  [ "$phase" != restore ] || remove_drafts
  said=$(judge 2>&1) || { report restore failed "$said" && return; }
  cp "$own/verdicts" "$own/intended" || { report restore failed 'there is no room to work in' && return; }
  if [ "$phase" = restore ] && grep -q '^ready' "$own/verdicts"; then
    true >"$run/unfinished"
    said=$(put_members_back 2>&1 | tail -n 3)
    remove_drafts
    is_begun=1
    judge || { report restore failed "$said" && return; }
  fi
  awk "$fields"'
    FILENAME == ARGV[1] { if ($1 == "ready") tried[rest(5)]; next }
    { print ($1 == "same" && rest(5) in tried ? "done" : $1), $2, $3, rest(5) "/" }' "$own/intended" "$own/verdicts" |
    while IFS=$tab read -r outcome action steps subject; do report_member; done
  [ "$phase" != check ] || { assume_attributes && return; }
  awk "$fields"'$1 == "same" { print rest(5) }' "$own/verdicts" >>"$own/settled"
  rm -f "$own/begun" "$own/opened"
  if ! grep -qv '^same' "$own/verdicts"; then true >"$run/$1.done" && remove_tree "$old"; fi
}

# The subject ends in a slash, so that `read` keeps a final tab.
report_member() {
  subject=${subject%/}
  case $outcome:$phase:$steps in
    left:*)
      reason=$changed
      [ -e "$own/after" ] || reason=$cut_off
      [ ! -e "$old/copies$subject" ] || [ -d "$old/copies$subject" ] || reason="$reason; what it replaced is kept as $old/copies$subject"
      leave "$action" "$reason"
      ;;
    ready:check:a) report "$action" ready attributes ;;
    ready:check:*) case $steps in r*) report_holds "$subject" ;; esac && report "$action" ready ;;
    ready:*)
      if [ "${steps#r}" != "$steps" ] && [ -d "$subject" ] && [ -n "$(ls -A "$subject" 2>/dev/null)" ]; then
        leave "$action" 'it holds other data'
      else
        report "$action" failed "${said:-it did not come back}"
      fi
      ;;
    *) report "$action" "$outcome" ;;
  esac
}
