present_test(analytics SOURCES data_test.cc views_test.cc LINKS present_test_rig)
