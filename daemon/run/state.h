// What rules keep between calls: with a run, and with a receipt.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "daemon/contract/verdict.h"
#include "daemon/run/fields.h"

namespace present::run {

// A query that no result has answered yet.
struct OpenQuery {
  store::Digest name{};
  // Of its entry, and of later ones that gave its SQL and its details.
  std::int64_t sequence = 0;
  std::int64_t sql = 0;
  std::int64_t details = 0;

  static void Fields(auto& self, auto field) {
    field("name", self.name);
    field("sequence", self.sequence);
    field("sql", self.sql);
    field("details", self.details);
  }
};

// A run's state, beyond its status and deadline.
struct State {
  // How far a sign of life moves the deadline: `abandon_after`, or the lease's length.
  store::Micros keep_for = 0;
  // Why it ended.
  std::string reason;
  // Set while an error is the latest thing in the run.
  std::string error;
  // Oldest first.
  std::vector<OpenQuery> queries;

  // Of a turn: the id and first sequence of the one that it replaces.
  std::string replaces;
  std::int64_t replaces_from = 0;

  // Of an episode.
  std::string worker;
  std::string lease_token;
  // The latest input, so that a fresh start does not repeat it.
  store::Digest input{};
  bool prepared = false;
  store::Digest latest_response{};
  std::int64_t latest_response_sequence = 0;
  // Set while a final response is the latest thing that the episode has said.
  store::Digest final_summary{};

  static void Fields(auto& self, auto field) {
    field("reason", self.reason);
    field("replaces", self.replaces);
    field("replaces_from", self.replaces_from);
    LifecycleFields(self, field);
  }

  // Those that the run's entries do not repeat.
  static void LifecycleFields(auto& self, auto field) {
    field("keep_for_micros", self.keep_for);
    field("error", self.error);
    field("queries", self.queries);
    field("worker", self.worker);
    field("lease_token", self.lease_token);
    field("input", self.input);
    field("prepared", self.prepared);
    field("latest_response", self.latest_response);
    field("latest_response_sequence", self.latest_response_sequence);
    field("final_summary", self.final_summary);
  }
};

// What a write returns. A receipt keeps the sequence and the fields that are listed.
struct Result {
  std::int64_t sequence = 0;
  bool duplicate = false;
  store::Micros deadline = 0;
  std::string state_json;

  std::vector<contract::Finding> repairs;
  std::string lease_token;
  std::int64_t state_version = 0;

  static void Fields(auto& self, auto field) {
    field("repairs", self.repairs);
    field("lease_token", self.lease_token);
    field("state_version", self.state_version);
  }
};

template <>
struct FieldsOf<contract::Finding> {
  static void Fields(auto& self, auto field) {
    field("path", self.path);
    field("code", self.code);
    field("message", self.message);
  }
};

template <>
struct FieldsOf<contract::BlockText> {
  static void Fields(auto& self, auto field) {
    field("index", self.index);
    field("markdown", self.markdown);
  }
};

}  // namespace present::run
