present_test(replay BOTH_STORES SOURCES history_test.cc listing_test.cc search_test.cc watch_test.cc
             LINKS present_test_rig)
