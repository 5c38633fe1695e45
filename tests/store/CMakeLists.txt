present_test(store SOURCES durability_test.cc erasure_test.cc
             LINKS present_store present_test_harness)
