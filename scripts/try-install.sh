#!/usr/bin/env bash
# Installs presentd in a fresh Debian root, as a new user would, and runs the README's main job there.
set -euo pipefail

usage() {
  cat <<'TEXT'
Usage, as root:
  ./run try-install [OPTION...] deb FILE       install that package
  ./run try-install [OPTION...] clone          as a user with sudo, clone this repository's HEAD
                                               and start it with ./run
  ./run try-install [OPTION...] test [ARG...]  the same, and then ./run test ARG...
Options:
  --base DIR     keep the bare root in DIR, and start from a copy of it the next time
  --keep DIR     keep the used root in DIR, and go on in it the next time
  --ccache DIR   give the user a copy of this compiler cache
  --copy PATH    copy a file or folder of this machine; one in /root goes to the user's home
  --grpcurl FILE also run the README's grpcurl commands, with this static binary
The root uses this machine's apt settings and name service.
TEXT
}

repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
base='' root='' ccache='' grpcurl='' copies=(/etc/hosts /etc/resolv.conf)
while [[ ${1:-} == --* && $# -ge 2 ]]; do
  case $1 in
    --base) base=$2 ;;
    --keep) root=$(realpath "$2") ;;
    --ccache) ccache=$(realpath "$2") ;;
    --copy) copies+=("$(realpath -s "$2")") ;;
    --grpcurl) grpcurl=$2 ;;
    *) break ;;
  esac
  shift 2
done
if ((EUID != 0)) || [[ "${1:-} $#" != 'deb 2' && "${1:-} $#" != 'clone 1' && ${1:-} != test ]]; then
  usage >&2
  exit 2
fi

work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
root=${root:-$work/root}
base=${base:-$root}

make_root() {
  local mirror suite
  if [[ ! -f $base/etc/debian_version ]]; then
    # shellcheck disable=SC2016 # These are apt's variables.
    read -r mirror suite < <(apt-get indextargets --format '$(REPO_URI) $(RELEASE)' \
      'Label: Debian' 'Identifier: Packages' | sort -k2 | sed -n 1p)
    debootstrap --variant=minbase "$suite" "$base" "$mirror" >"$work/debootstrap.log" ||
      { tail "$work/debootstrap.log" >&2 && exit 1; }
  fi
  [[ $base == "$root" ]] || cp -aT "$base" "$root"
  cp -RL --parents --remove-destination "${copies[@]}" "$root"
  apt-config dump | grep '^Acquire::' >"$root/etc/apt/apt.conf.d/90host"
  # The root shares this machine's ports, so a package may not start its service.
  install /dev/stdin "$root/usr/sbin/policy-rc.d" <<<$'#!/bin/sh\nexit 101'
  mkdir -p "$root/root/.cache"
  [[ -z $ccache ]] || cp -aT "$ccache" "$root/root/.cache/ccache"
  mkdir -m 1777 "$root/try"
}

if [[ ! -d $root/try ]]; then
  [[ ! -e $root ]] || { echo "$root exists, and is not a root that --keep made." >&2 && exit 2; }
  make_root
fi
cp "$repository/tests/deploy/fresh_root.sh" "$root/try"
[[ -z $grpcurl ]] || install "$grpcurl" "$root/usr/local/bin/grpcurl"
if [[ $1 == deb ]]; then
  cp "$2" "$root/try/presentd.deb"
else
  git -C "$repository" bundle create --quiet "$root/try/presentd.bundle" HEAD
fi

# Whatever is mounted or started in there ends with the namespaces. After a chroot, unlike after
# pivot_root, the user could make no namespace of their own.
# shellcheck disable=SC2016 # The inner shell expands them.
unshare --mount --pid --fork --kill-child bash -ec '
  mount --bind "$1" "$1"
  cd "$1"
  mount -t proc proc proc
  mount --rbind /dev dev
  mount -t tmpfs shm dev/shm
  pivot_root . mnt
  umount --lazy /mnt
  exec env -i HOME=/root LANG=C.UTF-8 PATH=/usr/local/bin:/usr/sbin:/usr/bin \
    PRESENT_WERROR="${PRESENT_WERROR:-OFF}" bash /try/fresh_root.sh "${@:2}"' - "$root" "$@"
