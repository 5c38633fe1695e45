#!/usr/bin/env bash
# The part of scripts/try-install.sh that runs inside the fresh root.
set -Eeuo pipefail
trap 'echo "FAILED at line $LINENO: $BASH_COMMAND" >&2; tail /try/daemon.log >&2' ERR
export DEBIAN_FRONTEND=noninteractive NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt
# The root shares this machine's ports.
export PRESENTD_LISTEN=127.0.0.1:0 PRESENTD_HTTP_LISTEN=127.0.0.1:0

# Runs a command that becomes the daemon, and waits until that listens.
start() {
  : >/try/daemon.log
  "$@" >/try/daemon.log 2>&1 &
  daemon=$!
  until grep -qs '"listening"' /try/daemon.log; do
    kill -0 "$daemon"
    sleep 0.2
  done
}

stop() {
  kill "$daemon"
  wait "$daemon"
}

crash() {
  kill -9 "$daemon"
  wait "$daemon" 2>/dev/null || true
}

# expect TEXT COMMAND...
expect() {
  local output
  output=$("${@:2}")
  [[ $output == *"$1"* ]] || { echo "${*:2}: no '$1' in: $output" >&2 && return 1; }
  echo "ok: ${*:2}"
}

listening() { sed -n "/\"listening\"/s/.*\"$1\":\"\([^\"]*\)\".*/\1/p" /try/daemon.log; }

get() {
  local address
  address=$(listening http_address)
  exec 3<>"/dev/tcp/${address/://}"
  printf 'GET %s HTTP/1.1\r\nHost: %s\r\nConnection: close\r\n\r\n' "$1" "$address" >&3
  cat <&3
}

# Runs the shell blocks of a README that use `call`.
readme_calls() {
  awk '/^```/ { if (block ~ /\ncall /) print block; block = ""; next } { block = block "\n" $0 }' "$1" |
    sed -e "s|~/.local/share/presentd|$PRESENTD_DATA_DIR|" \
      -e "s|127.0.0.1:7450|$(listening address)|" | bash -e
}

# main_job README COMMAND..., where the command becomes the daemon.
main_job() {
  start "${@:2}"
  expect '┌ sessions/demo' presentctl demo
  presentctl replay sessions/demo >/try/before.txt
  crash
  start "${@:2}"
  expect '✓ completed' presentctl replay sessions/demo
  presentctl replay sessions/demo | cmp - /try/before.txt
  expect '<script' get /
  if command -v grpcurl >/dev/null; then expect '"duplicate": true' readme_calls "$1"; fi
}

try_package() {
  local unit service
  apt-get update -qq
  apt-get install -y -qq --no-install-recommends /try/presentd.deb >/dev/null
  # No systemd runs here, so this starts what the unit would.
  unit=$(realpath -e /etc/systemd/system/multi-user.target.wants/presentd.service)
  read -ra service < <(sed -n 's/^ExecStart=//p' "$unit")
  service=(env -u PRESENTD_DATA_DIR setpriv --reuid presentd --regid presentd --init-groups
    --no-new-privs "${service[@]}")
  export PRESENTD_DATA_DIR=/var/lib/presentd
  main_job /usr/share/doc/presentd/README.md "${service[@]}"

  expect 'Backed up' presentctl backup /root/backup
  expect 'Deleted' presentctl delete sessions/demo --yes
  stop
  expect 'sessions.db: ok' presentd --check /root/backup
  expect 'Restored' presentd --restore /root/backup
  start "${service[@]}"
  presentctl replay sessions/demo | cmp - /try/before.txt
  stop

  expect 'still in /var/lib/presentd' dpkg --purge presentd
  [[ -s /var/lib/presentd/sessions.db && ! -e /etc/presentd ]]
}

# Runs this script again as an ordinary user, who has sudo and what was copied to /root.
become_user() {
  if ! id ada &>/dev/null; then
    apt-get update -qq
    apt-get install -y -qq --no-install-recommends ca-certificates git sudo >/dev/null
    useradd --create-home --skel /root ada
    echo 'ada ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/ada
  fi
  exec setpriv --reuid ada --regid ada --init-groups \
    env HOME=/home/ada USER=ada PATH=/usr/local/bin:/usr/bin bash "$0" "$@"
}

try_clone() {
  [[ -d ~/presentd ]] || git -c advice.detachedHead=false clone --quiet /try/presentd.bundle ~/presentd
  cd ~/presentd
  git fetch --quiet origin HEAD
  git checkout --quiet FETCH_HEAD
  (
    PATH=$PWD/build/bin:$PATH
    export PRESENTD_DATA_DIR=~/.local/share/presentd
    rm -rf "$PRESENTD_DATA_DIR"
    main_job README.md env -u PRESENTD_DATA_DIR ./run
    stop
  )
}

if [[ $1 != deb ]] && ((EUID == 0)); then become_user "$@"; fi
touch /try/daemon.log
if [[ $1 == deb ]]; then try_package; else try_clone; fi
if [[ $1 == test ]]; then env -u PRESENTD_LISTEN -u PRESENTD_HTTP_LISTEN ./run "$@"; fi
echo "It works in a fresh root."
