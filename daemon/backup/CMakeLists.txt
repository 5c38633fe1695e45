present_library(backup
  SOURCES check.cc manifest.cc restore.cc service.cc
  LINKS present_local present_run)
