#!/bin/sh
# A process plugin that behaves as each block's `mood` says. $1 is the protocol, and $2 the version,
# that it claims. It does not start while a file named `broken` is in its folder.
[ -e broken ] && echo "a module is missing" >&2 && exit 1

answer() { printf '{"id":%s,%s}\n' "$id" "$1"; }
render() { answer "\"violations\":[],\"markdown\":\"$1\""; }
# As many of $2 as the number in the mood, less $1.
filler() {
  size=${line#*'"mood":"'* }
  head -c $((${size%%\"*} - $1)) /dev/zero | tr '\0' "$2"
}

while IFS= read -r line; do
  id=${line##*:}
  id=${id%\}}
  case $line in
    *'"hello"'*) answer "\"protocol\":$1,\"type\":\"moody\",\"version\":\"$2\"" ;;
    *'"exit"'*) echo "giving up" >&2 && exit 3 ;;
    *'"hang"'*) sleep 600 ;;
    *'"flood"'*) tr '\0' x </dev/zero ;;
    *'"chatter"'*) yes '{}' ;;
    *'"bytes"'*) render "$(printf '\377')" ;;
    *'"prose"'*) echo "Debug: got a block" ;;
    *'"stale"'*) id=0 && render late ;;
    *'"vague"'*) answer '"violations":[{"path":"/mood"}]' ;;
    *'"unsafe"'*) render "<script>" ;;
    *'"refuse"'*) answer '"violations":[{"path":"/mood","code":"gloomy","message":"Cheer up."}]' ;;
    *'"quiet"'*) answer '"violations":[]' ;;
    *'"noisy"'*) head -c 1000000 /dev/zero >&2 && render "done" ;;
    *'"markdown '*) render "$(filler 0 x)" ;;
    *'"answer '*) answer "$(filler $((${#id} + 24)) ' ')\"violations\":[]" ;;
    *'"wait"'*) : >waiting && while [ ! -e go ]; do sleep 0.01; done && render "done" ;;
    *'"slow"'*) sleep 0.15 && render "done" ;;
    *'"linger"'*) lingers=1 && render "$$" ;;
    *'"pid"'*) render "$$" ;;
    *'\u2028'*) render "escaped" ;;
    *) render "fine" ;;
  esac
done
[ -z "$lingers" ] || sleep 600
