present_test(preview BOTH_STORES
  SOURCES ../contract/generator.cc drafting_test.cc engine.cc rules_test.cc watching_test.cc
  LINKS present_contract_harness present_preview present_test_rig PkgConfig::re2)

# It has the daemon's allocator, as the path that it measures is mostly allocation.
add_executable(preview_bench preview_bench.cc)
target_link_libraries(preview_bench PRIVATE mimalloc present_contract_harness present_preview
                                            benchmark::benchmark)
