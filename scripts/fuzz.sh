# shellcheck shell=bash
# Fuzzing with libFuzzer. ./run sources this, with $root and $build set.

build_fuzzer() {
  local flags=(-O1 -gline-tables-only -DNDEBUG -D_GLIBCXX_ASSERTIONS
    '-fsanitize=address,undefined,fuzzer-no-link' -fno-sanitize-recover=all)
  cmake -S "${root:?}" -B "${build:?}/fuzz" -G Ninja --log-level=WARNING \
    -DPRESENT_TESTS=ON -DPRESENT_FUZZ=ON -DCMAKE_BUILD_TYPE=Fuzz \
    -DCMAKE_C_COMPILER=clang-19 -DCMAKE_CXX_COMPILER=clang++-19 \
    -DCMAKE_CXX_FLAGS="${flags[*]}" >/dev/null
  cmake --build "$build/fuzz" --target present_fuzz >&2
}

# fuzz_target SECONDS TARGET goes on from what earlier runs have found.
fuzz_target() {
  local seconds=$1 target=$2 folder=$build/fuzz/runs/$2
  mkdir -p "$folder/corpus"
  if PRESENT_FUZZ_TARGET=$target "$build/fuzz/bin/present_fuzz" -max_total_time="$seconds" \
    -max_len=4096 -timeout=25 -artifact_prefix="$folder/" \
    "$folder/corpus" "$root/tests/fuzz/corpus/$target" 2>"$folder/log"; then
    echo "$target: $(grep '^Done ' "$folder/log")"
  else
    echo "$target: FAILED; see $folder/log, which names the input"
    return 1
  fi
}

# run_fuzzers SECONDS [TARGET...] runs as many at a time as there are cores.
run_fuzzers() {
  local seconds=$1 targets=("${@:2}") target
  [[ $seconds =~ ^[1-9][0-9]*$ ]] || fail "SECONDS must be a positive number, not $seconds"
  ((${#targets[@]} > 0)) || mapfile -t targets < <(ls "$root/tests/fuzz/corpus")
  for target in "${targets[@]}"; do
    [[ -d $root/tests/fuzz/corpus/$target ]] || fail "tests/fuzz/corpus has no target $target"
  done
  install_packages build test fuzz
  build_fuzzer
  export root build
  export -f fuzz_target
  printf '%s\n' "${targets[@]}" | xargs -n 1 -P "$(nproc)" bash -c 'fuzz_target "$@"' _ "$seconds" ||
    fail "fuzzing found a fault. Once it is fixed, add its input to tests/fuzz/corpus"
}
