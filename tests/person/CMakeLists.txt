present_test(person BOTH_STORES SOURCES model_test.cc person_test.cc LINKS present_test_rig)
