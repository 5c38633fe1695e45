present_test(json SOURCES json_test.cc LINKS present_json)
