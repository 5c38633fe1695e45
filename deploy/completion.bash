# shellcheck shell=bash
# Bash completion for presentd and presentctl. It reads the program's own --help, so it knows the
# commands and flags of whichever version is installed.

# Prints the names under a heading of a help text.
_present_names() {
  awk -v heading="$1" '
    /^[A-Za-z]/ { inside = tolower($0) == heading ":" }
    inside && match($0, /^ +[-a-z][-a-z0-9]*(, *-[-a-z0-9]+)*/) {
      names = substr($0, 1, RLENGTH)
      # Deeper lines continue a description.
      if (names !~ /^       /) { gsub(/,/, " ", names); print names }
    }' <<<"$2"
}

_present() {
  local word words current=$2 previous=$3 command=("${1/#\~/$HOME}") help own_help option
  own_help=$("${command[@]}" --help 2>/dev/null) || return
  help=$own_help
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    if [[ " $(_present_names subcommands "$own_help" | xargs) " == *" $word "* ]]; then
      command+=("$word")
      own_help=$("${command[@]}" --help 2>/dev/null)
      # The flags of the program and of each command so far all apply.
      help+=$'\n'$own_help
    fi
  done

  # A flag that takes a value shows its type, and any choices in braces.
  option=
  [[ $previous != --* ]] || option=$(grep -m1 -E -- "^ +(-., *)?$previous [A-Z]" <<<"$help")
  if [[ $option =~ :\{([^\}]*)\} ]]; then
    words=${BASH_REMATCH[1]//,/ }
  elif [[ -n $option ]]; then
    words=
  elif [[ $current == -* ]]; then
    words=$(_present_names options "$help")
  else
    words=$(_present_names subcommands "$own_help")
  fi
  # With no match, Bash completes a file name.
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current" | sort -u)
}

complete -o default -F _present presentd presentctl
