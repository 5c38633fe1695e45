present_library(replay
  SOURCES entry.cc excerpt.cc follower.cc history.cc listing.cc position.cc rows.cc search.cc
          service.cc shared_reads.cc statuses.cc view.cc watch.cc
  LINKS present_preview present_run PkgConfig::re2)
