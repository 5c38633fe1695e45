present_library(store
  SOURCES copy.cc embedded.cc sqlite_connection.cc sqlite_files.cc sqlite_format.cc
          sqlite_schema.cc sqlite_snapshot.cc sqlite_store.cc sqlite_tables.cc sqlite_tokens.cc
          sqlite_writer.cc workers.cc
  LINKS present_local absl::statusor absl::any_invocable fmt::fmt SQLite::SQLite3 PkgConfig::xxhash Threads::Threads)
add_subdirectory(postgres)
