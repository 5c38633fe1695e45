present_test(http BOTH_STORES
  SOURCES connect_test.cc json_test.cc port_test.cc tls_test.cc
  LINKS present_http present_test_harness fmt::fmt)
add_dependencies(http_test plugins presentctl presentd)
