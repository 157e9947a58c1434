# Boots and stops hosts, inside a lab. Part of ../lab.
# shellcheck shell=bash disable=SC2154

# Host N also answers on all of 10.(100+N).0.0/16, which caps N.
most_hosts=150
# systemd-nspawn's exit code when the host asks to be rebooted.
reboot_requested=133

lab_run() {
  exec "$@"
}

lab_on() {
  # The cheapest key exchange: the default one costs a tenth of a second.
  ssh -F /dev/null -i "$images/ssh/id_ed25519" -o UserKnownHostsFile="$images/ssh/known_hosts" -o BatchMode=yes \
    -o KexAlgorithms=curve25519-sha256 -o LogLevel=ERROR "root@10.77.0.$1" "${@:2}"
}

lab_up() {
  local image=${1:-debian} system=${RUNNER_LAB_SYSTEM-} n lower repository=$images/repository
  case $image in
    machine) boot_machine "${@:2}"; return ;;
    busybox) lower=$images/busybox system= ;;
    debian) lower=$images/debian ;;
    no-python | minimal) lower=$images/no-python ;;
    *) fail "there is no image \"$image\": use debian, no-python, minimal, busybox or machine" ;;
  esac
  if [[ $system ]]; then
    [[ -e $systems/$system/built ]] || fail "run \"lab build $system\" first"
    lower=$systems/$system/root repository=$systems/$system/repository
    # systemd 258 and later refuse to start with the first version of control groups.
    export SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=1
  fi
  take_turn
  n=$(claim_number)
  connect_host "$n"
  mount_root "$n" "$lower"
  remove_programs "$state/hosts/$n/root" "$image"
  set -m
  supervise "$n" "$image" "$repository" </dev/null >"$state/hosts/$n/log" 2>&1 6>&- &
  set +m
  echo $! >"$state/hosts/$n/pid"
  await_boot "$n" $!
  echo "$n"
}

# Hosts start and stop one at a time, in all labs of this machine: many containers at once can bring its kernel down.
take_turn() {
  exec 6>"$cache/turn"
  flock 6
}

# Numbers go round, so that a connection kept open to a stopped host is not mistaken for one to a new host.
claim_number() {
  local n tries
  exec 7>"$state/lock"
  flock 7
  n=$(cat "$state/last" 2>/dev/null || echo 0)
  for ((tries = 0; tries < most_hosts; tries++)); do
    n=$((n % most_hosts + 1))
    if mkdir "$state/hosts/$n" 2>/dev/null; then
      echo "$n" | tee "$state/last"
      return
    fi
  done
  fail "all $most_hosts hosts are in use"
}

connect_host() {
  local n=$1 aliases=10.$((100 + $1)).0.0/16
  ip netns add "host$n"
  ip link add "v$n" up master br0 type veth peer name eth0 address "02:00:00:00:00:$(printf %02x "$n")" netns "host$n"
  ip route replace "$aliases" via "10.77.0.$n"
  ip -n "host$n" -batch - <<END
link set lo up
link set eth0 up
addr add 10.77.0.$n/24 dev eth0
route add default via 10.77.0.254
route add local $aliases dev lo
END
}

mount_root() {
  local dir=$state/hosts/$1
  mkdir "$dir"/{upper,work,root}
  mount -t overlay overlay -o "lowerdir=$2,upperdir=$dir/upper,workdir=$dir/work" "$dir/root"
  echo "host$1" >"$dir/root/etc/hostname"
  echo "127.0.0.1 localhost host$1" >"$dir/root/etc/hosts"
  : >"$dir/root/etc/resolv.conf"
}

# `minimal` lacks what the smallest images of RHEL and Fedora lack.
remove_programs() {
  [[ $2 == no-python || $2 == minimal ]] || return 0
  if [[ -L $1/usr/bin/python3 ]]; then
    rm "$1"/usr/bin/python*
    sed -i '/^Package: python3-apt$/,/^$/d' "$1/var/lib/dpkg/status"
  fi
  [[ $2 != minimal ]] || rm -f "$1"/usr/bin/{find,xargs,tar,gzip,which*,perl*,shasum,cmp,diff,*awk,ps,hostname}
}

supervise() {
  local n=$1 group status=$reboot_requested start=(--boot)
  [[ $2 != busybox ]] || start=(--as-pid2 /usr/sbin/dropbear -F -E)
  while read -r group; do
    mkdir -p "$group/host$n"
    echo 0 >"$group/host$n/cgroup.procs"
  done <"$state/control-groups"
  # Hosts share this machine's kernel. nspawn makes /proc/sys read-only, apart from the host's own network
  # settings; the rest keeps them from its modules, clock, swap and audit rules.
  while ((status == reboot_requested)); do
    status=0
    # The console is copied to the log: were it left unread, it would fill up and block whoever writes to it.
    # nspawn mounts /sys before it joins the host's network, so it has to start there.
    SYSTEMD_NSPAWN_TMPFS_TMP=0 SYSTEMD_NSPAWN_API_VFS_WRITABLE=network nsenter --net="/run/netns/host$n" \
      systemd-nspawn --quiet --directory="$state/hosts/$n/root" --machine="host$n" \
      --register=no --keep-unit --resolv-conf=off --timezone=off --link-journal=no --console=read-only \
      --network-namespace-path="/run/netns/host$n" --bind-ro="$3:/srv/repo" \
      --drop-capability=CAP_SYS_MODULE,CAP_SYS_TIME,CAP_AUDIT_CONTROL --system-call-filter='~@swap @module' \
      --capability=CAP_NET_ADMIN "${start[@]}" || status=$?
  done
}

await_boot() {
  local begun=$SECONDS deadline=$((SECONDS + ${3:-180}))
  # sshd answers before systemd lets in anyone but root.
  until lab_on "$1" '[ ! -d /run/systemd/system ] || systemctl is-system-running --wait; true' &>/dev/null </dev/null; do
    if ((SECONDS > deadline)) || ! kill -0 "$2" 2>/dev/null; then
      fail "host $1 did not come up: $(<"$state/hosts/$1/log")"
    fi
    sleep "$(((SECONDS - begun) / 10)).2"
  done
}

lab_down() {
  local n=${1:?name a host} dir=$state/hosts/$1 supervisor nspawn group
  [[ -e $dir/pid ]] || fail "there is no host $n"
  if [[ -e $dir/machine ]]; then stop_machine "$n"; return; fi
  supervisor=$(<"$dir/pid")
  take_turn
  # Ending a host's first process ends all of it; nspawn and its supervisor follow.
  while kill -0 "$supervisor" 2>/dev/null; do
    if nspawn=$(pgrep -P "$supervisor"); then pgrep -P "$nspawn" | xargs -r kill -KILL 2>/dev/null || true; fi
    sleep 0.05
  done
  umount --lazy "$dir/root"
  ip link del "v$n" 2>/dev/null || true
  ip netns del "host$n"
  while read -r group; do
    find "$group/host$n" -depth -type d -delete 2>/dev/null || true
  done <"$state/control-groups"
  # A test may have left a file immutable; the lab's end frees it, and its number is not used again.
  rm -rf "$dir" 2>/dev/null || true
}
