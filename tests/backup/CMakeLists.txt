present_test(backup SOURCES backup_test.cc LINKS present_run present_test_harness)
add_dependencies(backup_test plugins presentctl presentd)
