present_test(access BOTH_STORES EMBEDDED_ONLY Readiness.* Log.TheCheck* TokenFile.*
  SOURCES operating_test.cc queue_test.cc table_test.cc tokens_test.cc
  LINKS present_gate present_test_harness)
add_dependencies(access_test plugins presentctl presentd)
