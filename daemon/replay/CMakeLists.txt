present_library(replay
  SOURCES entry.cc history.cc listing.cc position.cc rows.cc search.cc service.cc statuses.cc
          view.cc watch.cc
  LINKS present_preview present_run PkgConfig::re2)
