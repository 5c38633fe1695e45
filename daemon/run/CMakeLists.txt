present_library(run
  SOURCES arguments.cc calls.cc digest.cc directory.cc entries.cc fields.cc lease.cc logs.cc
          names.cc paging.cc step.cc sweep.cc work.cc
  LINKS present_analytics present_contract present_json present_proto present_store absl::time
        OpenSSL::Crypto PkgConfig::xxhash)
