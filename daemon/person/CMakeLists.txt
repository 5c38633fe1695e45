present_library(person SOURCES capabilities.cc rules.cc service.cc LINKS present_preview present_run)
