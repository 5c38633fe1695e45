present_test(person SOURCES model_test.cc person_test.cc LINKS present_test_rig)
