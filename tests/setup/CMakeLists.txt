present_test(setup SOURCES run_test.cc LINKS present_test_harness)
