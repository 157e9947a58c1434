#!/bin/sh
# Undoes the run unless the controller keeps calling and at last confirms. Renaming `armed`, which holds the first entry
# to undo, decides between the two.
# shellcheck source-path=SCRIPTDIR disable=SC2154

run=$(cd -P "$(dirname "$0")" && pwd) || exit
. "$run/record.sh"
umask 077
cd / || exit

unit=runner-rollback-${run##*/}.service
units=/etc/systemd/system

is_running() {
  read -r pid 2>/dev/null <"$run/timer" || return
  if [ -d /proc/self ]; then grep -qs 'timer\.sh' "/proc/$pid/cmdline"; else kill -0 "$pid" 2>/dev/null; fi
}

# A unit outlives the login's processes, and starts again after a reboot.
start_unit() {
  [ "$(id -u)" = 0 ] && [ -d /run/systemd/system ] && [ -d "$units/multi-user.target.wants" ] || return
  case $run in *[!A-Za-z0-9/._-]*) return 1 ;; esac
  (umask 022 && printf '%s\n' '[Unit]' 'Description=Roll back a run of runner unless it is confirmed' \
    "RequiresMountsFor=$run" '[Service]' "ExecStart=/bin/sh $run/timer.sh wait" 'KillMode=process' >"$units/$unit") &&
    ln -sf "$units/$unit" "$units/multi-user.target.wants/$unit" && systemctl start "$unit" && return
  remove_unit
  return 1
}

remove_unit() {
  [ ! -e "$units/$unit" ] || rm -f "$units/$unit" "$units/multi-user.target.wants/$unit"
}

start_process() {
  if command -v setsid >/dev/null; then set -- setsid; else set -- nohup; fi
  "$@" sh "$run/timer.sh" wait </dev/null >/dev/null 2>&1 &
  echo $! >"$run/timer"
}

boot_id() {
  cat /proc/sys/kernel/random/boot_id 2>/dev/null
}

# arm FIRST SECONDS [boot]
arm() {
  echo "$1 $2 $(boot_id)" >"$run/armed" || return
  [ -e "$run/sshd" ] || ! sshd -t >/dev/null 2>&1 || ssh_configuration >"$run/sshd"
  { [ -n "${3-}" ] && start_unit 2>/dev/null; } || start_process
}

beat() {
  [ -e "$run/armed" ] || return
  : >"$run/beat"
  is_running || [ -e "$units/$unit" ] || start_process
}

# Exits with 3 if sshd, which may still run with its old configuration, would not start again.
verify() {
  [ -e "$run/sshd" ] && [ "$(ssh_configuration)" != "$(cat "$run/sshd")" ] || return 0
  ! command -v sshd >/dev/null || "$(command -v sshd)" -t >/dev/null 2>&1 || exit 3
}

# Fails if the time has run out.
disarm() {
  mv -f "$run/armed" "$run/confirmed" 2>/dev/null
  [ ! -e "$run/expired" ] || return
  remove_unit
  if is_running; then kill "$pid" 2>/dev/null; fi
  rm -f "$run/timer"
}

wait_for_controller() {
  echo $$ >"$run/timer"
  if read -r first seconds boot 2>/dev/null <"$run/armed"; then
    # It counts sleeps, so that a clock which is set changes nothing. The network may be slow to come up after a reboot.
    left=$seconds
    [ "$boot" = "$(boot_id)" ] || left=$((seconds * 5))
    while [ -e "$run/armed" ]; do
      if [ -e "$run/beat" ]; then rm -f "$run/beat" && left=$seconds; fi
      if [ $((left -= 1)) -lt 0 ] && [ "$(systemctl is-system-running 2>/dev/null)" != stopping ]; then
        mv -f "$run/armed" "$run/expired"
      else
        sleep 1
      fi
    done
  fi
  if read -r first _ 2>/dev/null <"$run/expired"; then from=$first roll_back >"$run/rollback.log" 2>&1; fi
  remove_unit
}

# A change that cut the connection may never have been sealed.
roll_back() {
  for own in "$run"/*/; do
    own=${own%/}
    [ -e "$own/after" ] || seal "${own##*/}"
  done
  before=$(ssh_configuration)
  sh "$run/undo.sh" restore || return
  [ "$(ssh_configuration)" = "$before" ] || revive_ssh
}

ssh_configuration() {
  cat /etc/ssh/sshd_config /etc/ssh/sshd_config.d/* 2>/dev/null
}

# A command or a reboot may have given sshd the bad configuration, and neither is done again.
revive_ssh() {
  [ "$(id -u)" = 0 ] || return 0
  for name in ssh sshd; do
    if [ -d /run/systemd/system ]; then
      systemctl is-enabled --quiet "$name" || systemctl is-enabled --quiet "$name.socket" || continue
      systemctl daemon-reload
      systemctl reset-failed "$name"
      systemctl try-restart "$name.socket"
      systemctl restart "$name" && return
    elif [ -x "/etc/init.d/$name" ]; then
      "/etc/init.d/$name" restart && return
    fi
  done >/dev/null 2>&1
  true
}

case ${1-} in
  arm | beat | verify | disarm | roll_back) "$@" ;;
  wait) wait_for_controller ;;
  *) exit 2 ;;
esac
