present_test(archive BOTH_STORES SOURCES archive_test.cc LINKS present_test_rig)
