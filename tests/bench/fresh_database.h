// A PostgreSQL database for one measurement.
#pragma once

#include "tests/harness/daemon.h"
#include "tests/harness/postgres.h"

namespace present::bench {

// It starts with no checkpoint due, and with no vacuum of an earlier one's tables.
class FreshDatabase {
 public:
  explicit FreshDatabase(const harness::Postgres& server) : server_(server) {
    harness::Sql(server_.Url(), "DROP DATABASE IF EXISTS bench WITH (FORCE)");
    harness::Sql(server_.Url(), "CREATE DATABASE bench");
    harness::Sql(server_.Url(), "CHECKPOINT");
  }

  std::string url() const { return server_.Url("bench"); }
  harness::DaemonOptions For(harness::DaemonOptions options) const {
    options.environment["PRESENTD_DATABASE"] = url();
    return options;
  }

 private:
  const harness::Postgres& server_;
};

}  // namespace present::bench
