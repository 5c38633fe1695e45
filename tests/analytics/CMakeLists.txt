present_test(analytics BOTH_STORES SOURCES data_test.cc views_test.cc LINKS present_test_rig)
