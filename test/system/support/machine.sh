# Boots and stops a virtual machine, inside a lab. Its kernel is its own, so a test may change anything in it. Part of ../lab.
# shellcheck shell=bash disable=SC2154

default_disk=2048

boot_machine() {
  local word memory=1024 size=$default_disk security=selinux=0 ports=(22) packages=() disk n dir port forwards=
  for word; do
    case $word in
      memory=*) memory=${word#*=} ;;
      disk=*) size=${word#*=} ;;
      port=*) ports+=("${word#*=}") ;;
      selinux=enforcing) security='security=selinux enforcing=1' ;;
      selinux=permissive) security='security=selinux enforcing=0' ;;
      *=*) usage ;;
      *) packages+=("$word") ;;
    esac
  done
  disk=$(machine_disk "$size" "${packages[@]}")
  n=$(claim_number)
  dir=$state/hosts/$n
  touch "$dir/machine"
  mke2fs -q -t ext4 -O ^has_journal -d "$images/repository" "$dir/repository" 4G >/dev/null
  # The guest can reach nothing. Its ports are forwarded from an address on the lab's own loopback.
  ip addr add "10.77.0.$n/32" dev lo
  for port in "${ports[@]}"; do forwards+=",hostfwd=tcp:10.77.0.$n:$port-:$port"; done
  set -m
  # With snapshot=on, changes go to a temporary file: they outlast a reboot, and end with qemu.
  qemu-system-x86_64 -accel tcg -cpu Nehalem -smp 1 -m "$memory" -nodefaults -display none -serial stdio \
    -kernel "$systems"/machine/root/boot/vmlinuz-* -initrd "$systems/machine/root/boot/lab.img" \
    -append "root=/dev/vda rw console=ttyS0 quiet net.ifnames=0 mitigations=off cryptomgr.notests $security" \
    -drive "file=$disk,format=raw,if=virtio,snapshot=on" -drive "file=$dir/repository,format=raw,if=virtio,readonly=on" \
    -device virtio-rng-pci -nic "user,model=virtio-net-pci,restrict=on$forwards" </dev/null >"$dir/log" 2>&1 &
  set +m
  echo $! >"$dir/pid"
  await_boot "$n" $! 600
  echo "$n"
}

stop_machine() {
  local dir=$state/hosts/$1 qemu
  qemu=$(<"$dir/pid")
  while kill -KILL "$qemu" 2>/dev/null; do sleep 0.05; done
  ip addr del "10.77.0.$1/32" dev lo
  rm -rf "$dir"
}
