present_library(person SOURCES capabilities.cc rules.cc service.cc LINKS present_run)
