# Installs what the needs.txt files list. Part of ../lab.
# shellcheck shell=bash disable=SC2154

# Runs a command while no other checkout is changing the cache.
locked() {
  mkdir -p "$cache"
  (
    flock 9
    "$@" 9>&- >&2 </dev/null
  ) 9>"$cache/lock"
}

install_needs() {
  local lists
  mapfile -t lists < <(find "$here" -name needs.txt)
  lists+=("$@")
  if grep -HnvE '^(#|$|(controller|repository|conda|unstable): )' "${lists[@]}" >&2; then
    fail 'a need starts with "controller: ", "repository: ", "conda: " or "unstable: "'
  fi
  provide controller has_debian_package install_debian_packages
  [[ -e $images/built ]] || locked build_images
  provide repository is_in_repository add_to_repository
  provide conda has_conda_package install_conda_packages
  provide unstable is_unpacked unpack_from_unstable
  [[ -e $cache/ansible-2.22/bin/ansible-playbook ]] || locked make_newest_ansible
}

# provide KIND CHECK INSTALL. The lock is taken only when something is missing.
provide() {
  local need missing=()
  while read -r need; do
    "$2" "$need" || missing+=("$need")
  done < <(sed -n "s/^$1: //p" "${lists[@]}" | xargs -r -n 1 | sort -u)
  ((${#missing[@]} == 0)) || locked "$3" "${missing[@]}"
}

apt_get() {
  DEBIAN_FRONTEND=noninteractive apt-get -qq -y -o DPkg::Lock::Timeout=600 --no-install-recommends "$@"
}

refresh_package_lists() {
  [[ -n $(find "$cache/refreshed" -mmin -60 2>/dev/null) ]] && return
  apt_get update
  touch "$cache/refreshed"
}

debian_mirror() {
  # shellcheck disable=SC2016
  apt-get indextargets --format '$(REPO_URI)' 'Release: bookworm' 'Component: main' | sed -n 1p | grep . ||
    fail "this machine's apt has no source for Debian 12 (bookworm)"
}

has_debian_package() {
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

install_debian_packages() {
  echo "lab: installing $*"
  refresh_package_lists
  apt_get install "$@" >/dev/null
}

is_in_repository() {
  grep -qsxF "$1" "$images/repository/requested"
}

add_to_repository() {
  local package repository=$images/repository
  echo "lab: adding $* to the hosts' repository"
  refresh_package_lists
  mkdir -p "$repository/partial"
  # One at a time, since two of them may conflict; and for the image that has least.
  for package; do
    apt_get install --download-only -o Dir::State::status="$images/no-python/var/lib/dpkg/status" \
      -o Dir::Cache::archives="$repository" -o APT::Sandbox::User=root "$package" >/dev/null
  done
  index_repository "$repository"
  printf '%s\n' "$@" >>"$repository/requested"
}

# Running hosts read the index, so it is replaced whole.
index_repository() {
  (cd "$1" && dpkg-scanpackages -m . >Packages.new 2>/dev/null && mv Packages.new Packages)
}

# Takes NAME or NAME=VERSION. A second version of one package needs a folder of its own: FOLDER:NAME=VERSION.
has_conda_package() {
  local package=${1#*:} version='[0-9]*'
  local name=${package%%=*}
  [[ $1 != *=* ]] || version=${1#*=}
  compgen -G "$cache/conda/${1%%[:=]*}/conda-meta/$name-${version}[-.]*json" >/dev/null
}

install_conda_packages() {
  local package
  command -v micromamba >/dev/null || fail "$* must come from conda-forge: put micromamba on PATH and run this again"
  for package; do
    has_conda_package "$package" && continue
    echo "lab: installing $package from conda-forge"
    rm -rf "$cache/conda/${package%%[:=]*}"
    micromamba create -q -y -p "$cache/conda/${package%%[:=]*}" -c conda-forge "${package#*:}"
  done
}

# ansible-core is kept apart, because the shared folder goes on the PYTHONPATH of conda-forge's Ansible.
unpacked_in() {
  if [[ $1 == ansible-core ]]; then echo "$cache/unstable-ansible"; else echo "$cache/unstable"; fi
}

is_unpacked() {
  [[ -d $(unpacked_in "$1")/usr/share/doc/$1 ]]
}

# Unpacks packages of Debian unstable into the cache, without their dependencies. That serves for pure Python.
unpack_from_unstable() {
  local package file mirror folder=$cache/unstable
  echo "lab: unpacking $* from Debian unstable"
  refresh_package_lists
  mirror=$(debian_mirror)
  mkdir -p "$folder"
  /usr/lib/apt/apt-helper -qq -o APT::Sandbox::User=root download-file \
    "${mirror%/}/dists/sid/main/binary-$(dpkg --print-architecture)/Packages.xz" "$folder/Packages.xz"
  for package; do
    file=$(xz -dc "$folder/Packages.xz" |
      awk -v wanted="$package" '$1 == "Package:" { name = $2 } name == wanted && $1 == "Filename:" { file = $2 } END { print file }')
    [[ $file ]] || fail "Debian unstable has no package $package"
    /usr/lib/apt/apt-helper -qq -o APT::Sandbox::User=root download-file "${mirror%/}/$file" "$folder/package.deb"
    dpkg -x "$folder/package.deb" "$(unpacked_in "$package")"
    rm "$folder/package.deb"
  done
  rm "$folder/Packages.xz"
}

# Debian unstable's ansible-core in a virtual environment, with the Python, libraries and collections of conda-forge's.
make_newest_ansible() {
  local program packages folder=$cache/ansible-2.22 core=$cache/unstable-ansible/usr conda=$cache/conda/ansible
  [[ ! -e $folder/bin/ansible-playbook ]] || return 0
  rm -rf "$folder"
  "$conda/bin/python" -m venv --system-site-packages --without-pip "$folder"
  packages=$("$folder/bin/python" -c 'import site; print(site.getsitepackages()[0])')
  ln -s "$core"/lib/python3/dist-packages/{ansible,ansible_core-*} "$conda${packages#"$folder"}/ansible_collections" "$packages"
  "$folder/bin/python" -m compileall -q "$packages/ansible/"
  for program in ansible ansible-{config,doc,galaxy,inventory,vault,playbook}; do
    { echo "#!$folder/bin/python" && tail -n +2 "$core/bin/$program"; } | install -m 755 /dev/stdin "$folder/bin/$program"
  done
}
