# A lab is a set of network, mount and process namespaces. When its first process ends, however that happens,
# the kernel takes away its hosts, mounts and addresses, so labs cannot meet or outlive their run. Part of ../lab.
# shellcheck shell=bash disable=SC2154

isolate() {
  [[ -e $images/built ]] || fail 'run "lab install" first'
  [[ ! -d $state ]] || exec "$@"
  remove_dead_control_groups
  export RUNNER_LAB_CACHE=$cache
  exec unshare --net --mount --pid --fork --kill-child --mount-proc bash "$self" _init "$$" "$@"
}

# This process's control groups, in the hierarchies that systemd needs.
own_control_groups() {
  local unified=/sys/fs/cgroup
  [[ -e $unified/cgroup.procs ]] || unified=/sys/fs/cgroup/unified
  sed -n -e "s|^0::|$unified|p" -e 's|^[0-9]*:name=systemd:|/sys/fs/cgroup/systemd|p' /proc/self/cgroup
}

# Empty control groups are all that a lab leaves behind. Each is named after the process that held the lab.
remove_dead_control_groups() {
  local parent group
  while read -r parent; do
    for group in "$parent"/runner-lab.*; do
      [[ -d /proc/${group##*.} ]] || find "$group" -depth -type d -delete 2>/dev/null || true
    done
  done < <(own_control_groups)
}

# init_lab ID COMMAND: the lab's first process.
init_lab() {
  (($$ == 1)) || usage
  mount -t tmpfs -o mode=755 tmpfs /run
  mkdir -p "$state/hosts" /run/lock /run/cgroup
  own_control_groups | sed "s|\$|/runner-lab.$1|" >"$state/control-groups"

  # A new /sys lists the lab's interfaces in place of the machine's.
  mount --rbind /sys/fs/cgroup /run/cgroup
  mount -t sysfs sysfs /sys
  mount --move /run/cgroup /sys/fs/cgroup

  # OpenSSH ignores HOME, so the lab's key and known_hosts cover root's own.
  cp -a "$images/ssh" "$state/ssh"
  mkdir -p ~root/.ssh
  mount --bind "$state/ssh" ~root/.ssh
  unset SSH_AUTH_SOCK

  ip link set lo up
  ip link add br0 address 02:00:00:00:00:fe up type bridge
  ip addr add 10.77.0.254/24 dev br0
  touch "$state/ready"
  # Not exec: this shell stays to collect orphans.
  "${@:2}"
  exit
}

own_lab_file() {
  echo "$cache/labs/$(cksum <<<"$here" | cut -d ' ' -f 1)"
}

# Prints the process that holds this checkout's lab, if it is running.
own_lab_holder() {
  local holder
  holder=$(cat "$(own_lab_file)" 2>/dev/null) && grep -qsF "$self" "/proc/$holder/cmdline" && echo "$holder"
}

start_own_lab() {
  own_lab_holder >/dev/null && return
  setsid bash "$self" isolate sleep infinity </dev/null >"$(own_lab_file).log" 2>&1 8>&- &
  echo $! >"$(own_lab_file)"
  until [[ -e /proc/$!/root$state/ready ]]; do
    kill -0 $! 2>/dev/null || fail "the lab did not start: $(<"$(own_lab_file).log")"
    sleep 0.05
  done
}

in_own_lab() {
  local spaces
  mkdir -p "$cache/labs"
  { flock 8 && start_own_lab; } 8>"$(own_lab_file).lock"
  # The holder is in the lab's network and mounts, but only its children are among the lab's processes.
  spaces=/proc/$(own_lab_holder)/ns
  exec nsenter --net="$spaces/net" --mount="$spaces/mnt" --pid="$spaces/pid_for_children" \
    env -C "$PWD" -u SSH_AUTH_SOCK RUNNER_LAB_CACHE="$cache" "$@"
}

stop_own_lab() {
  local holder
  if holder=$(own_lab_holder); then kill -KILL "$holder"; fi
  rm -f "$(own_lab_file)"
}
