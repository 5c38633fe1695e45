present_test(stored SOURCES stored_test.cc LINKS present_test_harness fmt::fmt)
add_dependencies(stored_test plugins presentctl presentd shifted_clock)
