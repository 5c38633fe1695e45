present_library(test_engine SOURCES engine.cc LINKS present_test_harness)
target_compile_options(present_test_engine PRIVATE -O0)

present_test(client SOURCES client_test.cc relay.cc LINKS present_test_engine)
add_dependencies(client_test presentd plugins)

present_test(presentctl
  SOURCES archive_test.cc drawing_test.cc plugins_test.cc publishing_test.cc reading_test.cc
  LINKS present_test_engine present_json)
target_sources(presentctl_test PRIVATE analytics_test.cc preview_test.cc)
add_dependencies(presentctl_test presentctl presentd plugins)
