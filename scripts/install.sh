# shellcheck shell=bash
# Installs what ./run needs and does not find. ./run sources this, with $root set.

# Whether a proof from deploy/packages.txt is there.
is_present() {
  local proof=$1 prefix prefixes
  if [[ $proof != */* ]]; then
    command -v "$proof" >/dev/null
    return
  fi
  IFS=: read -ra prefixes <<<"/usr:/usr/local:${CMAKE_PREFIX_PATH:-}"
  for prefix in "${prefixes[@]}"; do
    # The patterns also cover lib64/ and lib/x86_64-linux-gnu/.
    if compgen -G "$prefix/${proof%%/*}*/${proof#*/}" >/dev/null ||
      compgen -G "$prefix/${proof%%/*}/*-linux-*/${proof#*/}" >/dev/null; then
      return 0
    fi
  done
  return 1
}

# install_packages GROUP...
install_packages() {
  local group package proof missing=() details=() as_root=()
  while read -r group package proof; do
    if [[ " $* " == *" $group "* ]] && ! is_present "$proof"; then
      missing+=("$package")
      details+=("$package ($proof)")
    fi
  done < <(grep '^[a-z]' "${root:?}/deploy/packages.txt")
  ((${#missing[@]} > 0)) || return 0

  if ! command -v apt-get >/dev/null; then
    fail "install your system's equivalents of these Debian packages, and run this again:" \
      "${details[@]}"
  fi
  if ((EUID != 0)); then
    command -v sudo >/dev/null ||
      fail "packages are missing, and there is no sudo. As root, run:" \
        "apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  # One unreachable source fails the update, though the others may hold all that is needed.
  "${as_root[@]}" apt-get update -qq >&2 || true
  # --no-remove: a conflict with a package of the user's is theirs to settle.
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends --no-remove "${missing[@]}" >&2 ||
    fail "could not install the missing packages. To see why, run as root:" \
      "apt-get install ${missing[*]}"
}

# Debian has no grpcurl. Without it, the tests that use it report a skip.
install_grpcurl() {
  if ! command -v grpcurl >/dev/null && command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$root/.tools" --channel conda-forge grpcurl >&2
  fi
}

# From version 22 clang-tidy skips system headers, which makes it several times as fast as Debian's.
# Sets $clang_tidy to the one to use.
install_clang_tidy() {
  local prefix=$root/.tools/clang
  clang_tidy=$prefix/bin/clang-tidy
  [[ -x $clang_tidy ]] && return
  if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge \
      clang-tools=22.1 clang-22=22.1 >&2
  else
    clang_tidy=clang-tidy
  fi
}

# Debian has promtool only in the package of the Prometheus server, which installing would start.
# Without it, the tests that use it report a skip.
install_promtool() {
  if ! command -v promtool >/dev/null && command -v apt-get >/dev/null; then
    mkdir -p "$root/.tools/bin"
    (cd "$root/.tools" && apt-get download -qq prometheus &&
      dpkg-deb --fsys-tarfile prometheus_*.deb | tar -x --strip-components=2 ./usr/bin/promtool &&
      rm prometheus_*.deb) >&2 || echo "Could not get promtool." >&2
  fi
}

# install_node_modules FOLDER
install_node_modules() {
  local stamp=$1/node_modules/.installed-lock.json node_prefix
  cmp -s "$1/package-lock.json" "$stamp" && return
  # Native modules are compiled, against the installed headers: only packages are downloaded.
  node_prefix=$(node -p 'path.resolve(process.execPath, "../..")')
  # Without --loglevel, npm warns at length that Debian 12's Node.js is older than some packages ask.
  (cd "$1" && npm_config_build_from_source=true npm_config_nodedir=$node_prefix \
    npm ci --no-audit --no-fund --loglevel=error >&2)
  cp "$1/package-lock.json" "$stamp"
}
