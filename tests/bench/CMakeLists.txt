present_library(bench_inputs SOURCES inputs.cc LINKS fmt::fmt)
target_compile_options(present_bench_inputs PRIVATE -O0)

add_executable(present_bench
  interfaces.cc load.cc main.cc measure.cc publish.cc report.cc scale.cc validate.cc views.cc)
target_sources(present_bench PRIVATE access.cc awkward.cc http.cc postgres.cc preview.cc streams.cc javascript.cc)
target_sources(present_bench PRIVATE replay.cc replay_connection.cc replay_load.cc)
target_sources(present_bench PRIVATE filler.cc methods.cc)
add_dependencies(present_bench preview_bench)
target_link_libraries(present_bench PRIVATE present_test_harness present_http absl::synchronization)
target_link_libraries(present_bench PRIVATE present_awkward present_bench_inputs present_gate)
target_compile_options(present_bench PRIVATE -O0)
# The load generator shares the cores with the servers that it measures.
set_source_files_properties(http.cc load.cc replay_connection.cc replay_load.cc streams.cc
                            PROPERTIES COMPILE_OPTIONS -O2)
