#!/usr/bin/env bash
# Installs presentd in a fresh Debian root, as a new user would, and runs the README's main job there.
set -euo pipefail

usage() {
  cat <<'TEXT'
Usage, as root:
  ./run try-install [OPTION...] deb FILE   install that package
  ./run try-install [OPTION...] clone      clone this repository's HEAD, and start it with ./run
Options:
  --base DIR     keep the bare root in DIR, and start from a copy of it the next time
  --ccache DIR   share this compiler cache with the clone's build
  --copy PATH    copy a file or folder of this machine into the root, such as an .npmrc
  --grpcurl FILE also run the README's grpcurl commands, with this static binary
The root uses this machine's apt settings and name service.
TEXT
}

repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
base='' ccache='' grpcurl='' copies=(/etc/hosts /etc/resolv.conf)
while [[ ${1:-} == --* && $# -ge 2 ]]; do
  case $1 in
    --base) base=$2 ;;
    --ccache) ccache=$(realpath "$2") ;;
    --copy) copies+=("$(realpath -s "$2")") ;;
    --grpcurl) grpcurl=$2 ;;
    *) break ;;
  esac
  shift 2
done
if ((EUID != 0)) || [[ "${1:-} $#" != 'deb 2' && "${1:-} $#" != 'clone 1' ]]; then
  usage >&2
  exit 2
fi

work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
root=$work/root
base=${base:-$root}
if [[ ! -f $base/etc/debian_version ]]; then
  # shellcheck disable=SC2016 # These are apt's variables.
  read -r mirror suite < <(apt-get indextargets --format '$(REPO_URI) $(RELEASE)' \
    'Label: Debian' 'Identifier: Packages' | sort -k2 | sed -n 1p)
  debootstrap --variant=minbase "$suite" "$base" "$mirror" >"$work/debootstrap.log" ||
    { tail "$work/debootstrap.log" >&2 && exit 1; }
fi
[[ $base == "$root" ]] || cp -a "$base" "$root"
cp -RL --parents --remove-destination "${copies[@]}" "$root"
apt-config dump | grep '^Acquire::' >"$root/etc/apt/apt.conf.d/90host"

mkdir "$root/try" "$root/ccache"
cp "$repository/tests/deploy/fresh_root.sh" "$root/try"
[[ -z $grpcurl ]] || install "$grpcurl" "$root/usr/local/bin/grpcurl"
if [[ $1 == deb ]]; then
  cp "$2" "$root/try/presentd.deb"
else
  git clone --quiet --bare --no-hardlinks "$repository" "$root/try/presentd.git"
fi

# Whatever is mounted or started in there ends with the namespaces.
# shellcheck disable=SC2016 # The inner shell expands them.
unshare --mount --pid --fork --kill-child bash -ec '
  mount -t proc proc "$1/proc"
  [[ -z $2 ]] || mount --bind "$2" "$1/ccache"
  exec env -i HOME=/root LANG=C.UTF-8 PATH=/usr/local/bin:/usr/sbin:/usr/bin CCACHE_DIR=/ccache \
    PRESENT_WERROR="${PRESENT_WERROR:-OFF}" "$(command -v chroot)" "$1" bash /try/fresh_root.sh "$3"' - "$root" "$ccache" "$1"
