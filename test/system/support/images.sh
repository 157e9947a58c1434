# Builds the hosts' root file systems, once for a machine. Part of ../lab.
# shellcheck shell=bash disable=SC2154

build_images() {
  [[ -e $images/built ]] && return
  echo "lab: building the hosts' images in $images"
  rm -rf --one-file-system "$images"
  mkdir -p "$images/ssh" "$images/repository"
  refresh_package_lists
  ssh-keygen -q -t ed25519 -N '' -C lab -f "$images/ssh/id_ed25519"
  build_debian "$images/debian"
  build_no_python "$images/no-python"
  build_busybox "$images/busybox"
  # All hosts have the same keys.
  cut -d ' ' -f 1,2 "$images"/debian/etc/ssh/ssh_host_*_key.pub | sed 's/^/10.* /' >"$images/ssh/known_hosts"
  touch "$images/built"
}

# bootstrap VARIANT PACKAGES ROOT, from the mirror that this machine uses.
bootstrap() {
  local mirror
  mirror=$(debian_mirror)
  mmdebstrap --quiet --variant="$1" --include="$2" bookworm "$3" "deb $mirror bookworm main"
}

authorize_key() {
  install -D -m 600 "$images/ssh/id_ed25519.pub" "$1/root/.ssh/authorized_keys"
  install -D -m 600 "$images/ssh/id_ed25519.pub" "$1/home/deploy/.ssh/authorized_keys"
  chown -R 1000:1000 "$1/home/deploy"
}

debian_packages=systemd-sysv,dbus,openssh-server,sudo,python3,python3-apt,acl,ca-certificates

build_debian() {
  bootstrap important "$debian_packages" "$1"
  configure_debian "$1"
}

configure_debian() {
  local root=$1
  chroot "$root" useradd -m -u 1000 -s /bin/bash deploy
  authorize_key "$root"
  echo 'deploy ALL=(ALL) NOPASSWD:ALL' >"$root/etc/sudoers.d/deploy"
  echo 'MaxStartups 1000' >"$root/etc/ssh/sshd_config.d/lab.conf"
  echo 'deb [trusted=yes] file:/srv/repo ./' >"$root/etc/apt/sources.list"
  # The lab sets up the network, and apt's timers would take its lock in the middle of a test.
  chroot "$root" systemctl -q mask networking.service apt-daily.timer apt-daily-upgrade.timer
}

build_no_python() {
  cp -a "$images/debian" "$1"
  DEBIAN_FRONTEND=noninteractive chroot "$1" apt-get -qq -y purge '?and(?installed,?name(python))' >/dev/null 2>&1
}

# BusyBox, Dropbear and their libraries: no GNU tools, no sudo and no init.
build_busybox() {
  local root=$1
  bootstrap extract busybox-static,dropbear-bin "$root"
  mkdir -p "$root"/{etc/dropbear,usr/bin,usr/sbin,sbin,var/log,var/tmp,tmp}
  chmod 1777 "$root/tmp" "$root/var/tmp"
  chroot "$root" /bin/busybox --install -s /bin
  ln -s /bin/busybox "$root/usr/bin/env"
  printf '%s\n' root:x:0:0:root:/root:/bin/sh deploy:x:1000:1000::/home/deploy:/bin/sh >"$root/etc/passwd"
  printf '%s\n' root:x:0: deploy:x:1000: >"$root/etc/group"
  printf '%s\n' NAME=BusyBox ID=busybox >"$root/etc/os-release"
  authorize_key "$root"
  cp "$images/debian/etc/ssh/ssh_host_ed25519_key" "$root/tmp/key"
  chroot "$root" dropbearconvert openssh dropbear /tmp/key /etc/dropbear/dropbear_ed25519_host_key 2>/dev/null
  rm "$root/tmp/key"
}
