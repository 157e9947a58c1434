# Builds the images that only "npm run test:hosts" needs: Debian trixie and sid, and the virtual machine's.
# Each has a folder and a lock of its own, so a long build keeps no other test waiting. Part of ../lab.
# shellcheck shell=bash disable=SC2154

# lab_build SYSTEM WORD...
lab_build() {
  case ${1-} in
    trixie | sid) locked_system "$1" build_release "$@" ;;
    machine)
      locked_system machine build_machine_image
      # The first machine of a kind leaves its disk and its saved state in the cache.
      (($# == 1)) || isolate bash "$self" up "$@" >/dev/null
      ;;
    *) usage ;;
  esac
}

locked_system() {
  mkdir -p "$systems"
  (
    flock 9
    "${@:2}" 9>&- >&2 </dev/null
  ) 9>"$systems/$1.lock"
}

build_release() {
  local suite=$1 package folder=$systems/$1
  [[ -e $folder/built ]] || build_release_image "$suite"
  for package in "${@:2}"; do
    grep -qsxF "$package" "$folder/repository/requested" || add_to_release "$suite" "$package"
  done
  if [[ ! $folder/repository/Packages -nt $folder/repository/requested ]]; then index_repository "$folder/repository"; fi
}

build_release_image() {
  local suite=$1 folder=$systems/$1 root=$systems/$1/root mirror checks_date=true
  echo "lab: building the image of Debian $suite in $folder"
  rm -rf --one-file-system "$folder"
  mkdir -p "$folder"/{repository,lists}/partial
  mirror=$(debian_mirror)
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >"$folder/sources.list"
  # Sid's index expires within a week, so a machine whose mirror is a snapshot has this off. mmdebstrap does not inherit it.
  eval "$(apt-config shell checks_date Acquire::Check-Valid-Until)"
  mmdebstrap --quiet --variant=important --include="$debian_packages,sudo-rs,rust-coreutils" \
    --aptopt="Acquire::Check-Valid-Until \"$checks_date\"" --dpkgopt=force-unsafe-io "$suite" "$root" "$folder/sources.list"
  rm -f "$root"/etc/apt/sources.list.d/*
  configure_debian "$root"
  cp -p "$images"/debian/etc/ssh/ssh_host_* "$root/etc/ssh"
  # The tests fail to log in on purpose, and all come from one address.
  echo 'PerSourcePenalties no' >>"$root/etc/ssh/sshd_config.d/lab.conf"
  use_rust_tools "$root"
  # The lists must be as old as the image, or what they offer would not fit it.
  release_apt "$suite" update
  touch "$folder/built"
}

# uutils and sudo-rs take the places of GNU's coreutils and of sudo, as they do on Ubuntu.
use_rust_tools() {
  local root=$1 program folder
  for program in "$root"/usr/lib/cargo/bin/coreutils/*; do
    for folder in usr/bin usr/sbin; do
      [[ ! -e $root/$folder/${program##*/} ]] || ln -sf "${program#"$root"}" "$root/$folder/"
    done
  done
  ln -sf sudo-rs "$root/usr/bin/sudo"
}

release_apt() {
  local folder=$systems/$1
  apt_get -o Dir::Etc::sourcelist="$folder/sources.list" -o Dir::Etc::sourceparts=- -o Dir::State::lists="$folder/lists" \
    -o Dir::Cache="$folder" -o Dir::Cache::pkgcache=pkgcache.bin -o Dir::Cache::archives="$folder/repository" \
    -o Dir::State::status="$folder/root/var/lib/dpkg/status" -o APT::Sandbox::User=root "${@:2}"
}

add_to_release() {
  echo "lab: adding $2 to the repository of $1"
  local words=("$2")
  # OpenRC cannot be installed beside systemd's init, so its test only unpacks it.
  [[ $2 != openrc ]] || words+=(systemd-sysv-)
  release_apt "$1" install --download-only "${words[@]}" >/dev/null ||
    fail "if Debian $1 has moved on since its image was built, delete $systems/$1 and run this again"
  echo "$2" >>"$systems/$1/repository/requested"
}

# install_into ROOT REPOSITORY PACKAGE...: with the root's own apt, and without starting any service.
install_into() {
  # shellcheck disable=SC2016
  unshare --mount --pid --fork bash -euc '
    root=$1 && mkdir -p "$root/srv/repo" && mount --bind -o ro "$2" "$root/srv/repo" && shift 2
    mount -t proc -o ro proc "$root/proc"
    printf "#!/bin/sh\nexit 101\n" | install /dev/stdin "$root/usr/sbin/policy-rc.d"
    chroot "$root" apt-get -qq update
    DEBIAN_FRONTEND=noninteractive chroot "$root" \
      apt-get -qq -y --no-install-recommends -o Dpkg::Options::=--force-unsafe-io install "$@" >/dev/null
    rm "$root/usr/sbin/policy-rc.d" "$root"/var/lib/apt/lists/_*' bash "$@"
}

# The `debian` image with a kernel and SELinux's policy.
build_machine_image() {
  local folder=$systems/machine root=$systems/machine/root
  local packages=(linux-image-cloud-amd64 tiny-initramfs selinux-policy-default policycoreutils)
  [[ ! -e $folder/built ]] || return 0
  echo "lab: building the virtual machine's image in $folder"
  rm -rf --one-file-system "$folder"
  mkdir -p "$folder/repository/partial"
  cp -a "$images/debian" "$root"
  refresh_package_lists
  apt_get install --download-only -o Dir::State::status="$root/var/lib/dpkg/status" \
    -o Dir::Cache::archives="$folder/repository" -o APT::Sandbox::User=root "${packages[@]}" >/dev/null
  index_repository "$folder/repository"
  install_into "$root" "$folder/repository" "${packages[@]}"
  rm -r "$folder/repository"
  chroot "$root" mktirfs -o /boot/lab.img -m no -M no --include-modules=virtio_pci,virtio_blk "$(ls "$root/lib/modules")"
  chroot "$root" systemctl -q unmask networking.service
  # Timers would take the one slow processor in the middle of a test.
  chroot "$root" systemctl -q mask e2scrub_reap.service e2scrub_all.timer fstrim.timer dpkg-db-backup.timer logrotate.timer
  printf '%s\n' 'auto eth0' 'iface eth0 inet static' 'address 10.0.2.15/24' 'gateway 10.0.2.2' >"$root/etc/network/interfaces"
  # The repository is mounted when it is first used, as it may have grown since the machine's state was saved.
  printf '%s\n' '/dev/vda / ext4 defaults 0 0' '/dev/vdb /srv/repo ext4 ro,noauto,x-systemd.automount 0 0' >"$root/etc/fstab"
  printf '%s\n' DefaultTimeoutStartSec=900 DefaultDeviceTimeoutSec=900 >>"$root/etc/systemd/system.conf"
  # A login would otherwise start a service manager for its user, which is slow here.
  chroot "$root" systemctl -q mask user@.service
  echo '127.0.0.1 localhost machine' >"$root/etc/hosts"
  echo machine >"$root/etc/hostname"
  : >"$root/etc/resolv.conf"
  touch "$folder/built"
}

# machine_disk MEGABYTES PACKAGE...: prints the path of a disk, which is built the first time that it is asked for.
machine_disk() {
  local disk
  # bash turns this off inside $(...).
  set -e
  disk=$systems/machine/$(printf '%s\n' "$@" | sort -u | sha1sum | cut -c 1-12).disk
  [[ -e $disk ]] || locked_system machine build_machine_disk "$disk" "$@"
  echo "$disk"
}

# Packages are installed and files labelled here, since the emulated processor would take many times as long.
build_machine_disk() {
  local disk=$1 size=$2 root=$systems/machine/work
  shift 2
  [[ -e $systems/machine/built ]] || fail 'run "lab build machine" first'
  [[ ! -e $disk ]] || return 0
  echo "lab: building a disk of $size MB${1:+ with $*}"
  rm -rf --one-file-system "$root"
  cp -a "$systems/machine/root" "$root"
  (($# == 0)) || install_into "$root" "$images/repository" "$@"
  # Without /proc, setfiles labels nothing and still succeeds.
  unshare --pid --fork --root="$root" --mount-proc setfiles -F /etc/selinux/default/contexts/files/file_contexts /
  rm -f "$disk.new"
  mke2fs -q -t ext4 -d "$root" "$disk.new" "${size}M" >/dev/null
  mv "$disk.new" "$disk"
  rm -rf --one-file-system "$root"
}
