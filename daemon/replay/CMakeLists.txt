present_library(replay
  SOURCES history.cc listing.cc position.cc search.cc service.cc view.cc watch.cc
  LINKS present_run PkgConfig::re2)
