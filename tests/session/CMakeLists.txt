present_test(session BOTH_STORES SOURCES model_test.cc session_test.cc LINKS present_test_rig)
