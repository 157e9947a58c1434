# Boots and stops a virtual machine, inside a lab. Its kernel is its own, so a test may change anything in it. Part of ../lab.
# shellcheck shell=bash disable=SC2154

boot_machine() {
  local word memory=1024 size=2048 security=selinux=0 ports=(22) packages=() clock=() network=() disk saved n dir
  for word; do
    case $word in
      memory=*) memory=${word#*=} ;;
      disk=*) size=${word#*=} ;;
      port=*) ports+=("${word#*=}") ;;
      selinux=enforcing) security='security=selinux enforcing=1' ;;
      selinux=permissive) security='security=selinux enforcing=0' ;;
      clock=instructions) clock=(-icount shift=0) ;;
      network=lab) network=(-device 'virtio-net-pci,netdev=lab,mac=02:00:00:00:01:00') ;;
      *=*) usage ;;
      *) packages+=("$word") ;;
    esac
  done
  disk=$(machine_disk "$size" "${packages[@]}")
  saved=${disk%.disk}-$({ echo "$memory $security" "${clock[@]}" "${network[@]}" && qemu-system-x86_64 --version; } | sha1sum | cut -c 1-12)
  n=$(claim_number)
  dir=$state/hosts/$n
  touch "$dir/machine"
  mke2fs -q -t ext4 -O ^has_journal -d "$images/repository" "$dir/repository" 4G >/dev/null
  ip addr add "10.77.0.$n/32" dev lo
  if ((${#network[@]} > 0)); then
    ip tuntap add "v$n" mode tap
    ip link set "v$n" up master br0
    network+=(-netdev "tap,id=lab,ifname=v$n,script=no,downscript=no")
  fi
  [[ -e $saved.memory ]] || locked_system machine save_booted_machine
  # With snapshot=on, changes go to a temporary file: they outlast a reboot, and end with qemu.
  start_qemu snapshot=on -incoming "exec:cat '$saved.memory'"
  lab_on "$n" "date -s @$(date +%s)" >/dev/null </dev/null
  ((${#network[@]} == 0)) || join_lab_network
  echo "$n"
}

# With the variables of boot_machine. Its address moves from the lab's loopback to its second interface.
join_lab_network() {
  # The change cuts the connection that asks for it, so it is made once that has ended.
  lab_on "$n" "(sleep 2; ip link set eth1 address 02:00:00:00:00:$(printf %02x "$n") up; ip addr add 10.77.0.$n/24 dev eth1
    ip route replace default via 10.77.0.254) &>/dev/null &" </dev/null
  ip addr del "10.77.0.$n/32" dev lo
  await_boot "$n" "$(<"$dir/pid")" 900
}

# start_qemu DISK_OPTION ARGUMENT...: with the variables of boot_machine. It returns once the machine is up.
start_qemu() {
  local port forwards=
  # The guest can reach nothing through its first interface. Its ports are forwarded from an address on the lab's own loopback.
  for port in "${ports[@]}"; do forwards+=",hostfwd=tcp:10.77.0.$n:$port-:$port"; done
  set -m
  qemu-system-x86_64 -accel tcg -cpu Nehalem -smp 1 -m "$memory" -nodefaults -display none -serial stdio \
    -kernel "$systems"/machine/root/boot/vmlinuz-* -initrd "$systems/machine/root/boot/lab.img" \
    -append "root=/dev/vda rw console=ttyS0 quiet net.ifnames=0 mitigations=off cryptomgr.notests $security" \
    -drive "file=$saved.disk,format=raw,if=virtio,$1" -drive "file=$dir/repository,format=raw,if=virtio,readonly=on" \
    -device virtio-rng-pci -nic "user,model=virtio-net-pci,restrict=on$forwards" \
    "${clock[@]}" "${network[@]}" "${@:2}" </dev/null >"$dir/log" 2>&1 &
  set +m
  echo $! >"$dir/pid"
  await_boot "$n" $! 900
}

# An emulated boot is slow, so each kind of machine boots once, and later ones start from its saved disk and memory.
save_booted_machine() {
  [[ ! -e $saved.memory ]] || return 0
  echo "lab: booting a virtual machine, to save its state"
  cp --sparse=always "$disk" "$saved.disk"
  mkfifo "$dir"/monitor.{in,out}
  start_qemu cache=unsafe -monitor "pipe:$dir/monitor"
  # The monitor takes no further command until the migration has ended.
  printf '%s\n' "migrate \"exec:cat >'$saved.new'\"" 'info migrate' quit >"$dir/monitor.in"
  grep -a 'Migration status: completed' "$dir/monitor.out" >/dev/null || fail "the machine was not saved: $(<"$dir/log")"
  wait "$(<"$dir/pid")"
  mv "$saved.new" "$saved.memory"
}

stop_machine() {
  local dir=$state/hosts/$1 qemu
  qemu=$(<"$dir/pid")
  while kill -KILL "$qemu" 2>/dev/null; do sleep 0.05; done
  ip link del "v$1" 2>/dev/null || ip addr del "10.77.0.$1/32" dev lo
  rm -rf "$dir"
}
