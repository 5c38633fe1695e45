present_test(session SOURCES model_test.cc session_test.cc LINKS present_test_rig)
