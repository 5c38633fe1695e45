present_library(test_history SOURCES checks.cc LINKS present_proto absl::status fmt::fmt)
target_compile_options(present_test_history PRIVATE -O0)

present_test(history BOTH_STORES
  SOURCES history_test.cc trial.cc worker.cc
  LINKS present_test_harness present_test_history)
add_dependencies(history_test plugins presentctl presentd)

present_test(strain SOURCES clock_test.cc strain_test.cc LINKS present_test_harness fmt::fmt)
add_dependencies(strain_test plugins presentctl presentd shifted_clock)

present_test(power SOURCES power_test.cc LINKS present_test_history present_test_rig SQLite::SQLite3)

add_library(shifted_clock MODULE shifted_clock.c)
# It runs before a sanitizer is ready.
target_compile_options(shifted_clock PRIVATE -fno-sanitize=all)
