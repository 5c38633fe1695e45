present_library(session SOURCES rules.cc service.cc LINKS present_preview present_run)
