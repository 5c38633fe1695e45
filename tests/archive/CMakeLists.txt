present_test(archive SOURCES archive_test.cc LINKS present_test_rig)
