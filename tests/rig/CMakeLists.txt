present_library(test_rig SOURCES rig.cc
  LINKS present_archive present_person present_replay present_session present_test_harness
        present_postgres GTest::gmock)
target_compile_options(present_test_rig PRIVATE -O0)
add_dependencies(present_test_rig plugins)
