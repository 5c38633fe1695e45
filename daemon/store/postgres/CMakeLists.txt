present_library(postgres
  SOURCES batch.cc connection.cc log_store.cc monitor.cc postgres.cc schema.cc snapshot.cc tables.cc
          token_store.cc wire.cc
  LINKS present_store absl::strings PkgConfig::pq)
