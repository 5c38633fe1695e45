# shellcheck shell=bash
# The linters. ./run sources this, with $root set.

# The files that match the patterns and that git does not ignore, separated by NUL.
sources() {
  git ls-files -z --cached --others --exclude-standard -- "$@"
}

lint_format() { sources '*.c' '*.cc' '*.h' | xargs -0 clang-format --dry-run --Werror; }

lint_protos() { node_modules/.bin/buf lint; }

# docs/reliability.md says how to renew the baseline.
lint_compatibility() { node_modules/.bin/buf breaking --against proto/baseline.binpb; }

lint_shell() { sources run .ci/run '*.sh' '*.bash' 'deploy/debian/p*' | xargs -0 shellcheck --external-sources; }

lint_javascript() { node_modules/.bin/eslint --max-warnings 0; }

lint_types() { npm run --silent types; }

lint_tidy() {
  # clang-tidy counts on standard error the warnings that it suppressed in system headers.
  sources '*.c' '*.cc' |
    xargs -0 -n 1 -P "$(nproc)" "${clang_tidy:?}" -p "${build:?}" --quiet 2>&1 |
    sed '/^[0-9]* warnings\? generated\.$/d'
}

# Runs every linter, the quick ones first, and then names those that failed.
run_linters() {
  local linter failed=()
  cd "${root:?}" || return
  for linter in format protos compatibility shell javascript types tidy; do
    echo "lint: $linter" >&2
    "lint_$linter" || failed+=("$linter")
  done
  ((${#failed[@]} == 0)) || fail "lint failed: ${failed[*]}"
}
