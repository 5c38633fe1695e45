add_library(schedule_twin MODULE schedule_twin.cc)
target_link_libraries(schedule_twin PRIVATE Present::sdk)

add_executable(content_bench content_bench.cc)
# With the allocator that the daemon has.
target_link_libraries(content_bench PRIVATE mimalloc present_bench_inputs present_contract_harness
                                            benchmark::benchmark)
target_compile_definitions(content_bench PRIVATE SCHEDULE_TWIN="$<TARGET_FILE:schedule_twin>")
add_dependencies(content_bench schedule_twin)
