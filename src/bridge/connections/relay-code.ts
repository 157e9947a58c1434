// The host's side of a relay: a script that keeps shells running between a connection plugin's commands.
//
// Each shell has a numbered folder. Its input arrives there as files `in.N`, of which an empty one is the end, and its
// output is left as files `1.N` and `2.N` until the controller says that it has them. Plugins such as aws_ssm repeat a
// command that failed, so every action may be run twice.

/** The shells end if the controller has not been heard for between once and twice this time. */
export const SILENCE_SECONDS = 300;

/** Starts each line of an answer, so that it can be found among whatever a terminal adds. */
export const ANSWER = 'runner-relay';

/** A piece of output is at most 64 KiB. A shell is held up when this many of one stream wait. */
const WAITING_PIECES = 64;
const PIECES_PER_ANSWER = 32;

/** Makes the private folder, and prints `folder=PATH`. */
export function folderCode(name: string): string {
  const make = `mkdir -m 700 "$parent/${name}" && echo "folder=$parent/${name}" && break`;
  return `for parent in "\${TMPDIR:-/tmp}" /var/tmp "$HOME" /dev/shm; do ${make}; done`;
}

export const RELAY_SCRIPT = String.raw`relay_folder=${'${0%/*}'}

pause() { sleep "$1" 2>/dev/null || sleep 1; }

has_size() { [ $(wc -c <"$1") = "$2" ]; }

# start SHELL COMMAND...
start() {
  relay_shell=$relay_folder/$1
  if mkdir "$relay_shell" 2>/dev/null; then
    mkfifo "$relay_shell/wake" "$relay_shell/in" "$relay_shell/out" "$relay_shell/err" || exit
    # The second setsid forks. With "&", the shell and all its commands would ignore SIGINT.
    if command -v setsid; then setsid setsid sh "$0" serve "$@"; else nohup sh "$0" serve "$@" & fi </dev/null >/dev/null 2>&1
  fi
  for relay_time in 0.01 0.02 0.05 0.1 0.2 0.5 1 1; do [ -s "$relay_shell/pid" ] || pause $relay_time; done
  echo "${ANSWER} end"
}

serve() {
  relay_shell=$relay_folder/$1
  shift
  echo $$ >"$relay_shell/pid"
  feed >"$relay_shell/in" &
  relay_feeder=$!
  collect 1 <"$relay_shell/out" &
  collect 2 <"$relay_shell/err" &
  watch &
  relay_watcher=$!
  "$@" <"$relay_shell/in" >"$relay_shell/out" 2>"$relay_shell/err"
  kill $relay_feeder $relay_watcher
  # A process that the command has left behind may hold its output open.
  for relay_time in 0.01 0.02 0.1 0.4; do [ -e "$relay_shell/done.1" ] && [ -e "$relay_shell/done.2" ] || pause $relay_time; done
  true >"$relay_shell/ended"
}

feed() {
  exec 3<>"$relay_shell/wake"
  relay_next=0
  while [ -p "$relay_shell/wake" ]; do
    relay_piece=$relay_shell/in.$relay_next
    if [ ! -e "$relay_piece" ]; then read -r relay_line <&3; continue; fi
    [ -s "$relay_piece" ] && cat "$relay_piece" 3<&- || break
    rm -f "$relay_piece"
    relay_next=$((relay_next + 1))
  done
}

collect() {
  relay_next=0
  while dd bs=65536 count=1 >"$relay_shell/part.$1" && [ -s "$relay_shell/part.$1" ]; do
    mv "$relay_shell/part.$1" "$relay_shell/$1.$relay_next"
    relay_next=$((relay_next + 1))
    while [ -e "$relay_shell/$1.$((relay_next - ${WAITING_PIECES}))" ]; do pause 0.05; done
  done
  true >"$relay_shell/done.$1"
}

watch() {
  trap 'kill $!; exit' TERM
  while { sleep ${SILENCE_SECONDS} & wait $!; } && rm "$relay_shell/heard"; do :; done
  [ ! -d "$relay_shell" ] || remove
}

# drop SHELL...: ends their input and output.
drop() {
  for relay_name; do
    [ -p "$relay_folder/$relay_name/wake" ] || continue
    { rm -rf "$relay_folder/$relay_name"; echo; } 1<>"$relay_folder/$relay_name/wake"
  done
}

remove() {
  cd "$relay_folder" && drop [0-9]* && cd / && rm -rf "$relay_folder"
}

# deliver SHELL NUMBER SIZE: takes the file "input" as that piece of the shell's input.
deliver() {
  relay_shell=$relay_folder/$1 relay_last=
  [ ! -e "$relay_shell/last" ] || read -r relay_last <"$relay_shell/last"
  [ "$relay_last" != "$2" ] && [ -p "$relay_shell/wake" ] || { rm -f "$relay_folder/input"; return; }
  [ "$3" != 0 ] || true >"$relay_folder/input"
  has_size "$relay_folder/input" "$3" || { echo 'a file did not arrive whole' >&2; exit 1; }
  mv -f "$relay_folder/input" "$relay_shell/in.$2" && echo "$2" >"$relay_shell/last" || exit
  echo 1<>"$relay_shell/wake"
}

# Splits SHELL.OUT.ERR, where the two numbers are those of the next pieces that the controller wants.
choose() {
  relay_name=${'${1%%.*}'} relay_out=${'${1#*.}'} relay_err=${'${1##*.}'}
  relay_shell=$relay_folder/$relay_name relay_out=${'${relay_out%.*}'}
}

# has_news SHELL.OUT.ERR...
has_news() {
  for relay_wanted; do
    choose "$relay_wanted"
    [ -e "$relay_shell/1.$relay_out" ] || [ -e "$relay_shell/2.$relay_err" ] || [ -e "$relay_shell/ended" ] && return
  done
  return 1
}

# After a restart another process may have the number.
is_running() {
  read -r relay_pid <"$relay_shell/pid" || return
  if [ -e /proc/self/cmdline ]; then grep -qF "$0" "/proc/$relay_pid/cmdline"; else kill -0 "$relay_pid"; fi
} 2>/dev/null

# show STREAM FIRST: removes the earlier pieces, and prints the later ones.
show() {
  relay_stream=$1 relay_next=$2 relay_old=$(($2 - 1))
  set --
  while [ -e "$relay_shell/$relay_stream.$relay_old" ]; do
    set -- "$@" "$relay_shell/$relay_stream.$relay_old"
    relay_old=$((relay_old - 1))
  done
  [ $# = 0 ] || rm -f "$@"
  set --
  while [ -e "$relay_shell/$relay_stream.$relay_next" ]; do
    [ $# -lt ${PIECES_PER_ANSWER} ] || { relay_state=running; break; }
    set -- "$@" "$relay_shell/$relay_stream.$relay_next"
    relay_next=$((relay_next + 1))
  done
  [ $# != 0 ] || return 0
  if command -v base64 >/dev/null; then relay_encoding=base64 relay_encode=base64; else relay_encoding=hex relay_encode='od -An -v -tx1'; fi
  echo "${ANSWER} output $relay_name $relay_stream $relay_next $relay_encoding" $(cat "$@" | wc -c)
  cat "$@" | $relay_encode
}

# await SHELL.OUT.ERR...: returns within a second, so that the plugin is soon free for another shell.
await() {
  for relay_time in 0.01 0.02 0.04 0.08 0.15 0.2 0.2; do
    has_news "$@" && break
    sleep $relay_time 2>/dev/null || { sleep 1; break; }
  done
  # A reply comes in several writes.
  sleep 0.02 2>/dev/null
}

# report SHELL.OUT.ERR...
report() {
  for relay_shell in "$relay_folder"/[0-9]*; do [ ! -d "$relay_shell" ] || true >"$relay_shell/heard"; done
  for relay_wanted; do
    choose "$relay_wanted"
    if is_running; then relay_state=running; else relay_state=lost; fi
    [ ! -e "$relay_shell/ended" ] || relay_state=ended
    show 1 "$relay_out"
    show 2 "$relay_err"
    echo "${ANSWER} state $relay_name $relay_state"
  done
  echo "${ANSWER} end"
}

# The arguments are actions with their own arguments, each ended by "then", apart from those that take a command.
case $1 in start|serve) "$@"; exit ;; esac
relay_action=
for relay_word; do
  if [ "$relay_word" = then ]; then set -f; set -- $relay_action; set +f; "$@"; relay_action=; else relay_action="$relay_action $relay_word"; fi
done
`;
