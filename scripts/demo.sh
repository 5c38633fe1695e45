# shellcheck shell=bash
# ./run demo. ./run sources this, with $root and $build set.

demo_control() { "${build:?}/bin/presentctl" --data-dir "$scratch/data" "$@"; }

# Streams a data agent's work, and then a model's answer, which the terminal shows too.
stream_demo() {
  local message
  while IFS= read -r message; do
    printf '%s\n' "$message"
    sleep 0.3
  done <"${root:?}/scripts/demo-analytics.jsonl" | demo_control analytics --session deliveries - >/dev/null
  demo_control demo --seconds 6
}

run_demo() {
  local link
  scratch=$(mktemp -d)
  "$build/bin/presentd" --data-dir "$scratch/data" --listen 127.0.0.1:0 \
    --http-listen 127.0.0.1:0 --log-level info 2>"$scratch/log" &
  daemon=$!
  trap 'kill "$daemon" 2>/dev/null && wait "$daemon"; rm -rf "$scratch"' EXIT
  until grep -qs '"listening"' "$scratch/log"; do
    kill -0 "$daemon" 2>/dev/null || fail "the daemon did not start:" "$(cat "$scratch/log")"
    sleep 0.05
  done
  link=$(demo_control open 2>"$scratch/open") || fail "$(cat "$scratch/open")"
  link=${link/\#\//#/sessions/demo}
  printf 'Watch the answers in a browser:\n  %s\n\n' "$link"
  stream_demo
  while printf '\nOpen the viewer:\n  %s\nEnter streams the answer again, and Ctrl-C stops.\n' "$link" &&
    [[ -t 0 ]] && read -r; do
    demo_control demo --seconds 6
  done
  wait "$daemon"
}
