present_library(test_harness
  SOURCES daemon.cc files.cc http.cc log_check.cc postgres.cc process.cc
  LINKS present_client present_json PkgConfig::pq PkgConfig::re2 SQLite::SQLite3)
target_compile_options(present_test_harness PRIVATE -O0)
target_compile_definitions(present_test_harness PRIVATE PRESENT_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                        PRESENT_BUILD_DIR="${PROJECT_BINARY_DIR}")
if(PRESENT_SANITIZE)
  target_compile_definitions(present_test_harness PUBLIC PRESENT_SANITIZED)
endif()
# The benchmark's load generator shares the cores with the daemon.
set_source_files_properties(http.cc PROPERTIES COMPILE_OPTIONS -O2)
