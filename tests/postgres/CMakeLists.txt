present_test(postgres
  SOURCES daemons_test.cc failure_test.cc move_test.cc proxies_test.cc store_test.cc
  LINKS present_health_proto present_postgres present_test_harness)
add_dependencies(postgres_test plugins presentctl presentd)
