option(PRESENT_FUZZ "Build present_fuzz; scripts/fuzz.sh has the compiler and its flags" OFF)

present_library(fuzz_targets
  SOURCES connect.cc content.cc previews.cc stored.cc targets.cc
  LINKS present_archive present_contract_harness present_replay present_wire)

if(PRESENT_FUZZ)
  set(server ${PROJECT_SOURCE_DIR}/daemon/server)
  # The rest of these files' libraries is Beast and gRPC, which no target reaches.
  target_sources(present_fuzz_targets PRIVATE ../harness/files.cc ${server}/http_call.cc
                 ${server}/http_connect.cc ${server}/http_exchange.cc ${server}/http_json.cc)
  target_compile_definitions(present_fuzz_targets PRIVATE
    PRESENT_SOURCE_DIR="${PROJECT_SOURCE_DIR}" PRESENT_BUILD_DIR="${PROJECT_BINARY_DIR}")
  # Generated code is slow to instrument, and is not ours.
  target_compile_options(present_proto PRIVATE -O0 -fno-sanitize=all)

  add_executable(present_fuzz fuzzer.cc)
  target_link_libraries(present_fuzz PRIVATE present_fuzz_targets -fsanitize=fuzzer)
  # The plugins find the sanitizers' functions in the program.
  set_target_properties(present_fuzz PROPERTIES ENABLE_EXPORTS ON)
else()
  target_link_libraries(present_fuzz_targets PUBLIC present_http present_test_harness)
  target_compile_options(present_fuzz_targets PRIVATE -O0)
  # With fuzzer.cc, so that every build compiles and lints it.
  present_test(fuzz SOURCES corpus_test.cc fuzzer.cc LINKS present_fuzz_targets)
endif()

present_library(awkward SOURCES awkward.cc LINKS present_test_harness fmt::fmt)
target_compile_options(present_awkward PRIVATE -O0)
present_test(awkward SOURCES awkward_test.cc LINKS present_awkward present_health_proto)
add_dependencies(awkward_test plugins presentd)
