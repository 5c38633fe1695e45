# shellcheck shell=bash
# The C++ suites under sanitizers. ./run sources this, with $root and $build set.

# test_with FOLDER SANITIZERS [ARG...] builds the suites that CTest's arguments select, and runs them.
test_with() {
  local folder=${build:?}/$1 sanitizers=$2 suites options status=0
  shift 2
  cmake -S "${root:?}" -B "$folder" -G Ninja --log-level=WARNING -DPRESENT_TESTS=ON \
    -DCMAKE_C_COMPILER=clang-19 -DCMAKE_CXX_COMPILER=clang++-19 \
    -DPRESENT_SANITIZE="$sanitizers" >/dev/null
  mapfile -t suites < <(ctest --test-dir "$folder" --show-only "$@" 2>/dev/null |
    sed -nE 's/_on_postgres$//; s/^ *Test +#[0-9]+: (.*)/\1_test/p')
  ((${#suites[@]} > 0)) || return 0
  cmake --build "$folder" --target "${suites[@]}" >&2
  ran_suites=1

  # A test may not notice that a program which it started has died, so reports go to files. Some
  # of those programs run as another user.
  local reports
  reports=$(mktemp -d)
  chmod 1777 "$reports"
  options=log_path=$reports/report
  ASAN_OPTIONS=$options UBSAN_OPTIONS=$options:print_stacktrace=1 \
    TSAN_OPTIONS=$options:suppressions=$root/tests/tsan-suppressions.txt \
    build=$folder run_tests "$@" || status=$?
  if ! rmdir "$reports" 2>/dev/null; then
    tail -v -n +1 "$reports"/* >&2
    fail "the sanitizers ($sanitizers) made the reports above, which are in $reports"
  fi
  return "$status"
}

# run_sanitized [ARG...] passes its arguments to CTest.
run_sanitized() {
  local ran_suites=0
  install_packages fuzz
  # A test of the HTTP port runs Connect's own client.
  install_node_modules "$root"
  test_with asan address,undefined -L address "$@"
  test_with tsan thread -L thread "$@"
  ((ran_suites)) || fail "no suite that runs under a sanitizer matches"
}
